//go:build unix

package signals

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnEchoIsNoSecondInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		hurried := make(chan struct{}, 1)
		w := &Watcher{cancel: cancel, signals: make(chan os.Signal), quit: make(chan struct{})}
		w.SetHooks(Hooks{SecondInterrupt: func() { hurried <- struct{}{} }})
		go w.watch()
		defer close(w.quit)

		w.signals <- syscall.SIGTERM
		w.signals <- syscall.SIGTERM
		synctest.Wait()
		if cause := context.Cause(ctx); !errors.Is(cause, Interrupt{syscall.SIGTERM}) || len(hurried) > 0 {
			t.Fatalf("after two at once: the cause is %v, and SecondInterrupt was called %d times", cause, len(hurried))
		}

		time.Sleep(duplicateWindow)
		w.signals <- syscall.SIGINT
		synctest.Wait()
		if first, _ := w.Interrupted(); first != syscall.SIGTERM || len(hurried) != 1 {
			t.Fatalf("after a later one: the first is %v, and SecondInterrupt was called %d times", first, len(hurried))
		}
	})
}

func TestHoldPutsOffAnInterrupt(t *testing.T) {
	if sig, interrupted := Hold()(); interrupted {
		t.Fatalf("got %v before any was sent", sig)
	}
	release := Hold()
	arrived := make(chan os.Signal, 1)
	signal.Notify(arrived, syscall.SIGTERM)
	defer signal.Stop(arrived)
	if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	<-arrived
	if sig, _ := release(); sig != syscall.SIGTERM {
		t.Fatalf("got %v, want SIGTERM", sig)
	}
}
