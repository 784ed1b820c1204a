package atf_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// roleVariable makes the test binary into a test program, or a command for one to check.
const roleVariable = "ATF_TEST_ROLE"

func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		os.Exit(m.Run())
	case "command":
		actAsCommand(os.Args[1], os.Args[2], os.Args[3])
	default:
		time.AfterFunc(time.Minute, func() { os.Exit(99) })
		atf.Main(programs()[role]...)
	}
}

func actAsCommand(stdout, stderr, status string) {
	fmt.Print(stdout)
	fmt.Fprint(os.Stderr, stderr)
	switch status {
	case "kill":
		raise(os.Kill)
		time.Sleep(time.Minute)
	case "daemon":
		daemon := command("", "", "read")
		daemon.Stdin, daemon.Stdout, daemon.Stderr = os.Stdin, os.Stdout, os.Stderr
		if err := daemon.Start(); err != nil {
			panic(err)
		}
	case "read":
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	code, _ := strconv.Atoi(status)
	os.Exit(code)
}

func raise(signal os.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err != nil || self.Signal(signal) != nil {
		panic("cannot raise a signal")
	}
}

func as(role string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// command prints to both streams, and then ends as it is told.
func command(stdout, stderr, status string) *exec.Cmd { return as("command", stdout, stderr, status) }

// A run is what a test program did.
type run struct {
	stdout, stderr string
	exit           model.Exit
}

func invoke(t *testing.T, role, dir string, i protocol.Invocation) run {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := as(role, i.Args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(cmd.Env, i.Env...), &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return run{stdout.String(), stderr.String(), exitOf(cmd.ProcessState)}
}

func fixtureCase(name string) model.Case {
	return model.Case{Program: &model.Program{Variables: map[string]string{"key": "a=b c"}}, Name: name}
}

// judge runs a body as a runner would, and returns the verdict with its reason.
func judge(t *testing.T, name string) (string, run) {
	t.Helper()
	c, resultFile := fixtureCase(name), filepath.Join(t.TempDir(), "result")
	r := invoke(t, "bodies", t.TempDir(), protocol.BodyInvocation(c, resultFile))
	result, err := os.ReadFile(resultFile)
	outcome := protocol.Judge(c, protocol.Evidence{Ending: protocol.Ending{Exit: r.exit}, Result: result, ResultErr: err})
	return strings.TrimSuffix(outcome.Verdict.String()+": "+outcome.Reason, ": "), r
}

func exitOf(state *os.ProcessState) model.Exit {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return model.Exit{Signal: int(status.Signal())}
	}
	return model.Exit{Code: state.ExitCode()}
}
