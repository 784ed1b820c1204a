package stacks

import (
	"path"

	"github.com/atfrun/atfrun/atf/model"
)

// maxSearchedStack is the largest stack that is searched for its innermost call.
const maxSearchedStack = 1 << 20

// framesUnderRaceDetector finds the calls of a goroutine that is in the race detector's
// C code, where a busy one spends most of its time. It is for amd64.
//
// That code runs on the thread's own stack, and keeps the goroutine's stack pointer in a
// register, which Linux shows only to a tracer. So the stack is searched for a call of the
// detector. Calls that have returned leave such traces too. Where more than one could be
// the present call, only the outer frames that they share are returned.
func (r goReader) framesUnderRaceDetector(low, high uint64) []model.Frame {
	if high-low > maxSearchedStack {
		return nil
	}
	slots := r.returnSlots(low, high)
	var calls, exits []uint64
	for address, slot := range slots {
		switch {
		case slot.callee == nil:
		// Every function that has returned made this call last, so it is most likely a trace.
		case slot.callee.name() == "runtime.racefuncexit":
			exits = append(exits, address)
		case slot.callee.isRaceEntry():
			calls = append(calls, address)
		}
	}
	if calls == nil {
		calls = exits
	}
	if calls == nil {
		return nil
	}
	shared := slots.innermostShared(calls)
	return r.unwind(Registers{shared + wordSize, r.image.word(shared)}, 0, false)
}

// A returnSlot is a word of a stack that holds a return address.
type returnSlot struct {
	// callee is the function that was called, or nil for a call through a pointer.
	callee *goFunction
	// outer is the address of the next slot outwards, which is higher.
	outer uint64
}

// returnSlots are kept by address. From each, the outer ones lead to the same end.
type returnSlots map[uint64]returnSlot

// innermostShared returns the address at which the ways outwards from some slots meet.
func (s returnSlots) innermostShared(addresses []uint64) uint64 {
	shared := addresses[0]
	for _, address := range addresses {
		for address != shared {
			address, shared = s[min(address, shared)].outer, max(address, shared)
		}
	}
	return shared
}

// returnSlots finds the words of a stack from which it can be unwound to its outer end.
func (r goReader) returnSlots(low, high uint64) returnSlots {
	stack, slots := r.image.bytes(low, high-low), returnSlots{}
	for i := uint64(len(stack) / wordSize); i > 0; i-- {
		address, pc := low+(i-1)*wordSize, wordAt(stack, i-1)
		f, isCode := r.table.functionAt(pc)
		if !isCode || pc == f.entry {
			continue
		}
		outer := address + uint64(f.valueAt(funcSPDelta, pc)) + wordSize
		caller, hasCaller := slots[outer]
		// A goexit further in is left from another stack that had this memory.
		isEnd := len(slots) == 0 && f.name() == "runtime.goexit"
		if isEnd || hasCaller && (caller.callee == nil || caller.callee.name() == f.name()) {
			slots[address] = returnSlot{r.calledBefore(pc), outer}
		}
	}
	return slots
}

// calledBefore returns the function that the instruction before pc calls by name, or nil.
func (r goReader) calledBefore(pc uint64) *goFunction {
	const callOpcode, callSize = 0xe8, 5
	code := r.image.bytes(pc-callSize, callSize)
	target := pc + uint64(int32(uint32At(code, 1)))
	if f, found := r.table.functionAt(target); found && f.entry == target && len(code) == callSize && code[0] == callOpcode {
		return &f
	}
	return nil
}

// isRaceEntry reports whether f is one of the routines by which Go enters the race detector.
func (f goFunction) isRaceEntry() bool { return path.Base(f.frame("", f.entry).File) == "race_amd64.s" }
