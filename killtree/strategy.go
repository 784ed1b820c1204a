package killtree

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/proclist"
)

// A Strategy is a way of knowing which processes belong to a tree and of ending
// them. Strategies combine with |, and only what escapes them all survives. One
// that is asked for by name works as described or is refused; only [Auto] falls
// back.
type Strategy uint8

const (
	// Auto is the strongest combination that works here; see [Strategy.Resolve].
	Auto Strategy = 0
	// Group starts the command as the leader of a process group and kills the
	// group. A process that calls setsid or setpgid escapes. Unix only.
	Group = Strategy(scope.Group)
	// Walk freezes the command and its descendants, level by level, then kills
	// them from the leaves up. A process whose parent has exited escapes.
	Walk = Strategy(scope.Walk)
	// Marker finds orphans by a session that the tree leads or a random mark in
	// their environment, and walks from each. A daemon that drops both escapes,
	// and so may one that keeps changing its pid. Unix only.
	Marker = Strategy(scope.Marker)
	// Reaper has a supervisor adopt every orphan, then kill and reap until it
	// has no children. Only a process that it may not signal survives. Linux
	// only; it needs [Init] and no privilege.
	Reaper = Strategy(scope.Reaper)
	// Cgroup starts the command in a new cgroup under the caller's own. A process
	// that may move itself to another escapes. Linux 5.14 and later.
	Cgroup = Strategy(scope.Cgroup)
	// Job starts the command in a job object that nothing can leave. What a
	// system service starts on its behalf escapes. Windows only.
	Job = Strategy(scope.Job)
)

// strategyNames are in the order of the bits.
var strategyNames = [...]string{"group", "walk", "marker", "reaper", "cgroup", "job"}

// Strategies returns every single strategy, whether it works here or not.
func Strategies() []Strategy { return []Strategy{Group, Walk, Marker, Reaper, Cgroup, Job} }

// ParseStrategy reads "auto", one name, or several joined by "+".
func ParseStrategy(text string) (Strategy, error) {
	if text == "auto" {
		return Auto, nil
	}
	var s Strategy
	for name := range strings.SplitSeq(text, "+") {
		bit := slices.Index(strategyNames[:], strings.TrimSpace(name))
		if bit < 0 {
			return Auto, fmt.Errorf("unknown strategy %q: want auto, or one or more of %s joined by +",
				name, strings.Join(strategyNames[:], ", "))
		}
		s |= 1 << bit
	}
	return s, nil
}

// String returns the form that [ParseStrategy] reads.
func (s Strategy) String() string {
	if s == Auto {
		return "auto"
	}
	if !s.valid() {
		return fmt.Sprintf("Strategy(%#x)", uint8(s))
	}
	var names []string
	for bit, name := range strategyNames {
		if s&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}

func (s Strategy) valid() bool { return s < 1<<len(strategyNames) }

// MarshalText implements [encoding.TextMarshaler].
func (s Strategy) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Strategy) UnmarshalText(text []byte) (err error) {
	*s, err = ParseStrategy(string(text))
	return err
}

// Check returns nil if the strategy works here, and otherwise why it does not.
// It finds out by trying, not from a version number.
func (s Strategy) Check() error {
	if !s.valid() {
		return fmt.Errorf("unknown strategy %v", s)
	}
	// Every strategy confirms its kill by listing.
	if _, err := proclist.Find(os.Getpid()); err != nil {
		return fmt.Errorf("strategy %v: %w", s, err)
	}
	for _, one := range Strategies() {
		if s&one == 0 {
			continue
		}
		err := scope.Check(scope.Strategy(one))
		if err == nil && one == Reaper {
			err = checkSupervisor()
		}
		if err != nil {
			return fmt.Errorf("strategy %v: %w", one, err)
		}
	}
	return nil
}

// Resolve returns the strategy that s stands for here, or why there is none.
//
// On Linux, Auto is [Reaper], with [Cgroup] where the caller's cgroup is its own
// to use (under systemd, delegated). Without a reaper it is Cgroup and [Walk].
// On Windows it is [Job], else Walk. Elsewhere, and as the last resort on Linux,
// it is [Group], Walk and [Marker].
func (s Strategy) Resolve() (Strategy, error) {
	if s == Auto {
		s = Strategy(scope.Strongest(checkSupervisor() == nil))
	}
	return s, s.Check()
}
