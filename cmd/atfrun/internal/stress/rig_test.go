//go:build linux || freebsd || netbsd

package stress

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/bench"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// patience is for what should happen at once. Only a failing test uses it up.
const patience = 30 * time.Second

// guest is a user who has no other process, and no cgroup to use.
const guest = 61234

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "setsid" {
		panic(setsid(os.Args[1:]))
	}
	if err := claimDescendants(); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

// setsid stands in for setsid(1), which the BSDs lack. It returns only if it fails.
func setsid(argv []string) error {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	if _, err := unix.Setsid(); err != nil {
		return err
	}
	return unix.Exec(path, argv, os.Environ())
}

//go:embed testdata/t_mixed
var mixedProgram []byte

// A rig is a suite of t_mixed's cases among bystanders. Only one exists at a
// time, since it takes every descendant of this process for its own.
type rig struct {
	*testing.T
	atfrun, dir string
	// user is nil for the test's own.
	user       *syscall.Credential
	bystanders []int
	runs       int
	// jailed makes the cases that are declared ask for a jail.
	jailed bool
}

// asEachUser runs the test as this user and, for root, as one without privilege.
func asEachUser(t *testing.T, test func(*rig)) {
	t.Run("as this user", func(t *testing.T) { test(newRig(t, nil)) })
	t.Run("as a guest", func(t *testing.T) { test(newGuestRig(t)) })
}

func newGuestRig(t *testing.T) *rig {
	testenv.Root(t)
	return newRig(t, &syscall.Credential{Uid: guest, Gid: guest})
}

func newRig(t *testing.T, user *syscall.Credential) *rig {
	r := &rig{T: t, atfrun: testenv.Atfrun(t), dir: testenv.Shared(t), user: user}
	for _, name := range []string{"tmp", "marks"} {
		r.must(os.Mkdir(r.path(name), 0), os.Chmod(r.path(name), 0o777))
	}
	if _, err := exec.LookPath("setsid"); err != nil {
		self, err := os.Executable()
		r.must(err)
		image, err := os.ReadFile(self) // a copy, since a guest may not reach the file
		r.must(err, os.WriteFile(r.path("setsid"), image, 0o755))
	}
	r.must(os.WriteFile(r.path("t"), mixedProgram, 0o755),
		os.WriteFile(r.path("Kyuafile"), []byte("syntax(2) test_suite('s') atf_test_program{name='t'}"), 0o644))
	for range 3 {
		bystander := r.command("sleep", "3600")
		r.must(bystander.Start())
		r.bystanders = append(r.bystanders, bystander.Process.Pid)
		t.Cleanup(func() { _, _ = bystander.Process.Kill(), bystander.Wait() })
	}
	return r
}

func (r *rig) must(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// declare makes these the suite's cases, which then run in the order of their names.
func (r *rig) declare(hangLimit int, names ...string) {
	listing := bytes.NewBufferString("Content-Type: application/X-atf-tp; version=\"1\"\n")
	for _, name := range names {
		fmt.Fprintf(listing, "\nident: %s\n", name)
		if r.jailed {
			listing.WriteString("execenv: jail\n")
		}
		switch kindOf(name) {
		case "hang", "nested":
			fmt.Fprintf(listing, "timeout: %d\n", hangLimit)
		case "daemon":
			listing.WriteString("has.cleanup: true\n")
		}
	}
	r.must(os.WriteFile(r.path("t.list"), listing.Bytes(), 0o644))
}

func kindOf(name string) string {
	kind, _, _ := strings.Cut(name, ".")
	return kind
}

func (r *rig) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.SysProcAttr = r.dir, &syscall.SysProcAttr{Credential: r.user, Setpgid: true}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH") + ":" + r.dir, "HOME=" + r.dir, "TMPDIR=" + r.path("tmp"), "ATFRUN=" + r.atfrun, "MARKS=" + r.path("marks")}
	return cmd
}

// test returns the command for one more run. Its output goes to a file, which a
// survivor cannot hold up as it would a pipe.
func (r *rig) test(args ...string) *exec.Cmd {
	r.runs++
	cmd := r.command(r.atfrun, append([]string{"test", "-c", "none", "-r", r.stored()}, args...)...)
	log, err := os.Create(r.path("log"))
	r.must(err)
	r.Cleanup(func() { log.Close() })
	cmd.Stdout, cmd.Stderr = log, log
	return cmd
}

// under has a shell prepare the ground for cmd.
func under(preparation string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-ec", preparation + `; exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func (r *rig) stored() string { return r.path("run" + strconv.Itoa(r.runs)) }

func (r *rig) log() string {
	log, _ := os.ReadFile(r.path("log"))
	return string(log[max(0, len(log)-8000):])
}

// exits runs cmd, or waits for it, and wants that status.
func (r *rig) exits(want int, cmd *exec.Cmd) {
	r.Helper()
	if cmd.Process == nil {
		if err := cmd.Start(); errors.Is(err, unix.EPERM) {
			r.Skipf("this machine does not allow it: %v", err)
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
		r.Errorf("atfrun ended with %v, want status %d\n%s", err, want, r.log())
	}
}

type storedRun struct {
	Complete bool
	Cases    []storedCase
}

type storedCase struct {
	ID, Verdict, Reason, Strategy string
	Warnings                      []string
	Flaky                         bool
	TimedOut                      bool `json:"timed_out"`
	Leaks                         []struct {
		PID  int
		Name string
		Argv []string
		Exe  string
	}
}

func (c storedCase) name() string { return strings.TrimPrefix(c.ID, "t:") }

// describesItsLeak asks less of a hopper on FreeBSD, where it can outrun the
// freeze and be caught only by the kill, after which its arguments are gone.
func (c storedCase) describesItsLeak() bool {
	leak := c.Leaks[0]
	if runtime.GOOS == "freebsd" && strings.HasPrefix(c.name(), "leak.hopper.") {
		return leak.PID != 0 && leak.Name != ""
	}
	return len(leak.Argv) > 0 && leak.Exe != ""
}

func (r *rig) report() (run storedRun) {
	r.Helper()
	output, err := r.command(r.atfrun, "report", "--format", "json", "-r", r.stored()).Output()
	if json.Unmarshal(output, &run) != nil {
		r.Fatalf("no report: %v\n%s", err, r.log())
	}
	return run
}

// fault returns what is wrong with a case's result, or "".
func (r *rig) fault(c storedCase) string {
	kind := kindOf(c.name())
	want := map[string]string{
		"fail": "failed", "skip": "skipped", "hang": "expected_failure", "crash": "broken", "parricide": "broken", "nested": "broken",
		"mistaken": "failed", "runaway": "broken",
	}[kind]
	if want == "" {
		want = "passed"
	}
	switch {
	case c.Verdict != want:
		return fmt.Sprintf("wrong verdict: %s is %s: %s", c.ID, c.Verdict, c.Reason)
	case kind != "leak" && len(c.Leaks) > 0:
		return fmt.Sprintf("false leak: %s is accused of %v", c.ID, c.Leaks)
	case kind == "leak" && (len(c.Leaks) == 0 || !c.describesItsLeak()):
		return fmt.Sprintf("missed leak: %s has %v", c.ID, c.Leaks)
	}
	return ""
}

func (r *rig) wantRightResults(count int) {
	r.Helper()
	run := r.report()
	if len(run.Cases) != count || !run.Complete {
		r.Errorf("%d results of %d; complete: %v\n%s", len(run.Cases), count, run.Complete, r.log())
	}
	for _, c := range run.Cases {
		if fault := r.fault(c); fault != "" {
			r.Error(fault)
		}
	}
}

func (r *rig) grown(name string) bool {
	_, err := os.Stat(r.path("marks/" + name))
	return err == nil
}

func (r *rig) eventually(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("timed out waiting until %s\n%s", what, r.log())
		}
	}
}

func (r *rig) endSurvivors() {
	r.eventually("the survivors are gone", func() bool {
		left := r.survivors()
		for _, pid := range left {
			_ = unix.Kill(pid, unix.SIGKILL) // it has just been seen to be ours
		}
		return len(left) == 0
	})
}

func (r *rig) wantNothingRunning() {
	r.Helper()
	if left := r.survivors(); len(left) > 0 {
		r.Errorf("survivors: %v", left)
		r.endSurvivors()
	}
	for _, pid := range r.bystanders {
		if state := stateOf(pid); state != "S" && state != "R" && state != "D" {
			r.Errorf("a bystander's state is %q", state)
		}
	}
}

func (r *rig) wantNothingLeft() {
	r.Helper()
	r.wantNothingRunning()
	if r.jailed {
		r.wantNoJail()
	}
	if files, _ := filepath.Glob(r.path("tmp/*")); len(files) > 0 {
		r.Errorf("left in TMPDIR: %v", files)
	}
}

// shapes are the trees of "atfrun bench" that this system can grow.
var shapes = sync.OnceValue(func() (names []string) {
	for _, shape := range bench.Shapes() {
		if shape.Unavailable == nil {
			names = append(names, shape.Name)
		}
	}
	return names
})

// casesOf returns a case for each of the shapes that this system can grow.
func casesOf(kind string, wanted ...string) (names []string) {
	for _, shape := range wanted {
		if !slices.ContainsFunc(bench.Shapes(), func(known bench.Shape) bool { return known.Name == shape }) {
			panic("no shape is named " + shape)
		}
		if slices.Contains(shapes(), shape) {
			names = append(names, kind+"."+shape+".0")
		}
	}
	return names
}
