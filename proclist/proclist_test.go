package proclist

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// The tests of this file are the contract that every system meets.

func TestChildIsFoundAndThenGone(t *testing.T) {
	child := startRole(t, "idle")
	me := must(Find(os.Getpid()))(t)
	if child.Parent != me.PID || child.UID != os.Geteuid() || child.Group != me.Group || child.Session != me.Session {
		t.Errorf("child %+v of %+v", child.Process, me)
	}
	if child.Start < me.Start || me.Start == 0 || !strings.HasPrefix(child.Name, "proclist") || child.State >= Stopped {
		t.Errorf("child %+v of %+v", child.Process, me)
	}
	listed, _ := must(Snapshot())(t).Find(child.PID)
	listed.State, listed.Threads = child.State, child.Threads
	if listed != child.Process {
		t.Errorf("Snapshot has %+v, and Find %+v", listed, child.Process)
	}

	child.input.Close()
	if err := child.cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it go", func() bool {
		now, err := Find(child.PID)
		return errors.Is(err, ErrGone) || err == nil && now.ID != child.ID
	})
	wantGone(t, child.ID)
}

func wantGone(t *testing.T, id ID) {
	t.Helper()
	_, argvErr := id.Argv()
	_, exeErr := id.Exe()
	_, environErr := id.Environ()
	_, usageErr := id.Usage()
	for i, err := range []error{argvErr, exeErr, environErr, usageErr} {
		if !errors.Is(err, ErrGone) {
			t.Errorf("question %d about %+v: got %v, want ErrGone", i, id, err)
		}
	}
}

func TestEarlierOwnerOfAPidIsGone(t *testing.T) {
	child := startRole(t, "idle")
	wantGone(t, ID{PID: child.PID, Start: child.Start - 1})
}

func TestNumbersThatAreNoPid(t *testing.T) {
	for _, pid := range []int{0, -1, -os.Getpid(), math.MaxInt32 - 3, math.MaxInt} {
		if p, err := Find(pid); !errors.Is(err, ErrGone) {
			t.Errorf("Find(%d) = %+v, %v", pid, p, err)
		}
		wantGone(t, ID{PID: pid})
	}
}

func TestArgvExeAndEnvironAreExact(t *testing.T) {
	long := strings.Repeat("x", 20_000)
	cmd := exec.Command(self())
	cmd.Args = []string{"not its name", "", "two words", `q"uote\`, `back\ slash\`, "é世", "tab\t", long, "", ""}
	cmd.Env = append(os.Environ(), "LONG="+long, "ODD=a=b é")
	child := start(t, "idle", cmd)

	if got := must(child.Argv())(t); !slices.Equal(got, cmd.Args) {
		t.Errorf("argv %.40q, want %.40q", got, cmd.Args)
	}
	if got := must(child.Exe())(t); !sameFile(t, got, self()) {
		t.Errorf("executable %q, want %q", got, self())
	}
	env := must(child.Environ())(t)
	for _, want := range []string{"LONG=" + long, "ODD=a=b é", roleVariable + "=idle"} {
		if !slices.Contains(env, want) {
			t.Errorf("the environment lacks %.40q", want)
		}
	}
}

func TestDescendantsOfARealTree(t *testing.T) {
	parent, bystander := startRole(t, "parent"), startRole(t, "idle")
	table := must(Snapshot())(t)
	below := table.Descendants(parent.Process)
	if len(below) != 1 || below[0].Parent != parent.PID {
		t.Fatalf("below %d: %+v", parent.PID, below)
	}
	mine := pids(table.Descendants(must(Find(os.Getpid()))(t)))
	if at := slices.Index(mine, parent.PID); at < 0 || slices.Index(mine, below[0].PID) < at || !slices.Contains(mine, bystander.PID) {
		t.Errorf("below us: %v, want %d, then %d, and %d", mine, parent.PID, below[0].PID, bystander.PID)
	}
}

func TestUsageGrowsWithWork(t *testing.T) {
	began := time.Now()
	child := startRole(t, "busy")
	var u Usage
	eventually(t, "CPU time", func() bool {
		u = must(child.Usage())(t)
		return u.CPU >= 50*time.Millisecond || !tellsOthersCPU()
	})
	if most := time.Since(began)*time.Duration(runtime.NumCPU()) + time.Second; u.CPU > most {
		t.Errorf("CPU time %v, but at most %v were to be had", u.CPU, most)
	}
	if u.Memory < 512<<10 || u.Memory > 1<<30 {
		t.Errorf("%d bytes resident", u.Memory)
	}
}

func TestSnapshotWhileProcessesComeAndGo(t *testing.T) {
	done := make(chan error)
	go func() {
		var err error
		for range 10 {
			cmd := exec.Command(self())
			cmd.Env = append(os.Environ(), roleVariable+"=idle")
			err = errors.Join(err, cmd.Run())
		}
		done <- err
	}()
	for {
		if _, ok := must(Snapshot())(t).Find(os.Getpid()); !ok {
			t.Fatal("a snapshot lacks us")
		}
		select {
		case err := <-done:
			must(0, err)(t)
			return
		default:
		}
	}
}

func TestAgreesWithGopsutil(t *testing.T) {
	if runtime.GOOS == "netbsd" {
		t.Skip("gopsutil lists nothing on NetBSD")
	}
	child := startRole(t, "idle", "one", "two")
	peer := must(process.NewProcess(int32(child.PID)))(t)
	if want := must(peer.Ppid())(t); child.Parent != int(want) {
		t.Errorf("parent %d, want %d", child.Parent, want)
	}
	if got, want := must(child.Exe())(t), must(peer.Exe())(t); !sameFile(t, got, want) {
		t.Errorf("executable %q, want %q", got, want)
	}
	if got, want := must(child.Argv())(t), must(peer.CmdlineSlice())(t); !slices.Equal(got, want) {
		t.Errorf("argv %q, want %q", got, want)
	}
	eventually(t, "the same resident size", func() bool {
		got, want := must(child.Usage())(t).Memory, must(peer.MemoryInfo())(t).RSS
		return got > want/2 && got < want*2
	})

	before := must(process.Pids())(t)
	table := must(Snapshot())(t)
	for _, pid := range must(process.Pids())(t) {
		if _, ok := table.Find(int(pid)); !ok && pid != 0 && slices.Contains(before, pid) {
			// One that is being reaped lingers in the list of pids.
			if p, err := Find(int(pid)); err == nil && p.State < Exiting {
				t.Errorf("the snapshot lacks %+v", p)
			}
		}
	}
}

func TestSelfCheckRefusesAnyDisagreement(t *testing.T) {
	right := Process{ID: ID{PID: 10}, Parent: 9, Group: 8, Session: 7, UID: 6, State: Running}
	if err := compareRecords(right, right); err != nil {
		t.Error(err)
	}
	for name, spoil := range map[string]func(*Process){
		"pid":     func(p *Process) { p.PID = 0 },
		"parent":  func(p *Process) { p.Parent = 0 },
		"group":   func(p *Process) { p.Group = 0 },
		"session": func(p *Process) { p.Session = 0 },
		"user":    func(p *Process) { p.UID = 0 },
		"state":   func(p *Process) { p.State = Zombie },
	} {
		listed := right
		spoil(&listed)
		if err := compareRecords(listed, right); !errors.Is(err, ErrUnreliable) || !strings.Contains(err.Error(), "own "+name) {
			t.Errorf("a wrong %s: %v", name, err)
		}
	}
}
