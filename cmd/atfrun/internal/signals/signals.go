// Package signals decides what the signals that atfrun receives mean, and lets
// it die of one.
package signals

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/internal/sigaction"
)

// duplicateWindow is the time after an interrupt in which another one counts as the
// same request. GNU timeout signals its child and then its group, and a closing
// terminal sends SIGHUP by way of both the shell and the kernel.
const duplicateWindow = 100 * time.Millisecond

// An Interrupt is the cause of a context that a signal cancelled.
type Interrupt struct{ Signal syscall.Signal }

func (i Interrupt) Error() string { return fmt.Sprintf("signal %d", int(i.Signal)) }

// Catch relays the signals to c, except those that were ignored when the
// process started: a run under nohup must outlive its terminal.
func Catch(c chan<- os.Signal, wanted ...os.Signal) {
	for _, sig := range wanted {
		if !sigaction.Ignored(sig.(syscall.Signal)) {
			signal.Notify(c, sig)
		}
	}
}

// Unignore lets [Catch] have a signal that was ignored when the process started, and
// reports whether it was. While nothing catches it, it still does nothing.
func Unignore(sig syscall.Signal) bool {
	ignored := sigaction.Ignored(sig)
	if ignored {
		signal.Notify(make(chan os.Signal, 1), sig)
	}
	return ignored
}

// Interrupts returns the signals that ask atfrun to stop. On Windows, Ctrl-C
// arrives as SIGINT and the closing of the console as SIGTERM.
func Interrupts() []os.Signal { return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} }

// Hooks say what a run does about signals. Any of them may be nil.
type Hooks struct {
	// FirstInterrupt is called once the first interrupt has cancelled the context.
	FirstInterrupt func()
	// SecondInterrupt is called on the next one.
	SecondInterrupt func()
	// Pause is called before atfrun stops for Ctrl-Z, and Resume afterwards.
	Pause, Resume func()
}

// A Watcher escalates interrupts: the first cancels a context, the second calls
// [Hooks.SecondInterrupt], and the third ends the process at once.
// The supervisors then end what still runs.
type Watcher struct {
	cancel    context.CancelCauseFunc
	signals   chan os.Signal
	quit      chan struct{}
	suspender suspender

	mu    sync.Mutex
	hooks Hooks
	first syscall.Signal
}

// Watch starts watching, and returns a context that the first interrupt cancels
// with an [Interrupt] as its cause. While it watches, a write to a closed
// standard output fails instead of ending the process.
func Watch(parent context.Context) (context.Context, *Watcher) {
	ctx, cancel := context.WithCancelCause(parent)
	w := &Watcher{cancel: cancel, signals: make(chan os.Signal, 8), quit: make(chan struct{})}
	Catch(w.signals, Interrupts()...)
	Catch(w.signals, syscall.SIGPIPE)
	w.suspender = newSuspender()
	go w.watch()
	return ctx, w
}

// SetHooks replaces the hooks.
func (w *Watcher) SetHooks(hooks Hooks) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hooks = hooks
}

// Interrupted returns the first interrupt, if there has been one.
func (w *Watcher) Interrupted() (syscall.Signal, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.first, w.first != 0
}

// Stop ends the watch and cancels the context. It must be called once.
func (w *Watcher) Stop() {
	signal.Stop(w.signals)
	signal.Stop(w.suspender.signals)
	close(w.quit)
	w.cancel(nil)
}

func (w *Watcher) watch() {
	var (
		count int
		last  time.Time
	)
	for {
		select {
		case <-w.quit:
			return
		case sig := <-w.suspender.signals:
			w.suspendOrContinue(sig)
		case sig := <-w.signals:
			switch {
			case sig == syscall.SIGPIPE:
			case count == 0 || time.Since(last) >= duplicateWindow:
				count++
				last = time.Now()
				w.interrupt(sig.(syscall.Signal), count)
			}
		}
	}
}

func (w *Watcher) interrupt(sig syscall.Signal, count int) {
	w.mu.Lock()
	if count == 1 {
		w.first = sig
	}
	hooks := w.hooks
	w.mu.Unlock()

	// A hook may print, and so block, but the next signal must still be handled.
	switch count {
	case 1:
		w.cancel(Interrupt{sig})
		go call(hooks.FirstInterrupt)
	case 2:
		go call(hooks.SecondInterrupt)
	default:
		Die(sig)
	}
}

func (w *Watcher) suspendOrContinue(sig os.Signal) {
	w.mu.Lock()
	hooks := w.hooks
	w.mu.Unlock()

	w.suspender.handle(sig, hooks.Pause, hooks.Resume)
}

func call(hook func()) {
	if hook != nil {
		hook()
	}
}

// Hold keeps every signal that a user may send from ending or stopping the process,
// until release is called. The release function returns the first interrupt that
// came.
func Hold() (release func() (sig syscall.Signal, interrupted bool)) {
	interrupts, others := make(chan os.Signal, 1), make(chan os.Signal, 1)
	Catch(interrupts, Interrupts()...)
	Catch(others, append(suspendSignals(), syscall.SIGQUIT)...)
	return func() (syscall.Signal, bool) {
		signal.Stop(interrupts)
		restoreQuit()
		signal.Stop(others)
		if len(interrupts) == 0 {
			return 0, false
		}
		return (<-interrupts).(syscall.Signal), true
	}
}
