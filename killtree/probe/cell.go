package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A cell of the signal matrix is one signal, sent to a process that has one
// disposition for it and is in one state.
type cell struct {
	signal      sig
	disposition disposition
	state       targetState
}

// A disposition is what a process has asked the kernel to do with a signal.
type disposition string

const (
	byDefault disposition = "default"
	handled   disposition = "handler"
	ignored   disposition = "ignored"
	blocked   disposition = "blocked" // with the default action
)

// A targetState is where a process is when the signal is sent.
type targetState string

const (
	whileRunning targetState = "running" // asleep, in a wait that a signal can end
	whileStopped targetState = "stopped"
	inVfork      targetState = "vfork" // as the parent
	asZombie     targetState = "zombie"
)

func dispositions() []disposition { return []disposition{byDefault, handled, ignored, blocked} }

func targetStates() []targetState {
	return []targetState{whileRunning, whileStopped, inVfork, asZombie}
}

// matrixSignals are those that any of the kernels has, so that every machine's matrix
// has the same cells. The first and the last real-time signal stand for all of them.
func matrixSignals() []sig {
	var signals []sig
	for name := range strings.FieldsSeq(`HUP INT PIPE ALRM TERM USR1 USR2 VTALRM PROF RTMIN RTMAX
		QUIT ILL TRAP ABRT BUS FPE SEGV SYS XCPU XFSZ CHLD URG WINCH IO
		TSTP TTIN TTOU CONT STOP KILL EMT INFO PWR STKFLT THR LIBRT`) {
		signals = append(signals, sig("SIG"+name))
	}
	return signals
}

// wholeMatrix is the name that chooses every cell.
const wholeMatrix = "matrix"

func (c cell) name() string { return fmt.Sprintf("%s/%s/%s", c.signal, c.disposition, c.state) }

// cellNamed takes apart the name of a saved result, and reports whether it is a cell's.
func cellNamed(name string) (cell, bool) {
	parts := strings.Split(name, "/")
	if len(parts) != 3 {
		return cell{}, false
	}
	c := cell{sig(parts[0]), disposition(parts[1]), targetState(parts[2])}
	return c, slices.Contains(dispositions(), c.disposition) && slices.Contains(targetStates(), c.state)
}

func (c cell) question() string {
	target := map[targetState]string{
		whileRunning: "a running process that",
		whileStopped: "a stopped process that",
		inVfork:      "a process that waits in vfork and",
		asZombie:     "the zombie of a process that",
	}[c.state]
	has := map[disposition]string{
		byDefault: "has the default action",
		handled:   "has a handler",
		ignored:   "ignores it",
		blocked:   "blocks it",
	}[c.disposition]
	return fmt.Sprintf("What becomes of %s sent to %s %s?", c.signal, target, has)
}

// check says why the cell cannot exist, or cannot run here.
func (c cell) check() error {
	if _, err := c.signal.number(); err != nil {
		return err
	}
	if !c.signal.catchable() && c.disposition != byDefault {
		return impossible(c.signal + " cannot be caught, ignored or blocked")
	}
	if !canForkBare {
		return c.checkForGoTarget()
	}
	return nil
}

// namesCells tells a choice of cells from the name of a probe, which is in lower case.
func namesCells(name string) bool {
	_, isSignal := signalNamed(name)
	hasPrefix := strings.HasPrefix(name, "sig")
	return name == wholeMatrix || strings.ContainsAny(name, "/,") || strings.HasPrefix(name, "SIG") ||
		isSignal && (hasPrefix || name != strings.ToLower(name))
}

// chooseCells reads SIGNALS[/DISPOSITIONS[/STATES]]. Each part is a list with commas,
// or "all", which is also what a missing part means.
func chooseCells(name string) ([]cell, error) {
	parts := strings.Split(name, "/")
	if name == wholeMatrix {
		parts = nil
	} else if len(parts) > 3 {
		return nil, fmt.Errorf("%w %q: want SIGNAL/DISPOSITION/STATE, such as TERM/default/stopped", ErrUnknown, name)
	}
	parts = append(parts, "all", "all", "all")
	signals, err := chooseAlong("signal", parts[0], matrixSignals(), signalNamed)
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w, or SIGRTMIN+N", ErrUnknown, name, err)
	}
	chosenDispositions, err := chooseAlong("disposition", parts[1], dispositions(), among(dispositions()))
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrUnknown, name, err)
	}
	states, err := chooseAlong("state", parts[2], targetStates(), among(targetStates()))
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrUnknown, name, err)
	}
	var cells []cell
	for _, signal := range signals {
		for _, disposition := range chosenDispositions {
			for _, state := range states {
				cells = append(cells, cell{signal, disposition, state})
			}
		}
	}
	return cells, nil
}

// chooseAlong reads the list for one axis of the matrix.
func chooseAlong[T ~string](axis, list string, all []T, find func(string) (T, bool)) ([]T, error) {
	var chosen []T
	for word := range strings.SplitSeq(list, ",") {
		values := all
		if value, found := find(word); found {
			values = []T{value}
		} else if !strings.EqualFold(word, "all") {
			return nil, fmt.Errorf("there is no %s %q: choose from all, %s", axis, word, join(all, ", "))
		}
		for _, value := range values {
			if !slices.Contains(chosen, value) {
				chosen = append(chosen, value)
			}
		}
	}
	return chosen, nil
}

func among[T ~string](all []T) func(string) (T, bool) {
	return func(word string) (T, bool) {
		value := T(strings.ToLower(word))
		return value, slices.Contains(all, value)
	}
}

// signalNamed takes a name in either case, with or without SIG. It takes no number,
// since that would be another signal on another kernel.
func signalNamed(word string) (sig, bool) {
	s := sig("SIG" + strings.TrimPrefix(strings.ToUpper(word), "SIG"))
	if s == "SIGRTMIN+0" || s == "SIGRTMAX-0" { // one name for each, so that saved results compare
		s = s[:len("SIGRTMIN")]
	}
	return s, s.isRealTime() || slices.Contains(matrixSignals(), s)
}

// isRealTime accepts SIGRTMIN, SIGRTMIN+N, SIGRTMAX-N and SIGRTMAX, with one spelling of each N.
func (s sig) isRealTime() bool {
	const most = 99 // more than any kernel has
	for _, prefix := range []string{"SIGRTMIN+", "SIGRTMAX-"} {
		digits, found := strings.CutPrefix(string(s), prefix)
		if n, _ := strconv.Atoi(digits); found && 1 <= n && n <= most && digits == strconv.Itoa(n) {
			return true
		}
	}
	return s == "SIGRTMIN" || s == "SIGRTMAX"
}

func noSignal(s sig) error { return unavailable("this system has no " + s) }

func (s sig) stopsByDefault() bool {
	return s == sigStop || s == "SIGTSTP" || s == "SIGTTIN" || s == "SIGTTOU"
}

func (s sig) catchable() bool { return s != sigKill && s != sigStop }

func join[T ~string](words []T, separator string) string {
	var text []string
	for _, word := range words {
		text = append(text, string(word))
	}
	return strings.Join(text, separator)
}
