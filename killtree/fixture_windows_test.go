package killtree

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// winRoleFlag, as the first argument, turns the test binary into a fixture.
	winRoleFlag = "--windows-role"
	// winLifetime is when a fixture ends by itself.
	winLifetime = 2 * time.Minute
)

func init() {
	if len(os.Args) < 3 || os.Args[1] != winRoleFlag {
		return
	}
	time.AfterFunc(winLifetime, func() { os.Exit(99) })
	if os.Args[2] == "listen" { // Go handles no console event until every init has returned
		os.Args = []string{os.Args[0], "-test.run=^TestGraceSendsCtrlBreak", "listen"}
		return
	}
	if err := winPlay(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func winPlay(role string, args []string) error {
	switch role {
	case "exit":
		code, err := strconv.Atoi(args[0])
		if err == nil {
			os.Exit(code)
		}
		return err
	case "tick": // appends to a file for as long as it runs
		file, err := os.OpenFile(args[0], os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		for ; err == nil; time.Sleep(time.Millisecond) {
			_, err = file.WriteString(".")
		}
		return err
	case "spawn": // starts a child that shares its output, tells its pid and exits
		child := winRole(args[0], args[1:]...)
		child.Stdin, child.Stdout = os.Stdin, os.Stdout
		if err := child.Start(); err != nil {
			return err
		}
		fmt.Println(child.Process.Pid)
		return nil
	case "brood": // starts children from several threads at once
		for range 4 {
			go func() {
				for range 3 {
					_ = winRole("idle").Start() // it is killed meanwhile
				}
			}()
		}
	case "own": // keeps a tree of its own
		child := exec.Command(args[0], args[1:]...)
		if _, err := Start(child, Job); err != nil {
			return err
		}
	}
	time.Sleep(winLifetime)
	return nil
}

func winRole(role string, args ...string) *exec.Cmd {
	self, _ := os.Executable() // starting "" fails clearly enough
	return exec.Command(self, append([]string{winRoleFlag, role}, args...)...)
}

func winMust[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func winStart(t *testing.T, cmd *exec.Cmd, strategy Strategy) *Tree {
	t.Helper()
	tree := winMust(Start(cmd, strategy))(t)
	t.Cleanup(func() {
		if err := tree.Close(); err != nil {
			t.Error(err)
		}
	})
	return tree
}

func winWitness(t *testing.T) *shapes.Witness {
	t.Helper()
	w := winMust(shapes.NewWitness(t.TempDir()))(t)
	t.Cleanup(func() { w.Close() })
	return w
}

// winSurvivors counts the members that could still answer, which a process that
// never got a thread cannot.
func winSurvivors(t *testing.T, w *shapes.Witness) int {
	t.Helper()
	count, err := w.Survivors()
	if errors.Is(err, shapes.ErrNeverRan) {
		return count
	}
	return winMust(count, err)(t)
}

// winSpawned reads what the spawn role printed, and returns that live process.
func winSpawned(t *testing.T, output *bufio.Reader) proclist.ID {
	t.Helper()
	pid := winMust(strconv.Atoi(strings.TrimSpace(winMust(output.ReadString('\n'))(t))))(t)
	p := winMust(proclist.Find(pid))(t)
	if p.State >= proclist.Exiting {
		t.Fatalf("the spawned process is %s", p.State)
	}
	t.Cleanup(func() { _, _ = Kill(p.ID) }) // mostly it is gone
	return p.ID
}

func winEventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !kernel.Poll(time.Now().Add(time.Minute), holds) {
		t.Fatalf("never saw %s", what)
	}
}
