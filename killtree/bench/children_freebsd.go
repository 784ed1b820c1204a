package bench

import "github.com/atfrun/atfrun/proclist"

func livingDescendants(pid int) int {
	table, err := proclist.Snapshot()
	if err != nil {
		return 0
	}
	top, _ := table.Find(pid)
	n := 0
	for _, p := range table.Descendants(top) {
		if p.State != proclist.Zombie {
			n++
		}
	}
	return n
}
