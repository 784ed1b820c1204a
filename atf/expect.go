package atf

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"time"
)

// AnyCode stands for every exit status, in [T.ExpectExit] and [Want].
const AnyCode = -1

// An expectation is what a body has said will happen next. The zero value is
// that it will pass.
type expectation struct {
	kind   expectationKind
	reason string
	// raised says that the expected failure has happened.
	raised bool
}

type expectationKind uint8

const (
	expectPass expectationKind = iota
	expectFail
	expectExit
	expectSignal
	expectDeath
	expectTimeout
)

// protocolName is the first word of the result that meets the expectation.
func (k expectationKind) protocolName() string {
	return [...]string{
		expectPass:    "passed",
		expectFail:    "expected_failure",
		expectExit:    "expected_exit",
		expectSignal:  "expected_signal",
		expectDeath:   "expected_death",
		expectTimeout: "expected_timeout",
	}[k]
}

// endsProcess reports whether the process is expected to die or hang. Its result
// is then written in advance.
func (e expectation) endsProcess() bool { return e.kind != expectPass && e.kind != expectFail }

// unmet returns the failure of a body that goes on past the expectation, or "".
func (e expectation) unmet() string {
	const but = " but it continued execution"
	switch e.kind {
	case expectFail:
		if !e.raised {
			return "Test case was expecting a failure but none were raised"
		}
	case expectExit:
		return "Test case was expected to exit cleanly" + but
	case expectSignal:
		return "Test case was expected to receive a termination signal" + but
	case expectDeath:
		return "Test case was expected to terminate abruptly" + but
	case expectTimeout:
		return "Test case was expected to hang" + but
	}
	return ""
}

// ExpectFail marks a known bug: failures from here on make the case an expected
// failure, which is a good verdict. If none comes before the body ends or sets
// another expectation, the case fails, so that a fix does not go unnoticed.
func (t *T) ExpectFail(reason string) { t.expect(expectFail, "", reason) }

// ExpectPass undoes [T.ExpectFail]: later failures fail the case again.
func (t *T) ExpectPass() { t.expect(expectPass, "", "") }

// ExpectExit says that the process is about to exit with a code, or [AnyCode].
func (t *T) ExpectExit(code int, reason string) {
	argument := ""
	if code != AnyCode {
		argument = fmt.Sprintf("(%d)", code)
	}
	t.expect(expectExit, argument, reason)
}

// ExpectSignal says that a signal is about to end the process; nil means any.
// On Windows, which has none, it skips the case.
//
// Go's runtime lets SIGKILL, SIGTERM, SIGINT and SIGHUP end a process. From here
// on it turns a panic, and the signals that it takes for a crash, into SIGABRT.
func (t *T) ExpectSignal(signal os.Signal, reason string) {
	if !hasSignals {
		t.Skip("This system has no signals")
	}
	argument := ""
	if signal != nil {
		argument = fmt.Sprintf("(%d)", signal)
	}
	t.expect(expectSignal, argument, reason)
	debug.SetTraceback("crash")
}

// ExpectDeath says that the process is about to end, by an exit, a signal or a panic.
func (t *T) ExpectDeath(reason string) { t.expect(expectDeath, "", reason) }

// ExpectTimeout says that the body is about to hang until its deadline.
func (t *T) ExpectTimeout(reason string) {
	t.expect(expectTimeout, "", reason)
	// Without a pending timer, Go's runtime would detect a deadlock and exit.
	go time.Sleep(math.MaxInt32 * time.Second)
}

func (t *T) expect(next expectationKind, argument, reason string) {
	if t.request.cleanup {
		t.Fatal("a cleanup cannot have expectations")
	}
	if !t.replaceExpectation(expectation{kind: next, reason: reasonOf(reason)}, argument) {
		t.stop()
	}
}

// replaceExpectation reports whether the body may go on.
func (t *T) replaceExpectation(next expectation, argument string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// An earlier failure would be lost with the process, so it ends the case now.
	if t.pending.unmet() != "" || next.endsProcess() && t.failures > 0 {
		return false
	}
	t.pending = next
	if next.endsProcess() {
		t.writeResult(next.kind.protocolName() + argument + ": " + next.reason)
	}
	return true
}
