package stacks

import (
	"math"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// Bash's records, in bytes. It publishes them, and the symbols below, for loadable builtins.
const (
	contextTable  = 32
	tableBuckets  = 0
	tableSize     = 8
	bucketNext    = 0
	bucketKey     = 8
	bucketData    = 16
	variableValue = 8
	elementIndex  = 0
	elementValue  = 8
	elementNext   = 16
)

// Bash reads from a bash's memory the command that it is running, and the arrays that
// hold its call stack.
//
// A trap could print those, but bash runs one only once the command is over, and
// `rm -r "$(hung)/"` would then have gone on to run rm.
func Bash(image Image) (model.Stack, error) {
	symbols, err := image.Executable.DynamicSymbols()
	if err != nil || !image.hasKnownWords() {
		return model.Stack{}, ErrUnknownLayout
	}
	addresses := map[string]uint64{}
	for _, symbol := range symbols {
		addresses[symbol.Name] = image.loaded(symbol.Value)
	}
	arrays := bashArrays(image, image.word(addresses["global_variables"]), "FUNCNAME", "BASH_SOURCE", "BASH_LINENO")
	functions, files, callLines := arrays["FUNCNAME"], arrays["BASH_SOURCE"], arrays["BASH_LINENO"]
	// Bash puts line_number back before it waits for a command, but not this.
	line := int(int32(uint32At(image.bytes(addresses["line_number_for_err_trap"], 4), 0)))
	if len(arrays) < 3 || len(files) != len(functions) || len(callLines) != len(functions) {
		return model.Stack{}, ErrUnknownLayout
	}

	stack := model.Stack{Kind: model.ShellStack, Count: 1, In: image.string(image.word(addresses["the_printed_command_except_trap"]))}
	for i, function := range functions {
		// Of atf-sh's library, only the function that the user called is worth naming.
		isLibraryMain := function == "main" && i > 0 && functions[i-1] == "__atf_main"
		if !isAtfLibrary(function) && !isLibraryMain {
			stack.Frames = append(stack.Frames, model.Frame{Function: function, File: files[i], Line: max(line, 0), Own: true})
		} else if len(stack.Frames) == 0 {
			stack.In = function
		}
		line, _ = strconv.Atoi(callLines[i])
	}
	// These stand for the top level of a file.
	for i, frame := range stack.Frames {
		if frame.Function == "source" || frame.Function == "main" && i == len(functions)-1 {
			stack.Frames[i].Function = ""
		}
	}
	return stack, nil
}

// isAtfLibrary recognises those functions of an atf-sh that a shell can be stuck in.
func isAtfLibrary(function string) bool {
	return strings.HasPrefix(strings.TrimLeft(function, "_"), "atf_") && function != "atf_init_test_cases"
}

// bashArrays returns the items of the named variables of a context.
func bashArrays(image Image, context uint64, names ...string) map[string][]string {
	const maxBuckets, maxChain = 1 << 16, 100
	table := image.word(context + contextTable)
	buckets := image.bytes(image.word(table+tableBuckets), min(uint32At(image.bytes(table+tableSize, 4), 0), maxBuckets)*wordSize)
	arrays := map[string][]string{}
	for ; len(buckets) > 0; buckets = tail(buckets, wordSize) {
		for bucket, n := wordAt(buckets, 0), 0; bucket != 0 && n < maxChain; bucket, n = image.word(bucket+bucketNext), n+1 {
			key := stringAt(image.bytes(image.word(bucket+bucketKey), 16), 0)
			for _, name := range names {
				if key == name {
					arrays[name] = bashItems(image, image.word(image.word(bucket+bucketData)+variableValue))
				}
			}
		}
	}
	return arrays
}

// bashItems reads an array, which is a ring with one element at index -1. The place of
// the pointer to that one differs by version.
func bashItems(image Image, array uint64) (items []string) {
	const arrayWords = 5
	for field := range uint64(arrayWords) {
		head := image.word(array + field*wordSize)
		if image.word(head+elementIndex) != math.MaxUint64 {
			continue
		}
		for at := image.word(head + elementNext); at != head && at != 0 && len(items) < MaxFrames; at = image.word(at + elementNext) {
			items = append(items, image.string(image.word(at+elementValue)))
		}
		break
	}
	return items
}
