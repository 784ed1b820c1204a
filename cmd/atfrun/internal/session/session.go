// Package session connects a run to the process that it is in: to its signals, to
// the readers of its output, and to the way that it ends. It prints nothing, so that
// each of atfrun's names can use its own words.
//
//	s := session.Begin(warn)
//	// load a suite under s.Context()
//	d, err := s.NewDriver(source, options)
//	err = s.Run(sink.Event, outlet.Stdout())
//	return s.End(err)
//
// During a session everything is printed through package outlet, and so never waits
// for a reader.
package session

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/github"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/report"
)

// A Session holds the signal watcher and the driver of one run. Its methods are for
// one goroutine.
type Session struct {
	ctx     context.Context
	watcher *signals.Watcher
	driver  *driver.Driver
	warn    func(string)

	stopQueueing func()
	cancelHurry  func() bool
}

// Begin starts watching for signals, and hides GitHub's files from all that the run will
// start. [Session.End] must follow, and may call warn.
func Begin(warn func(string)) *Session {
	github.HideFiles()
	ctx, watcher := signals.Watch(context.Background())
	return &Session{ctx: ctx, watcher: watcher, warn: warn, stopQueueing: outlet.Queue(), cancelHurry: context.AfterFunc(ctx, outlet.Hurry)}
}

// Context returns a context that the first interrupt cancels.
func (s *Session) Context() context.Context { return s.ctx }

// NewDriver is [driver.New] for a driver that obeys signals, and that End closes.
// From now on the process may start children only through package killtree.
func (s *Session) NewDriver(source driver.Source, options driver.Options) (*driver.Driver, error) {
	options.AdoptOrphans, options.BeforeCase = true, outlet.WaitForRoom
	if deadline := source.Settings.Deadline; deadline != nil {
		outlet.HurryAfter(*deadline)
	}
	d, err := driver.New(source, options)
	if err == nil {
		s.driver = d
		s.watcher.SetHooks(signals.Hooks{SecondInterrupt: d.SkipCleanups, Pause: d.Pause, Resume: d.Resume})
	}
	return d, err
}

// errOutputFailed stops a run whose output cannot be written.
var errOutputFailed = errors.New("the output failed")

// Run is [driver.Driver.Run]. A failure to write to one of the outlets aborts the run
// at once, where emit would learn of it only with the next event.
func (s *Session) Run(emit func(model.Event) error, outlets ...*outlet.Outlet) error {
	ctx, abort := context.WithCancelCause(s.ctx)
	defer abort(nil)
	failures := make(chan error, len(outlets))
	for _, o := range outlets {
		defer o.AfterFailure(func(err error) {
			failures <- err
			abort(errOutputFailed)
		})()
	}
	var failure error
	err := s.driver.Run(ctx, func(event model.Event) error {
		if finished, ok := event.(*model.RunFinished); ok && finished.Ending == model.Interrupted && errors.Is(context.Cause(ctx), errOutputFailed) {
			failure = <-failures
			finished.Ending, finished.Reason = model.Aborted, failure.Error()
		}
		return emit(event)
	})
	return cmp.Or(failure, err)
}

// ShowSignals makes the console, which writes to screen, report interrupts and give
// the terminal back for Ctrl-Z. It must be called after NewDriver.
func (s *Session) ShowSignals(console *report.Console, screen *outlet.Outlet) {
	s.watcher.SetHooks(signals.Hooks{
		FirstInterrupt: func() { console.Notice("Stopping after the cleanups. Interrupt again to skip them.") },
		SecondInterrupt: func() {
			s.driver.SkipCleanups()
			console.Notice("Skipping the cleanups.")
		},
		Pause: func() {
			s.driver.Pause()
			console.Suspend()
			// The reader may be a pager that Ctrl-Z has just stopped, and the shell waits for us to stop too.
			for limit := time.Now().Add(time.Second); screen.Busy() && time.Now().Before(limit); {
				time.Sleep(time.Millisecond)
			}
		},
		Resume: func() {
			s.driver.Resume()
			console.Resume()
		},
	})
}

// End closes the driver, waits for the readers of stdout and stderr, and returns the
// error that the process is to end with. After an interrupt that is an [*Interrupted],
// whatever err is.
func (s *Session) End(err error) error {
	if s.driver != nil {
		if closeErr := s.driver.Close(); errors.Is(closeErr, runner.ErrFilesLeft) {
			s.warn(closeErr.Error())
		} else if closeErr != nil {
			err = errors.Join(withMessage(err), closeErr)
		}
	}
	s.stopQueueing()
	if flushErr := outlet.Stdout().Flush(); flushErr != nil && withMessage(err) == nil {
		err = flushErr
	}
	_ = outlet.Stderr().Flush() // there is nowhere to report it
	s.cancelHurry()
	s.watcher.Stop()
	sig, interrupted := s.watcher.Interrupted()
	if !interrupted {
		return err
	}
	outlet.Hurry() // the interrupt may have come after cancelHurry
	if errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(s.ctx)) {
		err = nil
	}
	return &Interrupted{Signal: exit.Signal(sig), Earlier: withMessage(err)}
}

// withMessage returns err, or nil if it is only an exit status.
func withMessage(err error) error {
	if _, message := exit.Classify(err); message == "" {
		return nil
	}
	return err
}

// Interrupted is the error of a session that a signal ended.
type Interrupted struct {
	Signal exit.Signal
	// Earlier is what else went wrong, if anything.
	Earlier error
}

func (i *Interrupted) Error() string {
	return errors.Join(i.Earlier, errors.New("interrupted by "+i.Signal.Error())).Error()
}

// Unwrap returns the signal, so that the process dies of it.
func (i *Interrupted) Unwrap() error { return i.Signal }
