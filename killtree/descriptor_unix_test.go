//go:build unix

package killtree_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
)

// descriptorAlone leaves the marker strategy nothing but its descriptor with which to
// find a hidden daemon, and turns more off if asked.
func descriptorAlone(t *testing.T, alsoOff ...kernel.Facility) {
	needsSupervisor(t)
	off := "cgroup,reaper,track,limit,lineage"
	for _, facility := range alsoOff {
		off += "," + string(facility)
	}
	t.Setenv(kernel.DisableVariable, off)
}

func needsHolders(t *testing.T) {
	if _, err := kernel.PipeLister(); err != nil {
		t.Skipf("the holders of a descriptor cannot be found here: %v", err)
	}
}

// leaveDaemon starts a process with a session of its own and no environment, prints its
// pid, and exits.
func leaveDaemon(t *testing.T) {
	daemon := exec.Command("sleep", "120")
	daemon.Env, daemon.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	check(t, daemon.Start())
	fmt.Println(daemon.Process.Pid)
	syscall.Exit(0)
}

// daemonFrom reads what leaveDaemon printed, and ends that process with the test.
func daemonFrom(t *testing.T, output string) proclist.ID {
	t.Helper()
	daemon := must(proclist.Find(must(strconv.Atoi(strings.TrimSpace(output)))(t)))(t)
	t.Cleanup(func() { _, _ = killtree.Kill(daemon.ID) })
	return daemon.ID
}

func TestDescriptorFindsADaemonThatHasDroppedAllElse(t *testing.T) {
	if inside(t) {
		leaveDaemon(t)
	}
	needsHolders(t)
	descriptorAlone(t, kernel.Descriptor)
	control := newSupervisor(t, killtree.Auto)
	lost := daemonFrom(t, outputIn(t, control, again(t)))
	if report := must(control.Kill())(t); len(report.Killed) > 0 || kernel.Exited(lost) {
		t.Fatalf("it is found without the descriptor: %v", report)
	}

	descriptorAlone(t)
	supervisor, neighbour := newSupervisor(t, killtree.Auto), newSupervisor(t, killtree.Auto)
	for range 2 {
		first := daemonFrom(t, outputIn(t, supervisor, again(t)))
		spared := daemonFrom(t, outputIn(t, neighbour, again(t)))
		second := daemonFrom(t, outputIn(t, supervisor, again(t))) // as a cleanup routine may
		report := must(supervisor.Kill())(t)
		if want := slices.Sorted(slices.Values([]int{first.PID, second.PID})); !slices.Equal(sortedPIDs(report.Killed), want) || report.Escaped {
			t.Errorf("%v; want %v", report, want)
		}
		if !kernel.Exited(first) || !kernel.Exited(second) || kernel.Exited(spared) || kernel.Exited(lost) {
			t.Error("the wrong daemons are running")
		}
	}
}

func TestDescriptorTellsOfAnEscape(t *testing.T) {
	if inside(t) {
		leaveDaemon(t)
	}
	descriptorAlone(t, kernel.Holders)
	told := func(report killtree.Report, err error) bool {
		return report.Escaped && strings.Contains(report.String(), "escaped") && err != nil && strings.Contains(err.Error(), "has escaped")
	}
	supervisor := newSupervisor(t, killtree.Auto)
	daemon := daemonFrom(t, outputIn(t, supervisor, again(t)))

	// The two kills wait side by side.
	var report killtree.Report
	cmd := again(t)
	started := pipeFrom(t, cmd)
	tree := must(killtree.Options{OnEnd: func(r killtree.Report) { report = r }}.Start(cmd, killtree.Auto))(t)
	daemonFrom(t, must(started().ReadString('\n'))(t))
	waited := make(chan error)
	go func() { waited <- tree.Wait() }()
	if report, err := supervisor.Kill(); !told(report, err) || kernel.Exited(daemon) {
		t.Errorf("a supervisor: %v; %v", report, err)
	}
	if err := <-waited; !told(report, err) || !must(tree.Kill())(t).Escaped {
		t.Errorf("a tree: %v; %v", report, err)
	}

	outputIn(t, supervisor, sh(":"))
	if report := must(supervisor.Kill())(t); report.Escaped {
		t.Error("the next tree is blamed")
	}
}

// No search is sure to catch a process that keeps changing its pid.
func TestDescriptorNeverLosesAHopperInSilence(t *testing.T) {
	descriptorAlone(t)
	tree, witness := grow(t, killtree.Auto, shapes.Spec{Shape: "hopper", Size: 2, Leak: true})
	if report, err := tree.Kill(); !witness.Gone() && (!report.Escaped || err == nil) {
		t.Errorf("it lives; got %v, %v", report, err)
	}
}

// inheritedDescriptors lists those from 3 up that the caller was started with.
func inheritedDescriptors() (fds []int) {
	for fd := 3; fd < 1024; fd++ {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

func TestDescriptorIsOutOfTheCommandsWay(t *testing.T) {
	if inside(t) {
		fmt.Print(strings.Trim(fmt.Sprint(inheritedDescriptors()), "[]"))
		syscall.Exit(0)
	}
	// added returns the descriptors that the command has besides its own and ours.
	added := func(extra int) (fds []int) {
		cmd := again(t)
		null := must(os.Open(os.DevNull))(t)
		defer null.Close()
		cmd.ExtraFiles = slices.Repeat([]*os.File{null}, extra)
		for word := range strings.FieldsSeq(string(must(killtree.Output(cmd))(t))) {
			if fd := must(strconv.Atoi(word))(t); fd >= 3+extra && !slices.Contains(inheritedDescriptors(), fd) {
				fds = append(fds, fd)
			}
		}
		return fds
	}
	if killtree.Reaper.Check() == nil || killtree.Track.Check() == nil {
		if fds := added(0); len(fds) > 0 {
			t.Errorf("a stronger strategy has passed on %v", fds)
		}
	}
	descriptorAlone(t)
	if fds := added(0); len(fds) != 1 || fds[0] <= 100 || fds[0] >= 200 {
		t.Errorf("got %v, want one between the numbers that scripts use for locks", fds)
	}
	if fds := added(170); len(fds) != 1 {
		t.Errorf("with ExtraFiles over its usual number: got %v", fds)
	}
}

func TestDescriptorThatIsWrittenToStillEnds(t *testing.T) {
	if inside(t) {
		// The others belong to whatever started the tests.
		added := slices.DeleteFunc(inheritedDescriptors(), func(fd int) bool {
			return slices.Contains(strings.Fields(os.Getenv("INHERITED")), strconv.Itoa(fd))
		})
		must(unix.Write(added[0], make([]byte, 4096)))(t)
		syscall.Exit(0)
	}
	descriptorAlone(t)
	check(t, killtree.Run(again(t, "INHERITED="+strings.Trim(fmt.Sprint(inheritedDescriptors()), "[]"))))
}

func TestDescriptorOfAStartThatFailedIsNotAnEscape(t *testing.T) {
	descriptorAlone(t)
	supervisor := newSupervisor(t, killtree.Auto)
	child := must(supervisor.Start(exec.Command("sleep", "120")))(t)
	if _, err := supervisor.Start(&exec.Cmd{Path: "/no/such/program"}); err == nil {
		t.Fatal("it started")
	}
	if report := must(supervisor.Kill())(t); !slices.Equal(sortedPIDs(report.Killed), []int{child.PID()}) {
		t.Errorf("got %v", report)
	}
}

func TestDescriptorUnderALowLimit(t *testing.T) {
	needsHolders(t)
	switch os.Getenv("LEVEL") {
	case "":
		descriptorAlone(t)
		for _, limit := range []string{"-n 64", "-Sn 64"} {
			cmd := again(t, "LEVEL=owner")
			// The shell goes first, and passes what is added to its arguments on.
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit ` + limit + ` && exec "$@"`, "sh"}, cmd.Args...)
			passes(t, cmd)
		}
	case "owner":
		supervisor := newSupervisor(t, killtree.Auto)
		daemon := daemonFrom(t, outputIn(t, supervisor, again(t, "LEVEL=command")))
		if report := must(supervisor.Kill())(t); !kernel.Exited(daemon) || warnsOf(report, "descriptor") {
			t.Errorf("got %v", report)
		}
	default:
		leaveDaemon(t)
	}
}

// Apple's own programs show nobody their environment.
func TestDescriptorFindsTheSystemsShell(t *testing.T) {
	needsHolders(t)
	descriptorAlone(t)
	cmd := exec.Command("env", "-i", "/bin/sh", "-c", "(/bin/sleep 120; :) & echo $!")
	started := pipeFrom(t, cmd)
	tree := start(t, cmd, killtree.Marker) // in our own session and group
	orphan := daemonFrom(t, must(started().ReadString('\n'))(t))
	if check(t, tree.Wait()); !kernel.Exited(orphan) {
		t.Error("it is still running")
	}
}
