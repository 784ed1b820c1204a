package protocol

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
)

// This file reads two tables that the Go runtime needs for its stack traces, and
// that stripping therefore keeps: the names of all functions, and of all source files.
// Each is a run of strings that end in NUL, in every object format.

// maxSymbol is the longest name that is found.
const maxSymbol = 16 << 10

// A goBinary is what a program's file says about its tests.
type goBinary struct {
	// isTest says that it can run Go tests.
	isTest bool
	// functions holds the names, in the package under test and its external test
	// package, that a test could have. It is empty unless "go test" built the file.
	functions map[string]bool
}

// buildInfoStart comes before the import path of the main package, which for a test
// binary is that of the package under test and ".test".
const buildInfoStart = "\x30\x77\xaf\x0c\x92\x74\x08\x02\x41\xe1\xc1\x07\xe6\xd6\x18\xe6path\t"

func readGoBinary(file string) goBinary {
	f := openRegular(file)
	if f == nil {
		return goBinary{}
	}
	defer f.Close()
	binary := goBinary{functions: map[string]bool{}}
	run := newSearchString("\x00testing.(*M).|Run\x00")
	packages, symbols := map[string]bool{}, map[string]bool{}
	for chunk := range overlappingChunks(f, maxSymbol) {
		binary.isTest = binary.isTest || bytes.Contains(chunk, run.text)
		for rest, found := chunk, true; found; {
			_, rest, found = bytes.Cut(rest, []byte(buildInfoStart))
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			if path, ok := bytes.CutSuffix(line, []byte(".test")); ok {
				packages[symbolPrefix(path)], packages[symbolPrefix(path)+"_test"] = true, true
			}
		}
		for _, prefix := range goTestPrefixes {
			for symbol := range stringsWith(chunk, "."+prefix) {
				symbols[symbol] = true
			}
		}
	}
	for symbol := range symbols {
		if dot := strings.LastIndexByte(symbol, '.'); packages[symbol[:dot]] && isGoTestName(symbol[dot+1:]) {
			binary.functions[symbol[dot+1:]] = true
		}
	}
	return binary
}

// symbolPrefix escapes an import path as the linker does.
func symbolPrefix(path []byte) string {
	var prefix strings.Builder
	lastSlash := bytes.LastIndexByte(path, '/')
	for i, c := range path {
		if c <= ' ' || c >= 0x7f || c == '%' || c == '"' || c == '.' && i > lastSlash {
			fmt.Fprintf(&prefix, "%%%02x", c)
		} else {
			prefix.WriteByte(c)
		}
	}
	return prefix.String()
}

// goSourcePaths returns the files that a Go program was built from.
func goSourcePaths(file string) map[string]bool {
	f := openRegular(file)
	if f == nil {
		return nil
	}
	defer f.Close()
	paths := map[string]bool{}
	for chunk := range overlappingChunks(f, maxSymbol) {
		for path := range stringsWith(chunk, ".go\x00") {
			if strings.Contains(path, "/") {
				paths[path] = true
			}
		}
	}
	return paths
}

// stringsWith yields each string that has a NUL on both sides and holds text.
func stringsWith(data []byte, text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			at := bytes.Index(data, []byte(text))
			if at < 0 {
				return
			}
			start, length := bytes.LastIndexByte(data[:at], 0), bytes.IndexByte(data[at:], 0)
			if length < 0 || start >= 0 && !yield(string(data[start+1:at+length])) {
				return
			}
			data = data[at+length:]
		}
	}
}
