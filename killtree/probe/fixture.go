package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// lifetime ends a fixture whose lab is stuck or suspended.
const lifetime = 3 * time.Minute

var initCalled atomic.Bool

// Init must be called at the top of main, or of TestMain, by a program that
// calls [Run]. In a process that a probe started, it does not return.
func Init() {
	// syscall.Exit skips the race detector's second of sleep at exit.
	switch {
	case len(os.Args) == 3 && os.Args[1] == fixtureFlag:
		syscall.Exit(fixtureMain(os.Args[2]))
	case len(os.Args) == 2 && os.Args[1] == thawerFlag:
		thawerMain(os.Stdin)
		syscall.Exit(0)
	}
	initCalled.Store(true)
}

type fixture struct {
	plan
	requests chan request // closed with the lifeline
	signals  chan os.Signal
	// children are oldest first. They are reaped before a normal exit, since in a
	// container pid 1 may not reap orphans.
	children []*os.Process
}

func fixtureMain(encoded string) int {
	time.AfterFunc(lifetime, func() { syscall.Exit(1) })
	f := fixture{plan: plan{Name: "fixture"}, requests: make(chan request), signals: make(chan os.Signal, 1)}
	err := json.Unmarshal([]byte(encoded), &f.plan)
	if err == nil {
		err = f.prepare()
	}
	if err == nil {
		f.say(saysReady, "")
		err = f.serve()
	}
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(unavailable)):
		f.say(saysLacks, err.Error())
	default:
		f.say(saysFailed, err.Error())
	}
	return 1
}

func (f *fixture) say(kind messageKind, detail string) {
	fmt.Print(messageLine(f.Name, os.Getpid(), kind, detail))
}

func (f *fixture) prepare() error {
	if err := f.prepareSignals(); err != nil {
		return err
	}
	if f.Subreaper {
		if err := becomeSubreaper(); err != nil {
			return err
		}
	}
	if f.Work == forkingSlowly {
		if err := takeBallast(); err != nil {
			return err
		}
	}
	go func() {
		for r, open := readLifeline(); open; r, open = readLifeline() {
			f.requests <- r
		}
		close(f.requests)
	}()
	return f.spawnIf(atStart)
}

func (f *fixture) prepareSignals() error {
	if f.NoCore {
		if err := forbidCore(); err != nil {
			return err
		}
	}
	for s, want := range map[sig]disposition{f.Default: byDefault, f.Ignore: ignored, f.Catch: handled} {
		if s == "" {
			continue
		}
		number, err := s.number()
		if err != nil {
			return err
		}
		// This also leaves a thread that does not block the signal, whatever mask was inherited.
		signal.Notify(f.signals, number)
		if err := setDisposition(number, want); err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	return nil
}

func (f *fixture) serve() error {
	var work chan struct{} // never ready in a fixture that sleeps
	if f.Work != idle {
		work = make(chan struct{})
		close(work)
	}
	for {
		var err error
		select {
		case r, open := <-f.requests:
			switch {
			case !open, r == requestExit:
				f.reap()
				return nil
			case r == requestAnswer:
				f.say(saysAwake, "")
			default:
				err = f.spawnIf(onRequest)
			}
		case <-f.signals:
			f.say(saysCaught, string(f.Catch))
			if err = f.spawnIf(onCatch); f.ExitOnCatch {
				return err
			}
		case <-work:
			if f.Work != spinning {
				err = f.forkAnother()
			}
		}
		if err != nil {
			return err
		}
	}
}

func (f *fixture) spawnIf(now spawnTime) error {
	if f.Child == nil || f.Spawn != now {
		return nil
	}
	child, err := spawn(*f.Child)
	if f.Child.Place == outsideJob && errors.Is(err, fs.ErrPermission) {
		f.say(saysRefused, errors.Unwrap(err).Error())
		return nil
	}
	if err == nil {
		f.children = append(f.children, child)
	}
	return err
}

func spawn(p plan) (*os.Process, error) { return p.start(os.Stdin, os.Stdout, os.Stderr) }

// maxChildren is how many children a forking fixture keeps. It kills the oldest
// before each further fork, so that it can fork for as long as a trial takes.
const maxChildren = 4

func (f *fixture) forkAnother() error {
	if len(f.children) == maxChildren {
		_ = f.children[0].Kill() // It fails only if the child is dead already.
		_, _ = f.children[0].Wait()
		f.children = f.children[1:]
	}
	child, err := forkSleeper()
	if err == nil {
		f.children = append(f.children, child)
	}
	return err
}

func (f *fixture) reap() {
	for _, child := range f.children {
		_, _ = child.Wait()
	}
}

// ballast is memory whose page tables every fork must copy.
var ballast []byte

func takeBallast() (err error) {
	ballast, err = smallPages(32 << 20)
	for at := 0; at < len(ballast); at += os.Getpagesize() {
		ballast[at] = 1
	}
	return err
}
