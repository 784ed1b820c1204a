//go:build freebsd || netbsd

package stress

import (
	"os/exec"
	"strconv"
	"strings"
)

// ps asks the system's own tool, and not proclist. It returns a row for each process.
func ps(args ...string) (rows [][]string) {
	output, _ := exec.Command("/bin/ps", args...).Output() // it fails if there is none
	for line := range strings.Lines(string(output)) {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

// stateOf gives Linux's letter.
func stateOf(pid int) string {
	rows := ps("-o", "stat=", "-p", strconv.Itoa(pid))
	if len(rows) == 0 || len(rows[0]) == 0 {
		return ""
	}
	return strings.NewReplacer("I", "S", "O", "R", "U", "D", "L", "D").Replace(rows[0][0][:1])
}

func (r *rig) cgroupOf(string) string { return "" }
