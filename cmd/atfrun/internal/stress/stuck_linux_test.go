package stress

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// fullPipe returns a pipe that takes nothing more, and that nobody reads.
func (r *rig) fullPipe() *os.File {
	var ends [2]int
	r.must(unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK))
	for err := error(nil); err == nil; {
		_, err = unix.Write(ends[1], make([]byte, 4096))
	}
	r.must(unix.SetNonblock(ends[1], false))
	pipe := os.NewFile(uintptr(ends[1]), "pipe")
	r.Cleanup(func() { _, _ = unix.Close(ends[0]), pipe.Close() })
	return pipe
}

// stoppedTerminal returns a terminal as Ctrl-S leaves it.
func (r *rig) stoppedTerminal() *os.File {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Open("/dev/ptmx", flags, 0)
	if err != nil {
		r.Skipf("this machine gives no pseudo-terminal: %v", err)
	}
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	r.must(err, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0))
	slave, err := unix.Open(fmt.Sprint("/dev/pts/", number), flags, 0)
	r.must(err, unix.IoctlSetInt(slave, unix.TCXONC, unix.TCOOFF))
	terminal := os.NewFile(uintptr(slave), "terminal")
	r.Cleanup(func() { _, _ = unix.Close(master), terminal.Close() })
	return terminal
}

// fifo makes a FIFO that nobody has opened.
func (r *rig) fifo(name string) string {
	r.must(unix.Mkfifo(r.path(name), 0), os.Chmod(r.path(name), 0o666))
	return name
}

// fullFIFO makes a FIFO whose reader has stopped reading.
func (r *rig) fullFIFO(name string) string {
	fd, err := unix.Open(r.path(r.fifo(name)), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	r.must(err)
	r.Cleanup(func() { _ = unix.Close(fd) })
	for err == nil {
		_, err = unix.Write(fd, make([]byte, 4096))
	}
	return name
}

func (r *rig) hasEnded(cmd *exec.Cmd) bool { return stateOf(cmd.Process.Pid) == "Z" }

func TestRunEndsThoughNobodyReadsItsOutput(t *testing.T) { newRig(t, nil).endWithStuckOutput() }

// endWithStuckOutput runs all its commands at once, since each waits a while for its reader.
func (r *rig) endWithStuckOutput() {
	r.useUnruly()
	r.declare(1, "hang", "pass", "stay") // atf-run allows no dot in a name
	r.must(os.Symlink(r.atfrun, r.path("kyua")), os.Symlink(r.atfrun, r.path("atf-run")),
		os.WriteFile(r.path("Atffile"), []byte("Content-Type: application/X-atf-atffile; version=\"1\"\n\nprop: test-suite = s\ntp: t\n"), 0o644))
	r.must(os.WriteFile(r.path("stay.sh"), []byte("#!/bin/sh\n: >\"$MARKS/${TAG}stay\"; exec sleep 120\n"), 0o755))
	const bySIGTERM = -1
	runs := []struct {
		command        string
		stdout, stderr *os.File
		status         int
		// stored is where the two results that come before SIGTERM must be.
		stored string
	}{
		{"atfrun test -r a --junit a.xml", r.fullPipe(), r.fullPipe(), bySIGTERM, "a"},
		{"atfrun test -r b", r.stoppedTerminal(), nil, bySIGTERM, "b"},
		{"atfrun test -r c --events - t no_such", nil, r.fullPipe(), bySIGTERM, "c"},
		{"atfrun test -r d --events " + r.fifo("d1") + " --junit " + r.fullFIFO("d2"), nil, nil, bySIGTERM, "d"},
		{"atfrun test -r e --events " + r.fullFIFO("e1") + " --html " + r.fifo("e2"), nil, nil, bySIGTERM, "e"},
		{"atfrun debug t:stay", r.fullPipe(), r.stoppedTerminal(), bySIGTERM, ""},
		{"kyua test -r f", r.fullPipe(), r.fullPipe(), bySIGTERM, "f"},
		{"kyua test -r " + r.fifo("g"), nil, nil, bySIGTERM, ""},
		{"kyua debug --stdout " + r.fifo("h") + " t:stay", nil, r.fullPipe(), bySIGTERM, ""},
		{"atf-run", r.fullPipe(), r.fullPipe(), bySIGTERM, ""},
		{"atfrun test -r i --deadline 1s", r.stoppedTerminal(), r.fullPipe(), 1, ""},
		{"atfrun test -r j --deadline 1s --junit " + r.fifo("j1") + " t:pass", nil, nil, 1, ""},
		{"atfrun exec --timeout 1s sleep 120", nil, r.fullPipe(), 124, ""},
		{"atfrun exec --timeout 1s --json - sleep 120", r.fullPipe(), nil, 125, ""},
		{"atfrun exec --timeout 1s --json " + r.fifo("k") + " true", nil, nil, 125, ""},
		{"atfrun exec ./stay.sh", r.fullPipe(), r.fullPipe(), bySIGTERM, ""},
	}
	var cmds []*exec.Cmd
	for i, run := range runs {
		argv := strings.Fields(run.command)
		if argv[0] = r.path(argv[0]); strings.HasPrefix(run.command, "atfrun ") {
			argv[0] = r.atfrun
		}
		cmd := with(r.command(argv[0], argv[1:]...), fmt.Sprint("TAG=", i), "NOISE=3000000")
		if run.stdout != nil {
			cmd.Stdout = run.stdout
		}
		if run.stderr != nil {
			cmd.Stderr = run.stderr
		}
		r.must(cmd.Start())
		r.Cleanup(func() { _ = cmd.Process.Kill() })
		cmds = append(cmds, cmd)
	}
	for i, run := range runs {
		if run.status == bySIGTERM {
			r.eventually(run.command+" has got to its last case", func() bool { return r.grown(fmt.Sprint(i, "stay")) })
			r.must(cmds[i].Process.Signal(unix.SIGTERM))
		}
	}
	for i, run := range runs {
		r.eventually(run.command+" has ended", func() bool { return r.hasEnded(cmds[i]) })
		_ = cmds[i].Wait()
		if state := cmds[i].ProcessState; state.ExitCode() != run.status || run.status == bySIGTERM && state.Sys().(syscall.WaitStatus).Signal() != unix.SIGTERM {
			r.Errorf("%s ended with %v", run.command, state)
		}
		if run.stored == "" {
			continue
		}
		report, _ := r.command(r.atfrun, "report", run.stored).Output()
		if !strings.Contains(string(report), "t:hang  ->  expected_failure") || !strings.Contains(string(report), "t:pass  ->  passed") {
			r.Errorf("%s stored:\n%s", run.command, report)
		}
	}
	if junit, err := os.ReadFile(r.path("a.xml")); !strings.HasSuffix(string(junit), "</testsuites>\n") {
		r.Errorf("the report beside a stuck console is %.200q, %v", junit, err)
	}
	r.wantNothingLeft()
}

func TestSlowReaderGetsEverythingAndHoldsTheRunBack(t *testing.T) {
	r := newRig(t, nil)
	r.useUnruly()
	// Each result is a line of 200 kB, so six are more than may be queued.
	const cases, mayBeAhead = 30, 10
	var names []string
	for i := range cases {
		names = append(names, fmt.Sprintf("shout.%02d", i))
	}
	r.declare(0, names...)
	cmd := r.test()
	cmd.Stdout = nil
	pipe, err := cmd.StdoutPipe()
	r.must(err, cmd.Start())
	r.eventually("the run is ahead of its reader", func() bool { return r.grown(names[4]) })
	lines, read, last := bufio.NewScanner(pipe), 0, ""
	for lines.Buffer(nil, 1<<20); lines.Scan(); last = lines.Text() {
		if !strings.Contains(lines.Text(), "  ->  ") {
			continue
		}
		if !strings.HasPrefix(lines.Text(), "t:"+names[read]+"  ->  failed: "+strings.Repeat("0", 200000)) {
			r.Errorf("result %d is %.60q", read, lines.Text())
		}
		if read++; read == 1 {
			time.Sleep(500 * time.Millisecond) // a pager waits for a key, and the run has time to rush on
		}
		if started, _ := filepath.Glob(r.path("marks/*")); len(started) > read+mayBeAhead {
			r.Errorf("%d cases have started when %d results are read", len(started), read)
		}
	}
	if r.exits(1, cmd); read != cases || !strings.HasPrefix(last, "FAILED") {
		r.Errorf("read %d results, and last %.60q", read, last)
	}
}

func TestSIGCONTSoonAfterSIGTSTPIsNotLost(t *testing.T) { newRig(t, nil).continueAtOnce(4) }

// continueAtOnce has SIGCONT overtake the pause. The last round makes sure of that: with
// its terminal stopped, atfrun waits a second to take the status off before it stops itself.
func (r *rig) continueAtOnce(rounds int) {
	r.useUnruly()
	r.declare(0, "daemon.0")
	for round := range rounds {
		r.clearMarks()
		cmd := r.test()
		isLast := round == rounds-1
		if isLast {
			cmd.Stdout = r.stoppedTerminal()
		}
		r.must(cmd.Start())
		r.Cleanup(func() { _ = cmd.Process.Kill() })
		r.eventually("the case runs", func() bool { return r.grown("victim") })
		r.must(cmd.Process.Signal(unix.SIGTSTP))
		r.eventually("SIGTSTP has been taken", func() bool { return !isPending(cmd.Process.Pid, unix.SIGTSTP) })
		time.Sleep(time.Duration(round%10*(round%10)) * 50 * time.Microsecond)
		r.must(cmd.Process.Signal(unix.SIGCONT), os.WriteFile(r.path("marks/damaged"), nil, 0o666))
		r.eventually("the case has gone on", func() bool { return r.grown("cleanups") })
		if isLast {
			r.must(unix.IoctlSetInt(int(cmd.Stdout.(*os.File).Fd()), unix.TCXONC, unix.TCOON))
		}
		r.eventually("atfrun has ended", func() bool { return r.hasEnded(cmd) })
		r.exits(0, cmd)
	}
}

func isPending(pid int, sig syscall.Signal) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "ShdPnd:\t")
	set, _, _ := strings.Cut(rest, "\n")
	mask, _ := strconv.ParseUint(set[max(0, len(set)-16):], 16, 64)
	return mask&(1<<(sig-1)) != 0
}
