package scope

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os/exec"
	"testing"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// idsAsOnMacOS answers proc_info's call for unique ids about real processes. It knows the
// original parent only of those in parentOf.
func idsAsOnMacOS(parentOf map[int]int) evidence.ProcInfo {
	return func(_, pid, flavor, _ int, record []byte) (int, error) {
		if flavor != 17 {
			return 0, nil
		}
		unique := 1<<32 + uint64(pid)
		if parent, ok := parentOf[pid]; ok {
			unique += 1 << 32
			binary.NativeEndian.PutUint64(record[24:], 1<<32+uint64(parent))
		}
		binary.NativeEndian.PutUint64(record[16:], unique)
		_, err := proclist.Find(pid)
		return len(record), err
	}
}

func TestMarkerKillsWhatALineageFinds(t *testing.T) {
	setsid := testenv.Peer(t, "setsid")
	for _, withLineage := range []bool{false, true} {
		s, err := New(Marker, NewTag(), InOwner)
		if err != nil {
			t.Fatal(err)
		}
		parentOf, stopped := map[int]int{}, false
		if m := s.mechanisms[0].(*marker); withLineage {
			m.lineage, m.stopLineage = evidence.NewLineage(idsAsOnMacOS(parentOf), func(int) {}), func() { stopped = true }
		}
		cmd := exec.Command("sh", "-c", `env -i "$0" /bin/sh -c 'echo $$; exec /bin/sleep 120' &`, setsid)
		stdout, _ := cmd.StdoutPipe()
		root, err := s.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		var pid int
		_, _ = fmt.Fscan(bufio.NewReader(stdout), &pid)
		daemon, err := proclist.Find(pid)
		if err != nil {
			t.Fatal(err)
		}
		parentOf[pid] = root.PID
		<-root.Done()

		outcome, err := s.Kill(WholeTree)
		if err != nil || kernel.Exited(daemon.ID) != withLineage {
			t.Errorf("with a lineage: %v; got %+v, %v", withLineage, outcome, err)
		}
		_ = kernel.Terminate(daemon)
		if err := s.Close(); err != nil || cmd.Wait() != nil || stopped != withLineage {
			t.Errorf("Close gave %v; the lineage was stopped: %v", err, stopped)
		}
	}
}
