package atf

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// A T is handed to a body or cleanup to report on it. Its methods mean what
// those of testing.T do, and as there, the ones that end the case must be called
// from the goroutine that runs it. Deferred calls still run. The others may be called
// from any goroutine.
type T struct {
	request *request

	mu      sync.Mutex
	helpers map[string]bool
	// failures counts the unexpected failures, and firstFailure is the reason for the verdict.
	failures     int
	firstFailure string
	// expectedFailure and skipReason are the reasons for those verdicts, or "".
	expectedFailure string
	skipReason      string
	pending         expectation
	// stopped says that one of T's own methods ended the goroutine.
	stopped bool
}

func newT(r *request) *T { return &T{request: r, helpers: map[string]bool{}} }

// Name returns the name of the case.
func (t *T) Name() string { return t.request.name }

// SrcDir returns the absolute directory of the test program, where its data
// files are. The current directory is the case's own, and starts empty.
func (t *T) SrcDir() string { return t.request.srcDir }

// LookupVar returns a configuration variable and whether it is defined.
func (t *T) LookupVar(name string) (value string, ok bool) {
	value, ok = t.request.vars[name]
	return value, ok
}

// Var returns a configuration variable, and fails the case now if that is not
// defined. To skip the case instead, name the variable in [Requirements].
func (t *T) Var(name string) string {
	value, ok := t.LookupVar(name)
	if !ok {
		t.Fatalf("configuration variable %q is not defined; set it with -v %s=VALUE", name, name)
	}
	return value
}

// RequireProgram returns the path of a program, and skips the case if there is
// none. It is for names that are not known in time for [Requirements].
func (t *T) RequireProgram(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("The required program %s could not be found", name)
	}
	return path
}

// Log prints its arguments on stdout as fmt.Println does, after the file and line.
func (t *T) Log(args ...any) { printMessage(os.Stdout, t.locate(sprint(args))) }

// Logf is Log with a format.
func (t *T) Logf(format string, args ...any) { t.Log(fmt.Sprintf(format, args...)) }

// Error fails the case and lets it go on. The message goes to stderr, and the
// first one becomes the reason for the verdict.
func (t *T) Error(args ...any) { t.fail(t.locate(sprint(args))) }

// Errorf is Error with a format.
func (t *T) Errorf(format string, args ...any) { t.Error(fmt.Sprintf(format, args...)) }

// Fatal fails the case and ends it.
func (t *T) Fatal(args ...any) {
	t.Error(args...)
	t.stop()
}

// Fatalf is Fatal with a format.
func (t *T) Fatalf(format string, args ...any) { t.Fatal(fmt.Sprintf(format, args...)) }

// Fail is Error with no message.
func (t *T) Fail() { t.Error("failed") }

// FailNow ends the case as failed. Assertion libraries call it after Errorf, so
// it counts as a failure of its own only if there has been none.
func (t *T) FailNow() {
	t.mu.Lock()
	raised := t.pending.raised || t.pending.kind != expectFail && t.failures > 0
	t.mu.Unlock()
	if !raised {
		t.Fail()
	}
	t.stop()
}

// Failed reports whether the case has had a failure that was not expected.
func (t *T) Failed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failures > 0
}

// Skip ends the case as skipped, unless it has already failed.
func (t *T) Skip(args ...any) {
	t.mu.Lock()
	if t.skipReason = reasonOf(sprint(args)); !t.pending.raised {
		t.pending = expectation{}
	}
	t.mu.Unlock()
	t.stop()
}

// Skipf is Skip with a format.
func (t *T) Skipf(format string, args ...any) { t.Skip(fmt.Sprintf(format, args...)) }

// Pass ends the case as a return from its body would.
func (t *T) Pass() { t.stop() }

// Helper marks the calling function as one whose caller's file and line are the
// ones to report.
func (t *T) Helper() {
	var pc [1]uintptr
	frame, _ := runtime.CallersFrames(pc[:runtime.Callers(2, pc[:])]).Next()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.helpers[frame.Function] = true
}

func (t *T) stop() {
	t.mu.Lock()
	t.stopped = true
	t.mu.Unlock()
	runtime.Goexit()
}

func sprint(args []any) string { return strings.TrimSuffix(fmt.Sprintln(args...), "\n") }

func printMessage(to *os.File, message string) {
	fmt.Fprintln(to, strings.ReplaceAll(strings.TrimSuffix(message, "\n"), "\n", "\n    "))
}

// locate prefixes a message with the file and line of the innermost caller that is
// not in this package, the runtime or a helper.
func (t *T) locate(message string) string {
	var pcs [64]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs[:])])
	self, more := frames.Next()
	thisPackage := strings.TrimSuffix(self.Function, "(*T).locate")

	t.mu.Lock()
	defer t.mu.Unlock()
	place := ""
	for more {
		var frame runtime.Frame
		frame, more = frames.Next()
		name := frame.Function
		if strings.HasPrefix(name, thisPackage) || strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "internal/") {
			continue
		}
		place = fmt.Sprintf("%s:%d: ", frame.File[strings.LastIndex(frame.File, "/")+1:], frame.Line)
		if !t.helpers[name] {
			break
		}
	}
	return place + message
}
