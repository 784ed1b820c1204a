package shapes

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"time"
)

// DefaultLifetime is how long a tree lasts if nothing ends it.
const DefaultLifetime = time.Minute

// A Spec says what tree to grow.
type Spec struct {
	Shape string
	// Size is the number of processes, root included. [Shape.Fit] is applied.
	Size int
	// Leak makes the root exit with status 0 once the tree is grown.
	Leak bool
	// ReadyFile, if set, appears once the tree is grown. It holds the members'
	// pids, one a line, the root's first.
	ReadyFile string
	// Lifetime is when the tree ends by itself, give or take a second. Zero
	// means DefaultLifetime.
	Lifetime time.Duration
	// Portable does without bare forks, as macOS must: every member is a whole
	// Go process, and the kernel neither wakes nor ends one that is stopped.
	Portable bool
}

// memberWord, as the first argument, tells the binary that it is a member.
const memberWord = "--grow-tree-member"

// orders are what a member is told on its command line, which unlike the
// environment reaches all of them.
type orders struct {
	Spec
	place
	deadline int64   // Unix time in seconds
	late     bool    // a successor or a passing child: the root does not count it
	witness  string  // its address; empty if nobody watches
	pipes    handles // inherited
}

// handles are the numbers under which a member inherits its pipes.
type handles struct{ arrivals, presence uintptr }

const numbersFormat = "size=%d,at=%d/%d,until=%d,leak=%t,late=%t,portable=%t,pipes=%d/%d"

func (s Spec) orders(witness string) (orders, error) {
	shape, err := Find(s.Shape)
	if err != nil {
		return orders{}, err
	}
	if err := shape.Check(); err != nil {
		return orders{}, err
	}
	if s.Portable {
		if shape.kernels != nil {
			return orders{}, fmt.Errorf("shape %s has no portable form", s.Shape)
		}
		s.Size = min(s.Size, maxExecuted)
	}
	s.Size = shape.Fit(s.Size)
	deadline := time.Now().Add(cmp.Or(s.Lifetime, DefaultLifetime)).Unix() + 1
	return orders{Spec: s, place: place{rootLayer, 1}, deadline: deadline, witness: witness}, nil
}

func (o orders) argv() ([]string, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, to run it again: %w", err)
	}
	numbers := fmt.Sprintf(numbersFormat, o.Size, o.layer, o.index, o.deadline,
		o.Leak, o.late, o.Portable, o.pipes.arrivals, o.pipes.presence)
	return []string{exe, memberWord, o.Shape, numbers, o.witness, o.ReadyFile}, nil
}

func parseOrders(args []string) (orders, error) {
	if len(args) != 4 {
		return orders{}, fmt.Errorf("%s is for this program's own use", memberWord)
	}
	o := orders{Spec: Spec{Shape: args[0], ReadyFile: args[3]}, witness: args[2]}
	_, err := fmt.Sscanf(args[1], numbersFormat, &o.Size, &o.layer, &o.index, &o.deadline,
		&o.Leak, &o.late, &o.Portable, &o.pipes.arrivals, &o.pipes.presence)
	if err != nil || o.layer < 0 || o.layer >= len(layout{}) || o.index < 1 {
		return orders{}, fmt.Errorf("%s: bad orders %q", memberWord, args[1])
	}
	return o, nil
}

func isMember() bool { return len(os.Args) > 1 && os.Args[1] == memberWord }

// Only during initialisation is the main goroutine sure to be on the main
// thread, which a dead leader must be on to end it.
func init() {
	if isMember() {
		runtime.LockOSThread()
	}
}

// Init returns at once, unless this process was started as a member of a tree.
// Then it plays that part and exits.
func Init() {
	if !isMember() {
		return
	}
	o, err := parseOrders(os.Args[2:])
	if err == nil {
		err = live(o)
	}
	finish(err)
}

func finish(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "growing a tree:", err)
		exit(2)
	}
	exit(0)
}

// Grow makes this process the root of a tree that no witness watches. With
// Leak it returns once the tree is grown; without, the process lasts as long as
// the tree. The caller should do nothing afterwards but exit.
func Grow(s Spec) error {
	o, err := s.orders("")
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	return live(o)
}

// Argv returns the command line of a root that no witness watches.
func (s Spec) Argv() ([]string, error) {
	o, err := s.orders("")
	if err != nil {
		return nil, err
	}
	return o.argv()
}
