package atf

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"
)

// signalGrace is how long to wait after a body that expects a signal has returned. A
// signal that a process sends itself may reach another thread after kill has returned.
const signalGrace = time.Second

// run calls a body or cleanup, records the result and returns the exit status.
func (t *T) run(part func(*T)) int {
	done := make(chan struct{})
	go func() {
		returned := false
		defer func() {
			if t.expectation().endsProcess() && !returned {
				// Panic again, so that the process dies as expected.
				if value := recover(); value != nil {
					panic(value)
				}
			}
			t.failIfAborted(recover(), returned)
			close(done)
		}()
		part(t)
		returned = true
	}()
	<-done
	if kind := t.expectation().kind; hasSignals && (kind == expectSignal || kind == expectDeath) {
		time.Sleep(signalGrace)
	}
	// The lock is never released, so that no other goroutine changes the result.
	t.mu.Lock()
	return t.finish()
}

func (t *T) expectation() expectation {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pending
}

// failIfAborted fails a body or cleanup that panicked or called runtime.Goexit.
// ExpectFail covers neither.
func (t *T) failIfAborted(panicked any, returned bool) {
	message := t.locate("runtime.Goexit was called")
	if panicked != nil {
		message = t.locate(fmt.Sprint("panic: ", panicked))
		fmt.Fprintf(os.Stderr, "%s\n\n%s", message, debug.Stack())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if panicked != nil || !returned && !t.stopped {
		t.addFailure(message)
		t.pending = expectation{}
	}
}

// fail records a failure, as an expected one after ExpectFail.
func (t *T) fail(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending.kind == expectFail {
		printMessage(os.Stderr, "expected failure: "+message)
		t.pending.raised = true
		t.expectedFailure = cmp.Or(t.expectedFailure, reasonOf(t.pending.reason+": "+message))
		return
	}
	printMessage(os.Stderr, message)
	t.addFailure(message)
	if t.pending.endsProcess() {
		// Exit now, because the expected death or timeout would hide this failure.
		t.pending = expectation{}
		os.Exit(t.finish()) //nolint:gocritic // holding the lock keeps the result as it is
	}
}

// The methods below are called with t.mu held.

func (t *T) addFailure(message string) {
	t.failures++
	t.firstFailure = cmp.Or(t.firstFailure, reasonOf(message))
}

// finish records the result and returns the exit status that goes with it.
func (t *T) finish() int {
	if unmet := t.pending.unmet(); unmet != "" {
		t.addFailure(unmet)
	}
	switch {
	case t.failures > 1:
		t.writeResult(fmt.Sprintf("failed: %s (and %d more)", t.firstFailure, t.failures-1))
	case t.failures == 1:
		t.writeResult("failed: " + t.firstFailure)
	case t.expectedFailure != "":
		t.writeResult(expectFail.protocolName() + ": " + t.expectedFailure)
	case t.skipReason != "":
		t.writeResult("skipped: " + t.skipReason)
	default:
		t.writeResult("passed")
	}
	return min(t.failures, 1)
}

// cannotReport is the exit status of the ATF libraries when they cannot write a result.
const cannotReport = 128

func (t *T) writeResult(line string) {
	var err error
	switch {
	case t.request.cleanup: // Its exit status is all that counts.
	case t.request.resultFile == "":
		_, err = fmt.Println(line)
	default:
		err = os.WriteFile(t.request.resultFile, []byte(line+"\n"), 0o644)
	}
	if err != nil {
		printDiagnostic("ERROR", fmt.Sprintf("cannot record the result %q: %v", line, err))
		os.Exit(cannotReport)
	}
}

// maxReason limits the length of a reason. The full message is on stderr.
const maxReason = 500

// reasonOf makes text into the one non-empty line that a result must have.
func reasonOf(text string) string {
	if text = oneLine(text); len(text) > maxReason {
		text = strings.ToValidUTF8(text[:maxReason], "") + "..."
	}
	return cmp.Or(text, "No reason specified")
}
