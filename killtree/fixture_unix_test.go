//go:build unix

package killtree_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// patience is for what should happen at once. Only a failing test uses it up.
const patience = 30 * time.Second

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !kernel.Poll(time.Now().Add(patience), done) {
		t.Fatal("timed out waiting until " + what)
	}
}

// needs ends the test unless every part of the strategy works. In CI that is a
// failure for an expected strategy, unless the test itself has turned it off.
func needs(t *testing.T, strategy killtree.Strategy) {
	t.Helper()
	for _, part := range killtree.Strategies() {
		if strategy&part == 0 {
			continue
		}
		if part == killtree.Reaper || part == killtree.Track {
			needsSupervisor(t)
		}
		if slices.Contains(strings.Split(os.Getenv(kernel.DisableVariable), ","), part.String()) {
			t.Skipf("%v is turned off by %s", part, kernel.DisableVariable)
		}
		if err := part.Check(); err != nil {
			testenv.MissingStrategy(t, part.String(), err)
		}
	}
}

func needsSupervisor(t *testing.T) {
	t.Helper()
	if !supervised() {
		t.Skip("needs Init")
	}
}

func start(t *testing.T, cmd *exec.Cmd, strategy killtree.Strategy) *killtree.Tree {
	t.Helper()
	needs(t, strategy)
	tree := must(killtree.Start(cmd, strategy))(t)
	t.Cleanup(func() { _ = tree.Close() })
	return tree
}

func newWitness(t *testing.T) *shapes.Witness {
	t.Helper()
	witness := must(shapes.NewWitness(t.TempDir()))(t)
	t.Cleanup(func() { check(t, witness.Close()) })
	return witness
}

func shapeCommand(t *testing.T, witness *shapes.Witness, spec shapes.Spec) *exec.Cmd {
	t.Helper()
	argv := must(witness.Argv(spec))(t)
	return exec.Command(argv[0], argv[1:]...)
}

// awaitGrowth is the proof that there is a tree to kill.
func awaitGrowth(t *testing.T, witness *shapes.Witness) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	check(t, witness.Grown(ctx))
	if witness.Gone() {
		t.Fatal("the tree is gone before it was killed")
	}
}

// forkMu keeps parallel tests from forking while another's tree grows. Until its
// root has connected, a witness holds a writing end of its own pipe. A child forked
// meanwhile has a copy of that end until it execs, which on a busy machine can be
// after the tree was killed, and the witness would take the child for a survivor.
var forkMu sync.Mutex

func grow(t *testing.T, strategy killtree.Strategy, spec shapes.Spec) (*killtree.Tree, *shapes.Witness) {
	t.Helper()
	forkMu.Lock()
	defer forkMu.Unlock()
	needs(t, strategy)
	witness := newWitness(t)
	tree := start(t, shapeCommand(t, witness, spec), strategy)
	awaitGrowth(t, witness)
	if spec.Leak {
		<-tree.Done()
	}
	return tree, witness
}

func sh(script string, args ...string) *exec.Cmd {
	return exec.Command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
}

// pipeFrom gives cmd a pipe as its stdout. Call the result once it has started.
func pipeFrom(t *testing.T, cmd *exec.Cmd) (started func() *bufio.Reader) {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { reader.Close() })
	cmd.Stdout = writer
	return func() *bufio.Reader {
		writer.Close()
		check(t, reader.SetReadDeadline(time.Now().Add(patience)))
		return bufio.NewReader(reader)
	}
}

// readProcess reads a line that holds a live process's pid.
func readProcess(t *testing.T, output *bufio.Reader) proclist.Process {
	t.Helper()
	line := must(output.ReadString('\n'))(t)
	return must(proclist.Find(must(strconv.Atoi(strings.TrimSpace(line)))(t)))(t)
}

// startBystander starts a process that must be neither stopped nor killed.
func startBystander(t *testing.T) (unharmed func()) {
	t.Helper()
	forkMu.Lock()
	defer forkMu.Unlock()
	bystander := exec.Command("sleep", "600")
	check(t, bystander.Start())
	t.Cleanup(func() { _, _ = bystander.Process.Kill(), bystander.Wait() })
	return func() {
		t.Helper()
		if p, err := proclist.Find(bystander.Process.Pid); err != nil || p.State >= proclist.Stopped {
			t.Errorf("the bystander is %v (%v)", p.State, err)
		}
	}
}

// roleVariable tells the test binary, run again, which test it is the inside of.
const roleVariable = "KILLTREE_TEST_INSIDE"

func inside(t *testing.T) bool { return os.Getenv(roleVariable) == t.Name() }

// again returns a command that runs the current test in a process of its own.
func again(t *testing.T, env ...string) *exec.Cmd {
	return testBinary(t, "^"+t.Name()+"$", append(env, roleVariable+"="+t.Name())...)
}

func testBinary(t *testing.T, pattern string, env ...string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable())(t), "-test.run="+pattern)
	cmd.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), env...)
	return cmd
}

func passes(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	cmd.Args = append(cmd.Args, "-test.v")
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil && errors.Is(err, syscall.EPERM) {
		t.Skipf("this machine does not allow it: %v", err)
	}
	if err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Fatalf("%v\n%s", err, output)
	}
}
