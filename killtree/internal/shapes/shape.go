// Package shapes grows process trees that are hard to kill, and checks that they die
// without trusting the killer.
//
// A member is one process of a tree. Every member is the running binary, so main or
// TestMain must call [Init] first. A tree is bounded in size and ends by itself. A
// test usually goes:
//
//	w, _ := shapes.NewWitness(t.TempDir())
//	defer w.Close() // whatever is left goes away
//	cmd, _ := w.Command(ctx, shapes.Spec{Shape: "daemon", Size: 5})
//	// start cmd under the killer being tested
//	w.Grown(ctx)
//	// kill
//	n, _ := w.Survivors()
//
// On Linux, NetBSD and FreeBSD most members are bare forks, with one thread and
// no Go runtime. Elsewhere each is a whole Go process, and trees are smaller.
package shapes

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// A Shape is one kind of tree.
type Shape struct {
	Name    string
	Summary string

	needs system
	// kernels, if set, are the only ones that can grow it, and only with bare forks.
	kernels []kernel
	largest int // 0: as large as the system allows
	// layers describes the tree below the root. The one layer with no count
	// takes up the rest of the size.
	layers []layer
}

// A layer is a set of members with the same traits and action. They descend from the
// last member of the layer before. A layer holds no pointer, so that a bare fork can
// read a copy.
type layer struct {
	count  int
	fanout int // children per member; 0 makes the whole layer siblings
	traits trait
	action action
}

// A trait is a property that a member has by the time it reports that it is ready.
type trait uint16

const (
	ownGroup    trait = 1 << iota // setpgid, or a new console process group
	ownSession                    // setsid, or no console
	ignoresTerm                   // SIGTERM and SIGINT do nothing
	noEnviron                     // started with an empty environment
	subreaper                     // adopts the orphans below it
	disguised                     // its name reads like the rest of a stat line
	sibling                       // a child of the forking process's parent, or on FreeBSD of its reaper
	stopped                       // stopped by the root once the tree is grown
	breakaway                     // asks to leave its job
	spawned                       // started by the posix_spawn system call
	lowLimits                     // lowers its hard resource limits
)

// An action is what a member does once it has started its children.
type action uint8

const (
	idle       action = iota
	exitEarly         // exits once its children are started, orphaning them
	respawn           // on SIGTERM, starts a successor and exits
	storm             // starts children without end, killing the older ones
	hop               // starts a successor and exits, again and again
	wake              // keeps sending SIGCONT to its parent and child
	vfork             // sleeps in vfork for a child that never calls exec
	threads           // starts each child from another thread
	deadLeader        // as threads, and then its main thread exits
)

// A system is what a shape needs of the kernel.
type system uint8

const (
	anySystem system = iota
	unixOnly
	windowsOnly
)

// A kernel names a kernel on which members can be bare forks.
type kernel = string

const (
	linux   kernel = "Linux"
	netBSD  kernel = "NetBSD"
	freeBSD kernel = "FreeBSD"
)

// The most processes in one tree.
const (
	maxForked   = 10000
	maxExecuted = 250
)

// Find returns the shape of that name, which may not work on this system. It
// also knows the shapes that the catalogue leaves out.
func Find(name string) (Shape, error) {
	var names []string
	for _, s := range append(All(), unlisted()...) {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Shape{}, fmt.Errorf("unknown shape %q: want one of %s", name, strings.Join(names, ", "))
}

// Available returns the shapes that can be grown on this system.
func Available() []Shape {
	var here []Shape
	for _, s := range All() {
		if s.Check() == nil {
			here = append(here, s)
		}
	}
	return here
}

// Check returns nil if the shape can be grown on this system, else why not.
func (s Shape) Check() error {
	const windows = runtime.GOOS == "windows"
	switch {
	case s.needs == unixOnly && windows:
		return fmt.Errorf("shape %s needs Unix signals", s.Name)
	case s.kernels != nil && !slices.ContainsFunc(s.kernels, isRunning):
		return fmt.Errorf("shape %s needs %s", s.Name, strings.Join(s.kernels, " or "))
	case s.kernels != nil && !canFork:
		return fmt.Errorf("shape %s cannot be grown on %s", s.Name, runtime.GOARCH)
	case s.needs == windowsOnly && !windows:
		return fmt.Errorf("shape %s needs Windows", s.Name)
	}
	return nil
}

func isRunning(k kernel) bool { return strings.EqualFold(k, runtime.GOOS) }

// Fit returns the size nearest to the given one that the shape can have here. A size
// counts the processes of the grown tree, root included, but not the few short-lived
// children of a storm.
func (s Shape) Fit(size int) int {
	largest := maxExecuted
	if canFork {
		largest = maxForked
	}
	if s.largest > 0 {
		largest = min(largest, s.largest)
	}
	return max(s.fixed()+1, min(size, largest))
}

// A Demand is the resources that a tree needs.
type Demand struct {
	Tasks  int // what counts against a limit on processes
	Memory int64
}

// Cost is a generous estimate of the demand of a tree of exactly that size.
func Cost(shape string, size int) Demand {
	if size == 0 {
		return Demand{}
	}
	n := int64(size)
	if !canFork {
		return Demand{Tasks: size + stormChildren, Memory: n * 8 << 20}
	}
	// The members that are Go processes have threads, and a storm has ballast.
	d := Demand{Tasks: size + 24, Memory: 48<<20 + n*128<<10}
	if shape == "deep" {
		d.Memory += n * n * 256 // Linux links each mapping to that of every ancestor
	}
	return d
}

// fixed counts the lasting processes that do not depend on the size.
func (s Shape) fixed() int {
	n := 1
	for _, l := range s.layers {
		if l.action != exitEarly {
			n += l.count
		}
	}
	return n
}

// A layout is a shape at one size. Unused layers have no count.
type layout [4]layer

func (s Shape) layout(size int) (t layout) {
	for i, l := range s.layers {
		if l.count == 0 {
			l.count = size - s.fixed()
		}
		if l.fanout == 0 {
			l.fanout = l.count
		}
		t[i+1] = l
	}
	t[0] = layer{count: 1, fanout: 1, traits: t[1].traits & ignoresTerm}
	return t
}

// A position identifies a member. Within a layer, members are numbered from 1 as in
// a heap whose top, 0, is the last member of the layer before.
type position struct{ layer, index int }

const rootLayer = 0

// child returns the n-th child, from 0, of the member at p.
//
//go:nosplit
//go:norace
func (t *layout) child(p position, n int) (position, bool) {
	l := &t[p.layer&3]
	if p.index < l.count {
		index := p.index*l.fanout + n + 1
		return position{p.layer, index}, n < l.fanout && index <= l.count
	}
	if p.layer+1 == len(t) {
		return position{}, false
	}
	next := &t[(p.layer+1)&3]
	return position{p.layer + 1, n + 1}, n < next.fanout && n < next.count
}
