// Package session connects a run to the process that it is in: to its signals,
// and to the way that it ends. It prints nothing, so that each of atfrun's names
// can use its own words.
//
//	s := session.Begin()
//	// load a suite under s.Context()
//	d, err := s.NewDriver(source, options)
//	err = d.Run(s.Context(), sink.Event)
//	return s.End(err)
package session

import (
	"context"
	"errors"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/report"
)

// A Session holds the signal watcher and the driver of one run. Its methods are for
// one goroutine.
type Session struct {
	ctx     context.Context
	watcher *signals.Watcher
	driver  *driver.Driver
}

// Begin starts watching for signals. [Session.End] must follow.
func Begin() *Session {
	ctx, watcher := signals.Watch(context.Background())
	return &Session{ctx: ctx, watcher: watcher}
}

// Context returns a context that the first interrupt cancels.
func (s *Session) Context() context.Context { return s.ctx }

// NewDriver is [driver.New] for a driver that obeys signals, and that End closes.
// From now on the process may start children only through package killtree.
func (s *Session) NewDriver(source driver.Source, options driver.Options) (*driver.Driver, error) {
	options.AdoptOrphans = true
	d, err := driver.New(source, options)
	if err == nil {
		s.driver = d
		s.watcher.SetHooks(signals.Hooks{SecondInterrupt: d.SkipCleanups, Pause: d.Pause, Resume: d.Resume})
	}
	return d, err
}

// ShowSignals makes the console report interrupts, and give the terminal back for
// Ctrl-Z. It must be called after NewDriver.
func (s *Session) ShowSignals(console *report.Console) {
	// The console may be stuck in a write to a pager that Ctrl-Z has just stopped,
	// and the shell waits for us to stop too. So its calls queue up behind each other.
	done := make(chan struct{})
	close(done)
	queue := func(call func()) {
		previous, next := done, make(chan struct{})
		done = next
		go func() {
			<-previous
			call()
			close(next)
		}()
	}
	s.watcher.SetHooks(signals.Hooks{
		FirstInterrupt: func() { console.Notice("Stopping after the cleanups. Interrupt again to skip them.") },
		SecondInterrupt: func() {
			s.driver.SkipCleanups()
			console.Notice("Skipping the cleanups.")
		},
		Pause: func() {
			s.driver.Pause()
			queue(console.Suspend)
			select {
			case <-done:
			case <-time.After(time.Second):
			}
		},
		Resume: func() {
			s.driver.Resume()
			queue(console.Resume)
		},
	})
}

// End closes the driver, and returns the error that the process is to end with.
// After an interrupt that is an [*Interrupted], whatever err is.
func (s *Session) End(err error) error {
	if s.driver != nil {
		if closeErr := s.driver.Close(); closeErr != nil {
			err = errors.Join(withMessage(err), closeErr)
		}
	}
	s.watcher.Stop()
	sig, interrupted := s.watcher.Interrupted()
	if !interrupted {
		return err
	}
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
