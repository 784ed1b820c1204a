package proclist

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/testdata/testenv"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// These roles need the first thread, which only init is sure to be on.
func init() {
	switch os.Getenv(roleVariable) {
	case "dead-leader":
		runtime.LockOSThread()
		go waitAsFixture()
		_, _, _ = unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
	case "odd-name":
		_ = os.WriteFile("/proc/self/comm", []byte(oddName), 0)
	case "other-user":
		// Changing user also makes it undumpable, which hands its files to root.
		_ = syscall.Setresuid(1234, 4321, 0)
	}
}

const oddName = "a) Z 1 (\n) b"

func TestNameThatLooksLikeFields(t *testing.T) {
	if p := startRole(t, "odd-name"); p.Name != oddName || p.Parent != os.Getpid() || p.State >= Stopped {
		t.Errorf("got %+v", p.Process)
	}
}

func TestUserIsTheEffectiveOne(t *testing.T) {
	testenv.Root(t)
	if p := startRole(t, "other-user"); p.UID != 4321 {
		t.Errorf("got user %d, want 4321", p.UID)
	}
}

func TestDeadLeaderLivesInItsThreads(t *testing.T) {
	child := startRole(t, "dead-leader", "word")
	eventually(t, "the first thread die", func() bool { return must(readStat(procDir(child.PID)))(t).State == Zombie })
	if own := must(readFile(procDir(child.PID) + "/cmdline"))(t); len(own) > 0 {
		t.Fatalf("the first thread still has arguments: %q", own)
	}

	awaitState(t, child.PID, Sleeping)
	if got := must(child.Argv())(t); !slices.Equal(got, child.cmd.Args) {
		t.Errorf("argv %q", got)
	}
	if got := must(child.Exe())(t); got != self() {
		t.Errorf("executable %q", got)
	}
	if got := must(child.Usage())(t); got.Memory == 0 {
		t.Errorf("usage %+v", got)
	}
	must(0, child.cmd.Process.Signal(unix.SIGSTOP))(t)
	awaitState(t, child.PID, Stopped)
	must(0, child.cmd.Process.Kill())(t)
	awaitState(t, child.PID, Zombie)
}

func TestOneStoppedThreadIsNotAStoppedProcess(t *testing.T) {
	child := startRole(t, "idle")
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	if err := unix.PtraceSeize(child.PID); err != nil {
		t.Skipf("cannot trace: %v", err)
	}
	defer unix.PtraceDetach(child.PID) //nolint:errcheck // it is killed next
	must(0, unix.PtraceInterrupt(child.PID))(t)
	must(unix.Wait4(child.PID, nil, unix.WALL, nil))(t)
	if first := must(readStat(procDir(child.PID)))(t); first.State != Stopped {
		t.Fatalf("the first thread is %s", first.State)
	}
	if p := must(Find(child.PID))(t); p.State >= Stopped {
		t.Errorf("the process is %s", p.State)
	}
}

func TestThreadIsNotAProcess(t *testing.T) {
	dirs := must(threadDirs(os.Getpid()))(t)
	if len(dirs) < 2 {
		t.Fatalf("our threads: %q", dirs)
	}
	for _, dir := range dirs {
		tid := must(strconv.Atoi(filepath.Base(dir)))(t)
		if _, err := Find(tid); errors.Is(err, ErrGone) == (tid == os.Getpid()) {
			t.Errorf("Find(%d) in process %d: %v", tid, os.Getpid(), err)
		}
	}
}

func TestProcOfAnotherNamespaceIsRefused(t *testing.T) {
	cmd := exec.Command(self())
	cmd.Env = append(os.Environ(), roleVariable+"=refused")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWUSER}
	out, err := cmd.Output()
	if cmd.Process == nil {
		t.Skipf("cannot make a PID namespace: %v", err)
	}
	if err != nil || strings.Count(string(out), "another PID namespace") != 2 {
		t.Errorf("Find and Snapshot said %q (%v)", out, err)
	}
}

// BenchmarkSnapshot reads the same fields of 5,000 processes with both packages
// in turn.
func BenchmarkSnapshot(b *testing.B) {
	cat := testenv.Peer(b, "cat")
	input, hold, err := os.Pipe()
	must(0, err)(b)
	defer input.Close()
	defer hold.Close()
	for range 5000 {
		cmd := exec.Command(cat)
		cmd.Stdin = input
		must(0, cmd.Start())(b)
		b.Cleanup(func() { _ = cmd.Wait() })
	}
	var ours, theirs []time.Duration
	for b.Loop() {
		began := time.Now()
		must(Snapshot())(b)
		ours = append(ours, time.Since(began))

		began = time.Now()
		must(0, snapshotWithGopsutil())(b)
		theirs = append(theirs, time.Since(began))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2]) / float64(time.Millisecond)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "proclist-ms")
	b.ReportMetric(median(theirs), "gopsutil-ms")
	b.ReportMetric(median(theirs)/median(ours), "times-as-fast")
}

// snapshotWithGopsutil reads those of our fields that it has: not group or session.
func snapshotWithGopsutil() error {
	all, err := process.Processes()
	if err != nil {
		return fmt.Errorf("gopsutil: %w", err)
	}
	for _, p := range all {
		_, _ = p.CreateTime()
		_, _ = p.Ppid()
		_, _ = p.Uids()
		_, _ = p.NumThreads()
		_, _ = p.Status()
		_, _ = p.Name()
	}
	return nil
}

func BenchmarkFind(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Find(os.Getpid()); err != nil {
			b.Fatal(err)
		}
	}
}
