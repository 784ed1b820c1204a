// Package exit turns the error that a command returns into the way the process
// ends: a message, an exit status, or death by a signal.
package exit

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/report"
)

// A Status is an exit status. As an error it ends the process without a message,
// since the command has already printed one if it had any.
type Status int

// The statuses are kyua's.
const (
	// OK means that all is good.
	OK Status = iota
	// Bad means a bad verdict, or a filter that matched nothing.
	Bad
	// Failure means that atfrun could not do its own job.
	Failure
	// Usage means that the command line makes no sense.
	Usage
)

func (s Status) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// With returns an error that has the message of err and ends the process with s.
func (s Status) With(err error) error { return &statusError{status: s, err: err} }

// Usagef returns an error that ends the process with [Usage].
func Usagef(format string, args ...any) error { return Usage.With(fmt.Errorf(format, args...)) }

type statusError struct {
	status Status
	err    error
}

func (f *statusError) Error() string { return f.err.Error() }
func (f *statusError) Unwrap() error { return f.err }

// A Signal is an error that makes the process die of that signal, even when it
// is wrapped. A shell tells an interrupted command from one that handled the
// interrupt by exactly this, and only leaves its loop for the former.
type Signal syscall.Signal

func (s Signal) Error() string { return "signal " + strconv.Itoa(int(s)) }

// Classify returns the status that err asks for, which is [Failure] unless it
// says otherwise, and the message to print. Only a bare [Status] or [Signal]
// has none.
func Classify(err error) (status Status, message string) {
	switch bare := err.(type) { //nolint:errorlint // whatever wraps one has something to add
	case nil:
		return OK, ""
	case Status:
		return bare, ""
	case Signal:
		return Status(128 + bare), ""
	}
	if f, ok := errors.AsType[*statusError](err); ok {
		return f.status, err.Error()
	}
	if _, ok := errors.AsType[setting.Error](err); ok {
		return Usage, err.Error()
	}
	if errors.Is(err, outlet.ErrUnread) {
		return Bad, err.Error() // as for anything else that a deadline cuts short
	}
	return Failure, err.Error()
}

// AsATFTool prints the message of err as ATF's tool of that name would, and returns
// how the process is to end: for those tools every failure is status 1.
func AsATFTool(name string, err error) error {
	_, message := Classify(err)
	if message == "" {
		return err
	}
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintf(outlet.Stderr(), "%s: ERROR: %s\n", name, report.Printable(line))
	}
	return Bad.With(err)
}

// Now ends the process as err asks. It prints nothing.
func Now(err error) {
	if sig, ok := errors.AsType[Signal](err); ok {
		signals.Die(syscall.Signal(sig))
	}
	status, _ := Classify(err)
	os.Exit(int(status))
}
