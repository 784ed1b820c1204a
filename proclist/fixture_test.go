package proclist

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// roleVariable turns the test binary into a fixture. Each says "ready", and
// ends when its input does, so none outlives the test.
const roleVariable = "PROCLIST_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Setenv("GORACE", "atexit_sleep_ms=0") // or each fixture takes a second to exit
		os.Exit(m.Run())
	case "parent":
		child := exec.Command(self())
		child.Env = append(os.Environ(), roleVariable+"=idle")
		child.Stdin, child.Stdout = os.Stdin, os.Stdout
		if child.Run() != nil {
			os.Exit(1)
		}
		return
	case "busy":
		go func() {
			for { //nolint:staticcheck,revive // it is meant to use the CPU
			}
		}()
	case "refused":
		_, findErr := Find(1)
		_, listErr := Snapshot()
		fmt.Printf("%v\n%v\n", findErr, listErr)
		return
	}
	waitAsFixture()
}

func waitAsFixture() {
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

func self() string {
	path, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return path
}

type fixture struct {
	Process
	cmd   *exec.Cmd
	input io.Closer
}

func startRole(t testing.TB, role string, args ...string) fixture {
	t.Helper()
	return start(t, role, exec.Command(self(), args...))
}

func start(t testing.TB, role string, cmd *exec.Cmd) fixture {
	t.Helper()
	cmd.Env = append(cmd.Environ(), roleVariable+"="+role)
	cmd.Stderr = os.Stderr
	input := must(cmd.StdinPipe())(t)
	output := must(cmd.StdoutPipe())(t)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the fixture said %q: %v", line, err)
	}
	return fixture{must(Find(cmd.Process.Pid))(t), cmd, input}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// eventually polls for what the kernel sends no event about.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func awaitState(t testing.TB, pid int, want State) {
	t.Helper()
	eventually(t, "the state "+want.String(), func() bool { return must(Find(pid))(t).State == want })
}

func sameFile(t testing.TB, a, b string) bool {
	t.Helper()
	return os.SameFile(must(os.Stat(a))(t), must(os.Stat(b))(t))
}
