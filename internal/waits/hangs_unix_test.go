//go:build linux || freebsd || netbsd

package waits

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/report"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// A scene is a hang of testdata/hangs.c, and what the console must say of it on each system.
// It must have the word "deadlock" only if that is asked for. In these patterns, PID stands
// for a process of the fixture. An empty one means that the system has no such hang.
type scene struct{ name, linux, yama, freebsd, netbsd string }

const (
	cycle       = `deadlock: each of these waits for the next\n  ┌─► `
	fifoOpens   = `deadlock: each of these waits for a FIFO.*\n.*`
	someLock    = `(?s)waiting for a file lock.*waiting for a file lock`
	someFIFO    = `opening a FIFO`
	someEvents  = `waiting for events`
	sameAsLinux = "="
)

var scenes = []scene{
	{"fifos", fifoOpens + `opening FIFO a to write, but it has no reader\n.*opening FIFO b to read, but it has no writer`,
		fifoOpens + someFIFO, fifoOpens + `a FIFO to write.*\n.*a FIFO to read`, fifoOpens + `a FIFO to write.*\n.*a FIFO to read`},
	{"fifos single", `opening FIFO a`, someFIFO, someFIFO, someFIFO},
	{"fifos sleeper", `(?s)sleeping on a timer of 2m.*FIFO a.*FIFO b`, `(?s)a FIFO.*a FIFO`, `(?s)a FIFO.*a FIFO`, `(?s)a FIFO.*a FIFO`},

	{"locks flock", cycle + `PID is waiting for a file lock \(flock\) on a, held by PID\n  └── PID .* on b, held by PID`, sameAsLinux, someLock, someLock},
	{"locks ofd", cycle + `PID is waiting for a file lock \(OFD\) on a, held by PID\n`, `(?s)on a, held by PID.*on b, held by PID`, "", ""},
	{"locks flock alarm", someLock, someLock, someLock, someLock},
	{"locks flock thread", someLock, someLock, someLock, someLock},
	{"posix", cycle + `PID is waiting for a file lock \(POSIX\) on a, held by PID\n  └── PID is waiting for child PID`,
		`file lock \(POSIX\) on a, held by PID\n`, `waiting for a file lock.* on a, held by PID`, `waiting for a file lock`},
	{"posix elsewhere", `file lock \(POSIX\) on a, held by PID\n`, sameAsLinux, `waiting for a file lock`, `waiting for a file lock`},

	{"pipe full", cycle + `PID is writing.* to a full pipe \(fd \d+\), whose reading end is held by PID\n  └── PID is waiting for child PID`,
		sameAsLinux, sameAsLinux, `writing to a full pipe`},
	{"pipe", cycle + `PID is reading.* from a pipe \(fd \d+\), whose writing end is held by PID\n`, sameAsLinux, sameAsLinux, `reading from a pipe`},
	{"pipe full sleeper", `reading end is held by PID and PID`, sameAsLinux, sameAsLinux, `writing to a full pipe`},
	{"pipe poll", cycle + `PID is waiting for events on a pipe`, `probably on a pipe`, `probably on a pipe`, someEvents},
	{"pipe select", cycle + `PID is waiting for events on a pipe`, `probably on a pipe`, `probably on a pipe`, someEvents},
	{"pipe poll timed", `held by PID, for at most 1m41s`, someEvents, someEvents, someEvents},
	{"pipe select timed", `held by PID, for at most 1m41s`, someEvents, someEvents, someEvents},
	{"pipe epoll", `waiting for events.* on a pipe \(fd \d+\), whose writing end is held by PID`, sameAsLinux, "", ""},
	{"stdin", `a pipe \(fd 0\), whose writing end is held by \d+ \(.*, outside the tree\)`, sameAsLinux, sameAsLinux, `reading from a pipe`},

	{"server", `(?s)waiting for a connection.* on TCP 127.0.0.1:\d+ .* TCP 127.0.0.1:\d+ \(fd \d+\), whose other end is held by PID, with 5 B unread`,
		sameAsLinux, sameAsLinux, `(?s)waiting for a connection.*a socket`},
	{"server deaf", `TCP 127.0.0.1:\d+ \(fd \d+\), served by PID, which has not accepted`, sameAsLinux, sameAsLinux, `a socket`},
	{"server unix", `Unix socket sock \(fd \d+\), whose other end is held by PID, with 5 B unread`, sameAsLinux, sameAsLinux, `a socket`},
	{"server unix deaf", `Unix socket sock \(fd \d+\), served by PID, which has not accepted`, sameAsLinux, `Unix socket sock`, `a socket`},

	{"mutex", cycle + `PID thread \d+ is waiting for a mutex held by thread \d+\n(?s:.*)waiting for the end of thread`,
		`3 threads waiting on a futex`, `3 threads waiting on a futex`, `3 threads waiting on a futex`},
	{"stopped", `stopped by (SIGSTOP|a signal)`, sameAsLinux, sameAsLinux, sameAsLinux},
	{"busy", `running, busy: using \d+% of a processor`, sameAsLinux, sameAsLinux, sameAsLinux},
}

// fixture returns the path of hangs.c, compiled. A machine with no compiler may be given one.
func fixture(t *testing.T) string {
	t.Helper()
	if path := os.Getenv("ATFRUN_TEST_HANGS"); path != "" {
		return path
	}
	if _, err := os.Stat("testdata/hangs.c"); err != nil {
		t.Skip("the fixture's source is not here")
	}
	path := filepath.Join(t.TempDir(), "hangs")
	if out, err := exec.Command(testenv.Peer(t, "cc"), "-pthread", "-o", path, "testdata/hangs.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return path
}

// start runs a scene, with a pipe from this process as its input.
func start(t *testing.T, program, name string) *killtree.Tree {
	t.Helper()
	input, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	cmd := exec.Command(program, name)
	if cmd.Dir = t.TempDir(); name == "stdin" {
		cmd.Stdin = input
	}
	tree, err := killtree.Start(cmd, killtree.Group)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tree.Close()
		held.Close()
	})
	return tree
}

func console(ctx context.Context, t *testing.T, tree *killtree.Tree) string {
	t.Helper()
	processes, err := tree.Processes()
	if err != nil {
		t.Fatal(err)
	}
	var hang model.Hang
	for _, p := range processes {
		hang.Tree.Processes = append(hang.Tree.Processes, model.Process{PID: p.PID, Parent: p.Parent, Name: p.Name})
	}
	Explain(ctx, &hang, processes, nil, tree.Processes)
	return strings.Join(report.DrawHang(hang, report.TreeOptions{Limit: 40}), "\n") + "\n"
}

// awaitConsole explains a tree again and again, until it has got as far as the pattern says.
func awaitConsole(t *testing.T, tree *killtree.Tree, pattern string) {
	t.Helper()
	want := regexp.MustCompile(strings.ReplaceAll(pattern, "PID", `\d+ \(hangs\)`))
	for deadline := time.Now().Add(30 * time.Second); ; {
		got := console(t.Context(), t, tree)
		switch {
		case want.MatchString(got):
			// By now every process is where it stays.
			if got += console(t.Context(), t, tree); strings.Contains(got, "deadlock") && !strings.Contains(pattern, "deadlock") {
				t.Fatalf("a deadlock was claimed:\n%s", got)
			}
			return
		case time.Now().After(deadline):
			t.Fatalf("want %s, got:\n%s", want, got)
		}
	}
}

func playScenes(t *testing.T, patternOf func(scene) string) {
	program := fixture(t)
	for _, s := range scenes {
		if pattern := patternOf(s); pattern != "" {
			t.Run(s.name, func(t *testing.T) {
				awaitConsole(t, start(t, program, s.name), choose(pattern == sameAsLinux, s.linux, pattern))
			})
		}
	}
}

func TestScenes(t *testing.T) {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	restricted := string(scope) == "3\n" || string(scope) == "2\n" && os.Geteuid() != 0
	playScenes(t, func(s scene) string {
		return map[string]string{"linux": choose(restricted, s.yama, s.linux), "freebsd": s.freebsd, "netbsd": s.netbsd}[runtime.GOOS]
	})
}

func TestThousandProcesses(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS == "netbsd" {
		t.Skip("NetBSD does not tell who has a pipe")
	}
	tree := start(t, fixture(t), "crowd")
	awaitConsole(t, tree, cycle+`(?s:.*)and 993 more(?s:.*)and 996 more`)

	// With no time left it must neither wait nor claim anything.
	ctx, cancel := context.WithTimeout(t.Context(), time.Microsecond)
	defer cancel()
	if got := console(ctx, t, tree); strings.Contains(got, "deadlock") {
		t.Errorf("a deadlock was claimed without a look:\n%s", got)
	}
}
