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

// On a busy machine a stop often finds the runtime's own SIGURG just ahead of it.
func TestAGoroutineIsFoundUnderASignalHandler(t *testing.T) {
	if os.Getenv("SPIN") != "" {
		time.AfterFunc(time.Minute, func() { syscall.Exit(1) })
		runtime.LockOSThread()
		fmt.Println(unix.Gettid())
		spin()
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "SPIN=1")
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("it did not start", err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	pid, thread := cmd.Process.Pid, 0
	if _, err := fmt.Fscan(out, &thread); err != nil {
		t.Fatal(err)
	}
	build, _ := debug.ReadBuildInfo()
	for round := range 40 {
		// A thread takes its signals in the order of their numbers, so it stops in the handler of SIGCHLD.
		err := errors.Join(unix.Kill(pid, unix.SIGCONT), unix.Tgkill(pid, thread, unix.SIGCHLD), unix.Tgkill(pid, thread, unix.SIGSTOP),
			unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WSTOPPED, nil))
		if err == nil {
			err = WithImage(pid, func(image Image) error {
				stacks, err := Goroutines(t.Context(), image, build)
				if !strings.Contains(fmt.Sprint(stacks), t.Name()) {
					return fmt.Errorf("round %d: the test is not in %v", round, stacks)
				}
				return err
			})
		}
		if err != nil {
			t.Fatal(err)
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
