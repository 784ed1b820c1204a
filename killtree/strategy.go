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
	// their environment, and walks from each. After [Init], on NetBSD and FreeBSD,
	// the hard limit RLIMIT_SBSIZE is a second mark. On macOS it also follows the
	// kernel's unique ids. After Init, where there is no Reaper or Track, the command
	// inherits a descriptor, usually 160, that finds its holders or tells that one
	// escaped. A daemon that drops them all escapes unnoticed. Unix only.
	Marker = Strategy(scope.Marker)
	// Reaper has a supervisor adopt every orphan, then kill and reap until it
	// has no children. Only a process that it may not signal survives. Linux
	// and FreeBSD; it needs [Init] and no privilege.
	Reaper = Strategy(scope.Reaper)
	// Cgroup starts the command in a new cgroup under the caller's own. A process
	// that may move itself to another escapes. Linux 5.14 and later.
	Cgroup = Strategy(scope.Cgroup)
	// Job starts the command in a job object that nothing can leave. What a
	// system service starts on its behalf escapes. Windows only.
	Job = Strategy(scope.Job)
	// Track has the kernel announce every fork to a supervisor, and walks from each
	// process so announced. What posix_spawn started escapes once it is an orphan, and
	// so does what is forked after a change of user. NetBSD only; it needs [Init] and no privilege.
	Track = Strategy(scope.Track)
)

// Strategies returns every single strategy, whether it works here or not.
func Strategies() (all []Strategy) {
	for _, one := range scope.All.Parts() {
		all = append(all, Strategy(one))
	}
	return all
}

// ParseStrategy reads "auto", one name, or several joined by "+".
func ParseStrategy(text string) (Strategy, error) {
	if text == "auto" {
		return Auto, nil
	}
	var s Strategy
	all := Strategies()
	for name := range strings.SplitSeq(text, "+") {
		i := slices.IndexFunc(all, func(one Strategy) bool { return one.String() == strings.TrimSpace(name) })
		if i < 0 {
			return Auto, fmt.Errorf("unknown strategy %q: want auto, or one or more of %s joined by +",
				name, strings.ReplaceAll(scope.All.String(), "+", ", "))
		}
		s |= all[i]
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
	return scope.Strategy(s).String()
}

func (s Strategy) valid() bool { return scope.Strategy(s)&^scope.All == 0 }

// Describe says in a few words how one of [Strategies] works, and what escapes
// it. For any other value both are empty.
func (s Strategy) Describe() (how, loses string) {
	if !slices.Contains(Strategies(), s) {
		return "", ""
	}
	return scope.Strategy(s).Describe()
}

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
	return scope.Strategy(s).Check(checkSupervisor())
}

// Resolve returns the strategy that s stands for here, or why there is none.
//
// On Linux, Auto is [Reaper], with [Cgroup] where the caller's cgroup is its own
// to use (under systemd, delegated). Without a reaper it is Cgroup and [Walk].
// On FreeBSD it is Reaper, and on NetBSD [Track] and [Marker]. On Windows it is
// [Job], else Walk. On macOS, and as the last resort on any Unix, it is [Group],
// Walk and Marker.
func (s Strategy) Resolve() (Strategy, error) {
	if s == Auto {
		s = Strategy(scope.Strongest(checkSupervisor()))
	}
	return s, s.Check()
}

// Weakness tells a person what s can lose, if it is weaker than what [Auto] is on a
// sound system of this kind, and otherwise returns "". Auto itself is weaker where it
// has had to fall back, as under gVisor, which has no reapers.
func (s Strategy) Weakness() string {
	resolved := scope.Strategy(s)
	if s == Auto {
		resolved = scope.Strongest(checkSupervisor())
	}
	return resolved.Weakness(checkSupervisor())
}
