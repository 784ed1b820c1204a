//go:build unix

package timeout

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/guard"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/report"
)

// Main runs the program. It prints its own errors, and returns how the process is to end.
func Main(args []string, version string) error {
	o, err := parse(args, version)
	if err != nil {
		say("%v", err)
		fmt.Fprintln(os.Stderr, "Try 'timeout --help' for more information.")
		return guard.Failed
	}
	if o.answer != "" {
		_, err = os.Stdout.WriteString(o.answer)
	} else {
		err = (&monitor{options: o}).run()
	}
	if failure, ok := errors.AsType[*guard.StartError](err); ok {
		text := failure.Cause.Error() // as from strerror, but with no capital letter
		say("failed to run command '%s': %s", failure.Name, strings.ToUpper(text[:1])+text[1:])
		return failure.Status()
	}
	if _, message := exit.Classify(err); message != "" {
		say("%s", message)
		return guard.Failed
	}
	return err
}

func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "timeout: "+report.Printable(fmt.Sprintf(format, args...)))
}

// A monitor is the state of one run.
type monitor struct {
	options
	command  guard.Command
	timedOut bool
	// killTime is when killAfter has passed since the first signal.
	killTime <-chan time.Time
	// fatal is the signal to die of once the tree is gone, or 0.
	fatal syscall.Signal
}

func (m *monitor) run() error {
	strategy, err := setting.Strategy(nil, &suite.Config{})
	if err != nil {
		return err
	}
	if !m.foreground {
		_ = unix.Setpgid(0, 0) // only a session's leader is refused, and that leads a group already
	}
	// As under GNU timeout, these are caught even if the caller ignores them, and so the
	// command gets their default action. Otherwise "timeout -s INT" could not end a
	// command in the background of a script.
	passedOn := []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, m.signal}
	received := make(chan os.Signal, 16)
	signals.CatchFatal(received)
	signal.Notify(received, append(passedOn, unix.SIGALRM, unix.SIGTTIN, unix.SIGTTOU)...)

	m.command, err = guard.Start(m.argv, strategy)
	// A command that touches the terminal stops its whole group, but the limit must hold.
	signal.Ignore(unix.SIGTTIN, unix.SIGTTOU)
	if err != nil {
		if sig := guard.SignalBehind(err, received); sig != 0 {
			return exit.Signal(sig)
		}
		return err
	}
	m.wait(received, passedOn)
	// Looking for leaks gives what is already exiting a moment to finish.
	outcome, err := m.command.End(treewatch.EndOptions{FindLeaks: m.fatal == 0})
	signals.DieOfNext(received)
	m.tell(outcome)
	if err != nil {
		return err
	}
	return m.status(outcome.Exit)
}

// wait returns when the command has exited, or there is a fatal signal.
func (m *monitor) wait(received <-chan os.Signal, passedOn []os.Signal) {
	var limit <-chan time.Time
	if m.limit > 0 {
		limit = time.After(m.limit)
	}
	for m.fatal == 0 {
		select {
		case <-m.command.Done():
			return
		case <-limit:
			m.timeOut()
		case <-m.killTime:
			m.timeOut()
		case sig := <-received:
			switch number := sig.(syscall.Signal); {
			case sig == unix.SIGALRM:
				m.timeOut()
			case sig == unix.SIGTTIN, sig == unix.SIGTTOU, sigaction.Blocked(number):
			case sig == unix.SIGCHLD, sig == unix.SIGURG: // our own, even if one of them is the first signal
			case slices.Contains(passedOn, sig):
				m.send(number)
			default:
				m.fatal = number
			}
		}
	}
}

func (m *monitor) timeOut() {
	m.timedOut = true
	m.send(m.signal)
}

// send signals the command, and unless it is in the foreground, our process group. Its
// errors only say that the command has ended, or is not ours to signal.
func (m *monitor) send(sig syscall.Signal) {
	if m.killAfter > 0 {
		m.signal, m.killTime, m.killAfter = unix.SIGKILL, time.After(m.killAfter), 0
	}
	if m.verbose {
		say("sending signal %s to command '%s'", signalName(sig), m.argv[0])
	}
	switch {
	case m.foreground:
		_ = m.command.Signal(sig)
	case sig == unix.SIGKILL:
		m.fatal = sig // GNU timeout kills its group, and so itself
	default:
		m.sendToGroup(sig)
		if sig != unix.SIGCONT {
			m.sendToGroup(unix.SIGCONT) // a stopped command could not act on it
		}
	}
}

// sendToGroup reaches the command once, whichever group that is in.
func (m *monitor) sendToGroup(sig syscall.Signal) {
	sigaction.Ignore(sig) // from now on, or we would pass on our own signal
	pid := m.command.PID()
	switch group, _ := unix.Getpgid(pid); {
	case group == os.Getpid():
	case group == pid && m.command.Strategy()&killtree.Group != 0 && m.command.Signal(syscall.Signal(0)) == nil:
		_ = unix.Kill(-group, sig) // the strategy has made this group in place of ours
	default:
		_ = m.command.Signal(sig)
	}
	_ = unix.Kill(-os.Getpid(), sig)
}

func (m *monitor) tell(outcome guard.Outcome) {
	list := func(title string, census model.Census) {
		if census.Count() > 0 {
			say("%s:", title)
			fmt.Fprintln(os.Stderr, "    "+strings.Join(report.DrawTree(census, report.TreeOptions{Limit: 40}), "\n    "))
		}
	}
	if outcome.Exit != nil && outcome.Exit.CoreDumped {
		say("the monitored command dumped core")
	}
	if m.verbose {
		list("killed what the command left running", outcome.Leaks)
		for _, warning := range append(outcome.Warnings, m.command.Strategy().Weakness()) {
			if warning != "" {
				say("warning: %s", warning)
			}
		}
	}
	list("could not end", outcome.Survivors)
}

func (m *monitor) status(ended *model.Exit) error {
	switch {
	case m.fatal != 0:
		return exit.Signal(m.fatal)
	case ended == nil:
		return guard.Failed
	case ended.Signal != 0 && !m.timedOut:
		return exit.Signal(ended.Signal)
	case m.timedOut && !m.preserveStatus && ended.Signal != int(unix.SIGKILL):
		return guard.TimedOut
	case ended.Signal != 0:
		return exit.Status(128 + ended.Signal)
	}
	return exit.Status(ended.Code)
}
