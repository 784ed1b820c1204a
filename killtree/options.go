package killtree

import (
	"fmt"
	"time"
)

// Options change how trees are started and ended. The functions [Run], [Output],
// [Start] and [NewSupervisor] use the zero value. One value can serve many commands,
// also at once.
type Options struct {
	// Grace, if positive, has every process sent SIGTERM first. What is left after this
	// time is killed. It applies when the context ends, to what the command leaves behind,
	// and to [Tree.Close], but not to [Tree.Kill].
	//
	// On Windows the request is Ctrl-Break, which a Go program receives as [os.Interrupt].
	// The command gets a process group of its own for that, which Ctrl-C does not reach.
	Grace time.Duration

	// Strict refuses to start a command unless it gets the full guarantee: the strongest
	// strategy that this kind of system has, and the end of the tree if the program dies.
	// The error says what is missing, which is most often a call of [Init]. Without
	// Strict, [Auto] falls back, and what escapes it is neither killed nor reported.
	//
	// On NetBSD and macOS even the strongest can be escaped; see [Track] and [Marker].
	// On macOS, Strict also refuses if any of the marks is missing.
	Strict bool

	// KillOnExit ends the tree as soon as the command exits, and not only at [Tree.Wait].
	// A read of StdoutPipe or of a pty then gets all that was written, and ends, though the
	// command left a process that held it. [Run] and [Output] have no need of it.
	//
	// Set it on a pty: without it the BSDs drop the output that is still unread when a
	// leftover process is killed. With or without it, FreeBSD can drop the unread output
	// of a command's controlling terminal when the command exits.
	KillOnExit bool

	// OnEnd is given the report, with each process's arguments, whatever ended the tree
	// and even if nothing was left to kill. It is called once for a command that started,
	// by Run, Output, [Tree.Wait] or [Tree.Close] just before that returns. It must not
	// call Wait or Close itself.
	OnEnd func(Report)

	// Expendable has Linux kill the tree's processes before any others when memory
	// runs out, by an oom_score_adj of 1000. Otherwise it may choose the caller and
	// its supervisor, which leaves nobody to end the tree. It needs [Init], and does
	// nothing on other systems.
	Expendable bool
}

// resolve is [Strategy.Resolve], and refuses what Strict does not allow.
func (o Options) resolve(strategy Strategy) (Strategy, error) {
	resolved, err := strategy.Resolve()
	if err != nil || !o.Strict {
		return resolved, err
	}
	const refusal = "cannot guarantee the end of the tree"
	if err := checkSupervisor(); err != nil {
		return resolved, fmt.Errorf("%s: %w", refusal, err)
	}
	weakness := resolved.Weakness()
	if weakness == "" {
		return resolved, nil
	}
	remedy := "unset Strict to accept that"
	if Auto.Weakness() == "" {
		remedy = "choose Auto"
	}
	return resolved, fmt.Errorf("%s: %s (%s)", refusal, weakness, remedy)
}
