//go:build amd64 || arm64

package stacks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

func blockOnLock(lock *sync.Mutex) {
	lock.Lock()
	defer lock.Unlock()
}

// A new release of Go that moves the runtime's fields fails here.
func TestMemoryAgreesWithTheRuntimesOwnDump(t *testing.T) {
	var lock sync.Mutex
	lock.Lock()
	defer lock.Unlock()
	for range 3 {
		go blockOnLock(&lock)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection may move a stack as it is read
	build, _ := debug.ReadBuildInfo()
	dump := make([]byte, 1<<20)
	for strings.Count(string(dump[:runtime.Stack(dump, true)]), "[sync.Mutex.Lock]") < 3 {
		runtime.Gosched()
	}
	// blocked leaves out the runtime's own frames, as the dump does.
	blocked := func(stacks []model.Stack) (places []string) {
		for _, stack := range stacks {
			for _, f := range stack.Frames {
				if stack.Count == 3 && !strings.HasPrefix(f.Function, "runtime.") {
					places = append(places, fmt.Sprint(f.Function, " ", f.File, ":", f.Line))
				}
			}
		}
		return places
	}
	want := blocked(ParseGoDump(string(dump), build))
	err := WithImage(os.Getpid(), func(image Image) error {
		stacks, err := Goroutines(context.Background(), image, build)
		if got := blocked(stacks); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("read %q, want %q", got, want)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func spin() {
	for { //nolint:staticcheck,revive // on purpose
	}
}

var spins int

// spinOnMemory is mostly in the race detector, if the program has one.
//
//go:noinline
func spinOnMemory() {
	for {
		spins++
	}
}

// wipeStack erases what earlier users of a stack left below its caller. By a rare chance
// that looks like a second chain of calls, and then neither is reported.
//
//go:noinline
func wipeStack() byte {
	var zeros [16 << 10]byte
	zeros[spins] = 0 // an index that the compiler cannot know keeps the array
	return zeros[spins+1]
}

// A spinner is a copy of this program that runs one test, and spins in it.
type spinner struct{ pid, thread int }

// startSpinner does not return in the copy.
func startSpinner(t *testing.T, loop func()) spinner {
	if os.Getenv("SPIN") != "" {
		time.AfterFunc(time.Minute, func() { syscall.Exit(1) })
		runtime.LockOSThread()
		fmt.Println(unix.Gettid())
		loop()
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "SPIN=1")
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("it did not start", err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	s := spinner{pid: cmd.Process.Pid}
	if _, err := fmt.Fscan(out, &s.thread); err != nil {
		t.Fatal(err)
	}
	// It has printed, but may not have reached its loop yet.
	for !s.sample(t, 0).isInLoop() {
		s.run(t)
	}
	return s
}

// run returns when the spinner has had a millisecond of a processor.
func (s spinner) run(t *testing.T) {
	used := func() time.Duration {
		var now unix.Timespec
		const schedulerClock = 2 // how clock_getcpuclockid makes the clock of a process
		if err := unix.ClockGettime(int32(^s.pid<<3|schedulerClock), &now); err != nil {
			t.Fatal(err)
		}
		return time.Duration(now.Nano())
	}
	until := used() + time.Millisecond
	if err := unix.Kill(s.pid, unix.SIGCONT); err != nil {
		t.Fatal(err)
	}
	for used() < until {
		runtime.Gosched()
	}
}

// A sample is what was read of a stopped spinner.
type sample struct {
	stacks     []model.Stack
	err        error
	inDetector bool
}

func (s sample) isInLoop() bool { return slices.ContainsFunc(s.stacks, isLoop) }

func isLoop(stack model.Stack) bool { return strings.Contains(fmt.Sprint(stack.Frames), "stacks.spin") }

// sample continues the spinner, sends its thread a signal unless that is 0, stops it and reads it.
func (s spinner) sample(t *testing.T, first syscall.Signal) (found sample) {
	build, _ := debug.ReadBuildInfo()
	err := errors.Join(unix.Kill(s.pid, unix.SIGCONT), unix.Tgkill(s.pid, s.thread, first), unix.Tgkill(s.pid, s.thread, unix.SIGSTOP),
		unix.Waitid(unix.P_PID, s.pid, new(unix.Siginfo), unix.WSTOPPED, nil))
	if err == nil {
		err = WithImage(s.pid, func(image Image) error {
			found.stacks, found.err = Goroutines(t.Context(), image, build)
			table := findGoTable(image)
			found.inDetector = slices.ContainsFunc(image.Threads, func(thread Registers) bool {
				f, isGo := table.functionAt(thread.PC)
				return !isGo || strings.Contains(f.name(), "tsan")
			})
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// On a busy machine a stop often finds the runtime's own SIGURG just ahead of it.
func TestAGoroutineIsFoundUnderASignalHandler(t *testing.T) {
	s := startSpinner(t, spin)
	for round := range 40 {
		// A thread takes its signals in the order of their numbers, so it stops in the handler of SIGCHLD.
		found := s.sample(t, unix.SIGCHLD)
		if !found.isInLoop() || !strings.Contains(fmt.Sprint(found.stacks), t.Name()) || found.err != nil {
			t.Fatalf("round %d: the test and its loop are not in %v (%v)", round, found.stacks, found.err)
		}
	}
}

func TestAGoroutineIsFoundInTheRaceDetector(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); runtime.GOARCH != "amd64" || !slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("needs -race, on amd64")
	}
	s := startSpinner(t, func() {
		go func() {
			wipeStack()
			spinOnMemory()
		}()
		select {}
	})
	for inDetector := 0; inDetector < 10; {
		s.run(t)
		found := s.sample(t, 0)
		if !found.isInLoop() || found.err != nil {
			t.Fatalf("the loop is not in %v (%v)", found.stacks, found.err)
		}
		if found.stacks[slices.IndexFunc(found.stacks, isLoop)].In != "" {
			t.Errorf("the loop is said to wait: %v", found.stacks)
		}
		if found.inDetector {
			inDetector++
		}
	}
}

// damagedMemory changes about one byte in every so many.
type damagedMemory struct {
	io.ReaderAt
	random *rand.Rand
	every  int
}

func (m damagedMemory) ReadAt(data []byte, address int64) (int, error) {
	n, err := m.ReaderAt.ReadAt(data, address)
	for at := m.random.IntN(m.every); at < n; at += m.random.IntN(2 * m.every) {
		data[at] = byte(m.random.Uint32())
	}
	return n, err
}

func TestDamagedMemory(t *testing.T) {
	build, _ := debug.ReadBuildInfo()
	err := WithImage(os.Getpid(), func(image Image) error {
		whole := image.Memory
		for seed := range 24 {
			image.Memory = damagedMemory{whole, rand.New(rand.NewPCG(uint64(seed), 0)), 100 << (seed % 6)}
			stacks, _ := Goroutines(context.Background(), image, build) // it may refuse
			checkBounds(t, stacks)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
