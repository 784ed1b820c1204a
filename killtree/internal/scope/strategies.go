package scope

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// A Strategy is a set of mechanisms.
type Strategy uint8

// The strategies, as package killtree documents them. Their values are public.
const (
	Group Strategy = 1 << iota
	Walk
	Marker
	Reaper
	Cgroup
	Job
	Track
)

// A strategyInfo holds what is true of a strategy on every system. The file that
// implements the strategy calls [registerStrategy], so the build decides which
// systems have it.
type strategyInfo struct {
	strategy Strategy
	name     string
	traits   trait
	// how and escapes tell the user how the strategy works and what escapes it.
	how, escapes string
	// whyAbsent is the error text on a system that does not have the strategy.
	whyAbsent string
}

// strategyTable is in the order of the strategies' bulk kills. The reaper comes
// last, since it reaps the processes that the others killed.
var strategyTable = [...]strategyInfo{
	{
		Walk, "walk", needsParentLinks,
		"freezes the tree from the top, then kills it", "orphans", "",
	},
	{
		Marker, "marker", needsParentLinks | searchesTable,
		"finds orphans by session and inherited marks", "a daemon that drops its marks",
		"it needs the sessions of Unix",
	},
	{
		Track, "track", needsParentLinks | needsSupervisor,
		"has the kernel announce every fork", "an orphan that posix_spawn started",
		"it needs the kqueue of NetBSD",
	},
	{
		Cgroup, "cgroup", 0,
		"kills the cgroup that the tree was born in", "only what may move itself to another cgroup",
		"cgroups exist only on Linux",
	},
	{
		Job, "job", inescapable,
		"terminates the job that the tree was born in", "only what a system service starts for it",
		"job objects exist only on Windows",
	},
	{
		Group, "group", searchesTable,
		"signals the process group", "whatever calls setsid or setpgid",
		"a process group on Windows only directs Ctrl-Break, and can be neither listed nor killed",
	},
	{
		Reaper, "reaper", adoptsOrphans | inescapable | needsSupervisor,
		"adopts every orphan", "only what this user may not signal",
		"it needs the reapers of Linux or FreeBSD",
	},
}

// preferences are the choices for auto, best first. Walk goes with Cgroup for a
// process that moves itself out, and Marker with Track for posix_spawn.
var preferences = [...]Strategy{Reaper | Cgroup, Reaper, Cgroup | Walk, Track | Marker, Job, Group | Walk | Marker, Walk}

// A trait is something that a scope must know of a strategy to combine it with others.
type trait uint8

const (
	// needsParentLinks: the strategy finds some members only as descendants of its
	// seeds. A bulk kill would orphan those, so they are frozen and killed first.
	needsParentLinks trait = 1 << iota
	// searchesTable: the strategy relies on a listing of all processes, which is not
	// atomic.
	searchesTable
	// adoptsOrphans: this process adopts every orphan of the tree. So the mechanism
	// sees all that any other can, and it reaps the roots and the killed processes.
	adoptsOrphans
	// inescapable: no process can leave the tree.
	inescapable
	// needsSupervisor: the strategy treats every child of this process as a member.
	needsSupervisor
)

// An implementation is a strategy on this system. Only open is required.
type implementation struct {
	open func(*Scope) (mechanism, error)
	// check returns why it does not work on this machine.
	check func() error
	// checkAuto returns why it should be used only if asked for by name.
	checkAuto func() error
	// lacks returns the parts of it that this kind of system has, but that it must go
	// without when it runs in this combination. Each has its reason.
	lacks func(in Strategy, noSupervisor error) []string
	// removeStale removes what a scope with this tag left behind when its process died.
	removeStale func(tag string)
	// unfreeze implements [Unfreeze].
	unfreeze func(supervisor int, tag string) (warnings []string, err error)
}

// implementations is indexed by a strategy's bit.
var implementations [len(strategyTable)]implementation

// registerStrategy is called by init in a strategy's own file.
func registerStrategy(one Strategy, i implementation) { *one.implementation() = i }

func (s Strategy) implementation() *implementation {
	return &implementations[bits.TrailingZeros8(uint8(s))]
}

func (s Strategy) info() strategyInfo {
	return strategyTable[slices.IndexFunc(strategyTable[:], func(r strategyInfo) bool { return r.strategy == s })]
}

// All is every strategy, whether this system has it or not.
const All Strategy = 1<<len(strategyTable) - 1

// Parts returns the single strategies in s, in the order of their values.
func (s Strategy) Parts() (parts []Strategy) {
	for bit := range strategyTable {
		if one := Strategy(1) << bit; s.Has(one) {
			parts = append(parts, one)
		}
	}
	return parts
}

// Implemented returns the single strategies that this system implements.
func Implemented() []Strategy {
	return slices.DeleteFunc(All.Parts(), func(one Strategy) bool { return one.implementation().open == nil })
}

// Has reports whether s includes any of other.
func (s Strategy) Has(other Strategy) bool { return s&other != 0 }

// hasTrait reports whether any part of s has any of the traits.
func (s Strategy) hasTrait(traits trait) bool {
	return slices.ContainsFunc(strategyTable[:], func(r strategyInfo) bool { return s.Has(r.strategy) && r.traits&traits != 0 })
}

// Inescapable reports whether nothing can escape s.
func (s Strategy) Inescapable() bool { return s.hasTrait(inescapable) }

// String joins the names of the parts with "+".
func (s Strategy) String() string {
	var names []string
	for _, one := range s.Parts() {
		names = append(names, one.info().name)
	}
	return strings.Join(names, "+")
}

// Describe says how a single strategy works, and what escapes it.
func (s Strategy) Describe() (how, escapes string) { return s.info().how, s.info().escapes }

// Check returns why s does not work here. noSupervisor is why this program
// cannot have a supervisor, or nil if it can.
func (s Strategy) Check(noSupervisor error) error {
	for _, one := range s.Parts() {
		if one.implementation().open == nil {
			return fmt.Errorf("strategy %v: %s (choose %v)", one, one.info().whyAbsent, Strongest(noSupervisor))
		}
		if err := one.checkImplementation(noSupervisor); err != nil {
			return fmt.Errorf("strategy %v: %w", one, err)
		}
	}
	return nil
}

func (s Strategy) checkImplementation(noSupervisor error) error {
	if err := kernel.Facility(s.info().name).Check(); err != nil {
		return err
	}
	if check := s.implementation().check; check != nil {
		if err := check(); err != nil {
			return err
		}
	}
	if s.hasTrait(needsSupervisor) {
		return noSupervisor
	}
	return nil
}

// Strongest returns the first of the preferences that works here, or else the last.
func Strongest(noSupervisor error) Strategy {
	unfit := func(one Strategy) bool {
		i := one.implementation()
		return i.open == nil || i.checkAuto != nil && i.checkAuto() != nil || one.checkImplementation(noSupervisor) != nil
	}
	for _, choice := range preferences {
		if !slices.ContainsFunc(choice.Parts(), unfit) {
			return choice
		}
	}
	return preferences[len(preferences)-1]
}

// Weakness says how s falls short of what this kind of system offers, or returns "".
func (s Strategy) Weakness(noSupervisor error) string {
	// A cgroup is a bonus that most machines do not give.
	isAbsent := func(one Strategy) bool { return one == Cgroup || one.implementation().open == nil }
	usual := preferences[slices.IndexFunc(preferences[:], func(choice Strategy) bool { return !slices.ContainsFunc(choice.Parts(), isAbsent) })]
	missing := usual &^ s
	if s.Has(Marker) { // it walks too, and a session holds a group
		missing &^= Walk | Group
	}
	if missing == 0 {
		return s.describeLacks(noSupervisor)
	}
	text := fmt.Sprintf("strategy %v is weaker than %v", s, usual)
	for _, one := range missing.Parts() {
		if err := one.checkImplementation(noSupervisor); err != nil {
			text += fmt.Sprintf(" (%v)", err)
			break
		}
	}
	for _, strongest := range [...]Strategy{Cgroup, Marker, Track, Walk, Group} {
		if s.Has(strongest) {
			text += ": it loses " + strongest.info().escapes
			break
		}
	}
	if !s.Has(Cgroup) && kernel.HidesProcesses() {
		text += ", and may lose what /proc hides (hidepid)"
	}
	return text + "; what is lost is neither killed nor reported"
}

func (s Strategy) describeLacks(noSupervisor error) string {
	for _, one := range s.Parts() {
		if lacks := one.implementation().lacks; lacks != nil {
			if parts := lacks(s, noSupervisor); len(parts) > 0 {
				return fmt.Sprintf("strategy %v is weaker than usual, and may lose a daemon: it goes without %s", one, strings.Join(parts, " and "))
			}
		}
	}
	return ""
}

// RemoveStale removes what the scope with this tag left behind when its process died.
func RemoveStale(tag string) {
	for _, i := range implementations {
		if i.removeStale != nil {
			i.removeStale(tag)
		}
	}
}
