package proclist

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

// Offsets in macOS's struct kinfo_proc. It has no session and no thread count.
const (
	xnuSize   = 648
	xnuStart  = 0
	xnuFlags  = 32
	xnuState  = 36
	xnuPID    = 40
	xnuName   = 243
	xnuUID    = 420
	xnuParent = 560
	xnuGroup  = 564
)

func decodeXNU(r record) (kinfo, error) {
	return kinfo{Process: Process{
		ID:     ID{PID: r.int32(xnuPID), Start: microseconds(r.uint64(xnuStart), r.uint32(xnuStart+8))},
		Parent: r.int32(xnuParent),
		Group:  r.int32(xnuGroup),
		UID:    int(r.uint32(xnuUID)),
		State:  bsdState(r[xnuState], r.uint32(xnuFlags)),
		Name:   r.text(xnuName, 17),
	}, tracer: tracerOf(r.int32(xnuParent), r.uint32(xnuFlags))}, nil
}

// xnuStateOf corrects a recorded state by the number of threads that are running, which is
// not known of another user's process. A sleeper is recorded as running. And a process is
// recorded as stopped as soon as that is asked for, while a thread may yet finish a fork.
func xnuStateOf(recorded State, threadsKnown bool, runningThreads int) State {
	switch {
	case recorded == Running && !threadsKnown:
		return Unknown
	case recorded == Running && runningThreads == 0:
		return Sleeping
	case recorded == Stopped && threadsKnown && runningThreads > 0:
		return Blocked
	}
	return recorded
}

var errProcArgs = errors.New("malformed KERN_PROCARGS2 record")

// decodeProcArgs decodes macOS's KERN_PROCARGS2: argc, the path given to exec
// padded to 8 bytes, the arguments, the environment, then the loader's strings.
func decodeProcArgs(data []byte) (args, env []string, err error) {
	if len(data) < 4 {
		return nil, nil, errProcArgs
	}
	argc, data := record(data).int32(0), data[4:]
	// Skipping every NUL instead would swallow an empty argv[0].
	pathEnd := bytes.IndexByte(data, 0)
	first := (pathEnd + 8) &^ 7
	if pathEnd < 0 || first > len(data) || len(bytes.Trim(data[pathEnd:first], "\x00")) > 0 {
		return nil, nil, errProcArgs
	}
	whole := data[first:]
	words := splitWords(whole[:bytes.LastIndexByte(whole, 0)+1])
	if argc < 0 || argc > len(words) {
		return nil, nil, errProcArgs
	}
	env = words[argc:]
	if end := slices.IndexFunc(env, endsEnviron); end >= 0 {
		env = env[:end]
	}
	return words[:argc:argc], env, nil
}

// endsEnviron recognises padding, or the first of the loader's strings, which
// follow the environment with no separator of their own.
func endsEnviron(word string) bool {
	switch name, _, _ := strings.Cut(word, "="); name {
	case "pfz", "stack_guard", "malloc_entropy", "ptr_munge", "main_stack", "executable_file":
		return true
	}
	return word == ""
}

// tracerOf relies on a process with the flag P_TRACED being its tracer's child.
func tracerOf(parent int, flags uint32) int {
	const traced = 0x800
	if flags&traced == 0 {
		return 0
	}
	return parent
}
