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

// memberFlag, as the first argument, tells the binary that it is a member.
const memberFlag = "--grow-tree-member"

// memberArgs are a member's settings. They go on the command line, because some
// members have no environment.
type memberArgs struct {
	Spec
	position
	deadline  int64   // Unix time in seconds
	uncounted bool    // a successor or a storm's short-lived child: the root does not count it
	witness   string  // the witness's directory; empty if there is none
	pipes     handles // inherited
}

// handles are the numbers under which a member inherits its pipes.
type handles struct{ rootPipe, witnessPipe uintptr }

const numbersFormat = "size=%d,at=%d/%d,until=%d,leak=%t,late=%t,portable=%t,pipes=%d/%d"

func (s Spec) rootArgs(witness string) (memberArgs, error) {
	shape, err := Find(s.Shape)
	if err != nil {
		return memberArgs{}, err
	}
	if err := shape.Check(); err != nil {
		return memberArgs{}, err
	}
	if s.Portable {
		if shape.kernels != nil {
			return memberArgs{}, fmt.Errorf("shape %s has no portable form", s.Shape)
		}
		s.Size = min(s.Size, maxExecuted)
	}
	s.Size = shape.Fit(s.Size)
	deadline := time.Now().Add(cmp.Or(s.Lifetime, DefaultLifetime)).Unix() + 1
	return memberArgs{Spec: s, position: position{rootLayer, 1}, deadline: deadline, witness: witness}, nil
}

func (a memberArgs) argv() ([]string, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, to run it again: %w", err)
	}
	numbers := fmt.Sprintf(numbersFormat, a.Size, a.layer, a.index, a.deadline,
		a.Leak, a.uncounted, a.Portable, a.pipes.rootPipe, a.pipes.witnessPipe)
	return []string{exe, memberFlag, a.Shape, numbers, a.witness, a.ReadyFile}, nil
}

func parseMemberArgs(args []string) (memberArgs, error) {
	if len(args) != 4 {
		return memberArgs{}, fmt.Errorf("%s is for this program's own use", memberFlag)
	}
	a := memberArgs{Spec: Spec{Shape: args[0], ReadyFile: args[3]}, witness: args[2]}
	_, err := fmt.Sscanf(args[1], numbersFormat, &a.Size, &a.layer, &a.index, &a.deadline,
		&a.Leak, &a.uncounted, &a.Portable, &a.pipes.rootPipe, &a.pipes.witnessPipe)
	if err != nil || a.layer < 0 || a.layer >= len(layout{}) || a.index < 1 {
		return memberArgs{}, fmt.Errorf("%s: bad orders %q", memberFlag, args[1])
	}
	return a, nil
}

func isMember() bool { return len(os.Args) > 1 && os.Args[1] == memberFlag }

// The dead-leader shape ends the main thread, so its main goroutine must stay on
// that thread. Only during initialisation is it sure to be there.
func init() {
	if isMember() {
		runtime.LockOSThread()
	}
}

// Init returns at once, unless this process was started as a member of a tree. Then
// it runs the member and exits.
func Init() {
	if !isMember() {
		return
	}
	a, err := parseMemberArgs(os.Args[2:])
	if err == nil {
		err = runMember(a)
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
	a, err := s.rootArgs("")
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	return runMember(a)
}

// Argv returns the command line of a root that no witness watches.
func (s Spec) Argv() ([]string, error) {
	a, err := s.rootArgs("")
	if err != nil {
		return nil, err
	}
	return a.argv()
}
