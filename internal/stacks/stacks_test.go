package stacks

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

func TestMain(m *testing.M) {
	// The same inputs on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// show returns a line for each stack, with the user's frames alone.
func show(stacks []model.Stack) string {
	var out strings.Builder
	for _, stack := range stacks {
		fmt.Fprintf(&out, "%d in %s:", stack.Count, stack.In)
		for _, f := range stack.Frames {
			if f.Own {
				fmt.Fprintf(&out, " %s@%s:%d", f.Function, f.File, f.Line)
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

var samples = []struct {
	name         string
	parse        func(string) []model.Stack
	output, want string
}{
	{"eu-stack", parseEuStack, `PID 7 - process
TID 7:
#0  0x00007f1fc6a7a0a6 __futex_abstimed_wait_common - /usr/lib/x86_64-linux-gnu/libc.so.6
TID 8:
#0  0x00007f1fc6a7a12b __GI___pthread_mutex_lock - /usr/lib/x86_64-linux-gnu/libc.so.6
    ./nptl/pthread_mutex_lock.c:93:7
#1  0x000055d0c1a2b1c4 std::mutex::lock() - /my dir/a
    /usr/include/c++/12/bits/std_mutex.h:100:37
#2  0x000055d0c1a2b1c4 A<int>::take(int) - /my dir/a
    /my dir/a.cc:5:72
#3  0x000055d0c1a2b1d4 testing::Test::Run() - /my dir/a
eu-stack: tid 8: shown max number of frames (64, use -n 0 for unlimited)
`, "1 in std::mutex::lock(): A<int>::take(int)@/my dir/a.cc:5\n1 in __futex_abstimed_wait_common:\n"},

	{"gdb", parseGDB, `0x00007f00000010a6 in __futex_abstimed_wait_common64 () from /lib/libc.so.6
From                To                  Syms Read   Shared Object Library
0x00007f0000001000  0x00007f0000002000  Yes (*)     /lib/libc.so.6

Thread 2 (Thread 0x7f1fc69f06c0 (LWP 8) "a"):
#0  0x00007f0000001100 in ___pthread_mutex_lock (mutex=...) at ./nptl/pthread_mutex_lock.c:93
#1  <signal handler called>
#2  0x000055d0c1a2b1c4 in withdraw (unused=...) at /src/./a.c:9
#3  0x00007f0000003000 in plugin () from /src/libplugin.so

Thread 1 (Thread 0x7f1fc69f1740 (LWP 7) "a"):
#0  0x00007f0000001100 in ___pthread_mutex_lock (mutex=...) at ./nptl/pthread_mutex_lock.c:93
#1  <signal handler called>
#2  0x000055d0c1a2b1c4 in withdraw (unused=...) at /src/./a.c:9
#3  0x00007f0000003000 in plugin () from /src/libplugin.so
`, "2 in <signal handler called>: withdraw@/src/a.c:9 plugin@:0\n"},

	{"lldb", parseLLDB, `* thread #1, name = 'a', stop reason = signal SIGSTOP
    frame	/src/a	printedOnAttaching	
(lldb) thread backtrace -c 64 all
* thread #1, name = 'a', stop reason = signal SIGSTOP
  * frame	/lib/libc.so.6	___pthread_mutex_lock	nptl/pthread_mutex_lock.c:93
    frame	/src/a	std::thread::_State_impl<T>::_M_run() const	/src/a.cc:5
    frame	/src/a	main	
`, "1 in pthread_mutex_lock: @/src/a.cc:5 main@:0\n"},

	{"Go", func(dump string) []model.Stack { return ParseGoDump(dump, &debug.BuildInfo{}) }, `SIGQUIT: quit
PC=0x46f5a1 m=0 sigcode=0

goroutine 0 gp=0x1 m=0 mp=0x2 [idle]:
main.onTheThreadsOwnStack()
	/src/a.go:1 +0x1 fp=0x1 sp=0x1 pc=0x1

goroutine 1 [chan receive]:
testing.(*T).Run(0xc000, {0x5a, 0x9}, 0x5b)
	/go/src/testing/testing.go:2005 +0x485
main.main()
	_testmain.go:45 +0x9b

goroutine 2 [force gc (idle)]:
runtime.gopark(0x0?)
	/go/src/runtime/proc.go:460 +0xce

goroutine 7 [sync.Mutex.Lock]:
sync.(*Mutex).Lock(...)
	/go/src/sync/mutex.go:46
example.com/dep.Call()
	/mod/example.com/dep@v1.0.0/dep.go:3 +0x1
example.com/bank.TestA(0xc000)
	/my dir/a_test.go:12 +0x2c fp=0xc0 sp=0xc0 pc=0x51
runtime.goexit({})
	/go/src/runtime/asm_amd64.s:1693 +0x1
created by testing.(*T).Run in goroutine 1
	/go/src/testing/testing.go:1997 +0x465
`, "1 in example.com/dep.Call: example.com/bank.TestA@/my dir/a_test.go:12\n1 in testing.(*T).Run:\n"},
}

func TestParsers(t *testing.T) {
	for _, sample := range samples {
		if got := show(sample.parse(sample.output)); got != sample.want {
			t.Errorf("%s: got\n%swant\n%s", sample.name, got, sample.want)
		}
	}
}

func checkBounds(t interface{ Fatalf(string, ...any) }, stacks []model.Stack) {
	if len(stacks) > maxStacks || slices.ContainsFunc(stacks, func(s model.Stack) bool {
		return s.Count < 1 || len(s.Frames) == 0 || len(s.Frames) > MaxFrames
	}) {
		t.Fatalf("out of bounds: %+v", stacks)
	}
}

func TestLinesInAnyOrderAndCutAnywhere(t *testing.T) {
	for _, sample := range samples {
		lines := strings.Split(sample.output, "\n")
		rapid.Check(t, func(t *rapid.T) {
			var output strings.Builder
			for _, line := range rapid.SliceOf(rapid.SampledFrom(lines)).Draw(t, "lines") {
				line = line[:len(line)-rapid.IntRange(0, len(line)).Draw(t, "cut")] + "\n"
				output.WriteString(strings.Repeat(line, rapid.IntRange(1, 2*MaxFrames).Draw(t, "times")))
			}
			checkBounds(t, sample.parse(output.String()))
		})
	}
}

func FuzzParsers(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, sample := range samples {
			checkBounds(t, sample.parse(output))
		}
	})
}
