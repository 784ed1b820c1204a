package stacks

import (
	"context"
	"debug/elf"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// ErrUnknownLayout means that a process's memory is not laid out as expected.
var ErrUnknownLayout = errors.New("its version or architecture is not one that atfrun can read")

// errLostGoroutine comes with the stacks of all the other goroutines.
var errLostGoroutine = errors.New("a goroutine was running outside Go code, where it could not be followed")

// maxGoroutines is how many are looked at, oldest first.
const maxGoroutines = 20000

// The runtime's g, in words. These have kept their places since before Go 1.20.
const (
	gStackLow  = 0
	gStackHigh = 1
	gThread    = 6
	gSP        = 7
	gPC        = 8
	gSelf      = 9
	gWords     = 24
)

// A gLayout has the places that have moved. The goroutine's number follows its status.
type gLayout struct{ link, syscallSP, status uint64 }

func gLayoutOf(version string) gLayout {
	is := func(releases ...string) bool {
		return slices.ContainsFunc(releases, func(release string) bool { return strings.HasPrefix(version, release) })
	}
	switch {
	case is("go1.20", "go1.21", "go1.22"):
		return gLayout{link: 12, syscallSP: 14, status: 18}
	case is("go1.23", "go1.24"):
		return gLayout{link: 12, syscallSP: 14, status: 19}
	}
	return gLayout{link: 11, syscallSP: 13, status: 18}
}

// The values of a goroutine's status, without the collector's bit.
const (
	statusMask      = 0xfff
	statusIdle      = 0
	statusRunning   = 2
	statusDead      = 6
	statusDeadExtra = 11
)

// Goroutines reads the stacks of a Go program from its memory. Unlike a signal that
// makes the runtime print them, this does the process no harm, and works wherever
// its stderr goes. When ctx ends, it returns what it has. It returns both stacks and an
// error if only a running goroutine could not be read.
func Goroutines(ctx context.Context, image Image, build *debug.BuildInfo) ([]model.Stack, error) {
	if machine := image.Executable.Machine; !image.hasKnownWords() || machine != elf.EM_X86_64 && machine != elf.EM_AARCH64 {
		return nil, ErrUnknownLayout
	}
	r := goReader{image: image, table: findGoTable(image), layout: gLayoutOf(build.GoVersion)}
	if r.table == nil {
		return nil, ErrUnknownLayout
	}
	list := r.findGoroutines()
	var (
		all [][]model.Frame
		err error
	)
	for ; len(list) > 0 && ctx.Err() == nil; list = tail(list, wordSize) {
		g := image.bytes(wordAt(list, 0), gWords*wordSize)
		frames := r.framesOf(g)
		if all = append(all, frames); len(frames) < 2 && r.statusOf(g) == statusRunning {
			err = errLostGoroutine
		}
	}
	// Every stack ends there, so one that was followed correctly shows it.
	if ctx.Err() == nil && !slices.ContainsFunc(all, func(f []model.Frame) bool { return len(f) > 1 && f[len(f)-1].Function == "runtime.goexit" }) {
		return nil, ErrUnknownLayout
	}
	return goStacks(all, build), err
}

type goReader struct {
	image  Image
	table  *goTable
	layout gLayout
}

// findGoroutines returns the content of runtime.allgs. A stripped program has no symbol
// for it, so it is recognised: a slice whose first item is goroutine 1, and whose last is another.
func (r goReader) findGoroutines() []byte {
	var list, length uint64
	start := wordAt(r.table.module, moduleBSS)
	for data := r.image.bytes(start, wordAt(r.table.module, moduleBSS+1)-start); len(data) > 0; data = tail(data, wordSize) {
		items, count, capacity := wordAt(data, 0), wordAt(data, 1), wordAt(data, 2)
		if count > length && count <= capacity && capacity <= 2*count+8 && capacity < 1<<32 &&
			r.numberOf(r.image.word(items)) == 1 && r.isGoroutine(r.image.word(items+(count-1)*wordSize)) {
			list, length = items, count
		}
	}
	return r.image.bytes(list, min(length, maxGoroutines)*wordSize)
}

func (r goReader) isGoroutine(address uint64) bool {
	// One that has never run does not point to itself yet.
	self := r.image.word(address + gSelf*wordSize)
	return address != 0 && (self == address || self == 0 && r.image.word(address+gStackHigh*wordSize) != 0)
}

func (r goReader) numberOf(address uint64) uint64 {
	if !r.isGoroutine(address) {
		return 0
	}
	return r.image.word(address + (r.layout.status+1)*wordSize)
}

func (r goReader) statusOf(g []byte) uint64 { return wordAt(g, r.layout.status) & statusMask }

func (r goReader) framesOf(g []byte) []model.Frame {
	status := r.statusOf(g)
	holds := func(sp uint64) bool { return wordAt(g, gStackLow) <= sp && sp < wordAt(g, gStackHigh) }
	if status == statusIdle || status == statusDead || status == statusDeadExtra {
		return nil
	}
	if sp := wordAt(g, r.layout.syscallSP); holds(sp) {
		return r.unwind(Registers{sp, wordAt(g, r.layout.syscallSP+1)}, 0, false)
	}
	if status == statusRunning {
		if i := slices.IndexFunc(r.image.Threads, func(t Registers) bool { return holds(t.SP) }); i >= 0 {
			return r.unwind(r.image.Threads[i], 0, true)
		}
		for _, thread := range r.image.Threads {
			if at, link := r.interruptedAt(thread); holds(at.SP) {
				return r.unwind(at, link, true)
			}
		}
	}
	// A system call saves its place here too, and does not clear it as it returns.
	if sp := wordAt(g, gSP); holds(sp) && wordAt(g, gPC) != wordAt(g, r.layout.syscallSP+1) {
		return r.unwind(Registers{sp, wordAt(g, gPC)}, wordAt(g, r.layout.link), false)
	}
	// It is reading the clock, on its thread's own stack. The thread's record has the
	// way back as two neighbouring words, at a place that differs by version.
	for thread := r.image.bytes(wordAt(g, gThread), 2048); len(thread) > 0; thread = tail(thread, wordSize) {
		if _, isCode := r.table.functionAt(wordAt(thread, 1)); isCode && holds(wordAt(thread, 0)) {
			return r.unwind(Registers{wordAt(thread, 0), wordAt(thread, 1)}, 0, false)
		}
	}
	if status == statusRunning && r.image.Executable.Machine == elf.EM_X86_64 {
		return r.framesUnderRaceDetector(wordAt(g, gStackLow), wordAt(g, gStackHigh))
	}
	return nil
}

// interruptedAt returns where a thread was when a signal took it to its handler, or zeros
// if it is in none. The kernel saves that in a ucontext, which is recognised by its record
// of the handler's stack: the thread is on that stack now.
func (r goReader) interruptedAt(thread Registers) (at Registers, link uint64) {
	const handlerStackSize = 32 << 10
	// The places in a ucontext, in words. The PC follows the SP, and on arm64 the link precedes it.
	const nextContext, stackLow, stackSize = 1, 2, 4
	savedSP := uint64(20)
	if r.image.Executable.Machine == elf.EM_AARCH64 {
		savedSP = 54
	}
	for data := r.image.bytes(thread.SP, handlerStackSize); len(data) > 0; data = tail(data, wordSize) {
		if wordAt(data, nextContext) == 0 && wordAt(data, stackSize) == handlerStackSize && thread.SP-wordAt(data, stackLow) < handlerStackSize {
			return Registers{wordAt(data, savedSP), wordAt(data, savedSP+1)}, wordAt(data, savedSP-1)
		}
	}
	return Registers{}, 0
}

// unwind follows a stack outwards. Unless it is exact, a PC is that of the instruction
// after a call, which may belong to the next line. link is arm64's link register.
func (r goReader) unwind(at Registers, link uint64, exact bool) (frames []model.Frame) {
	for len(frames) < MaxFrames {
		f, found := r.table.functionAt(at.PC)
		if !found {
			break
		}
		if exact || at.PC == f.entry {
			frames = append(frames, f.framesAt(at.PC)...)
		} else {
			frames = append(frames, f.framesAt(at.PC-1)...)
		}
		size, name := f.valueAt(funcSPDelta, at.PC), f.name()
		if size < 0 || name == "runtime.goexit" {
			break
		}
		// A signal handler fakes these calls, so their callers stand at an instruction of their own.
		exact = name == "runtime.asyncPreempt" || name == "runtime.sigpanic"
		if r.image.Executable.Machine == elf.EM_X86_64 {
			at = Registers{at.SP + uint64(size) + wordSize, r.image.word(at.SP + uint64(size))}
			continue
		}
		if size > 0 {
			link = r.image.word(at.SP)
		}
		at, link = Registers{at.SP + uint64(size), link}, 0
		if exact {
			at.SP, link = at.SP+2*wordSize, r.image.word(at.SP)
		}
	}
	return frames[:min(len(frames), MaxFrames)]
}
