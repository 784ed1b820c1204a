package protocol

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// goFrame is the byte that package testing puts before each line of its own under
// -test.v=test2json. It writes the byte and the line at once, so whatever else the
// program prints, the line runs from the last such byte to the newline.
const goFrame = 0x16

// A goAction is what a line of a Go test binary's stdout says.
type goAction uint8

const (
	// goOutput is a line of the program's own.
	goOutput goAction = iota
	// goLog is a message of Log, Error, Fatal or Skip, which look alike.
	goLog
	// goLogMore is a further line of a message.
	goLogMore
	goRun
	goPause
	goContinue
	// goSwitch says whose messages follow.
	goSwitch
	goPass
	goFail
	goSkip
	// goFinish is the PASS or FAIL that follows the last test.
	goFinish
)

// A goEvent is one line of a Go test binary's stdout.
type goEvent struct {
	action goAction
	// test is the full name of the test or subtest that the line belongs to, or "".
	test string
	// message is set for goLog. For goLogMore and goOutput, only its text is.
	message goMessage
	// elapsed is set for goPass, goFail and goSkip.
	elapsed time.Duration
}

// A goMessage is "FILE:LINE: TEXT".
type goMessage struct {
	file string
	line int
	text string
}

func (m goMessage) String() string {
	return excerpt(strings.TrimSpace(m.file + ":" + strconv.Itoa(m.line) + ": " + m.text))
}

// A goEventReader turns lines into events, and judges nothing.
type goEventReader struct {
	// unframed is for the output of a plain -test.v, in which a line of the
	// program's can pass for one of the framework's.
	unframed bool
	current  string
}

var goMarkers = [...]struct {
	text   string
	action goAction
}{
	{"=== RUN ", goRun}, {"=== PAUSE ", goPause}, {"=== CONT ", goContinue}, {"=== NAME ", goSwitch},
	{"--- PASS: ", goPass}, {"--- FAIL: ", goFail}, {"--- SKIP: ", goSkip},
}

func (r *goEventReader) read(line []byte) goEvent {
	if event, ok := parseGoMarker(r.markedPart(line)); ok {
		r.current = event.test
		return event
	}
	if bytes.HasPrefix(line, []byte("        ")) {
		return goEvent{action: goLogMore, test: r.current, message: goMessage{text: excerpt(line)}}
	}
	if message, ok := parseGoMessage(line); ok {
		return goEvent{action: goLog, test: r.current, message: message}
	}
	return goEvent{test: r.current, message: goMessage{text: excerpt(line)}}
}

// markedPart returns the end of the line, from where the framework's text may begin.
func (r *goEventReader) markedPart(line []byte) []byte {
	if r.unframed {
		return line[max(0, bytes.LastIndex(line, []byte("=== ")), bytes.LastIndex(line, []byte("--- "))):]
	}
	if at := bytes.LastIndexByte(line, goFrame); at >= 0 {
		return bytes.TrimLeft(line[at+1:], " ")
	}
	return nil
}

func parseGoMarker(text []byte) (goEvent, bool) {
	if string(text) == "PASS" || string(text) == "FAIL" {
		return goEvent{action: goFinish}, true
	}
	for _, marker := range goMarkers {
		if rest, ok := bytes.CutPrefix(text, []byte(marker.text)); ok {
			// A name holds no space. The time that it took may follow.
			test, took, timed := bytes.Cut(bytes.TrimLeft(rest, " "), []byte(" "))
			event := goEvent{action: marker.action, test: shorten(test, maxLineTail)}
			if timed {
				event.elapsed, _ = time.ParseDuration(string(bytes.Trim(took, "()"))) // 0 if it is not known
			}
			return event, true
		}
	}
	return goEvent{}, false
}

// parseGoMessage finds "    FILE.go:LINE: TEXT", which is not at column 0 if the
// program's last line had no newline.
func parseGoMessage(line []byte) (goMessage, bool) {
	for at := 0; ; {
		found := bytes.Index(line[at:], []byte(".go:"))
		if found < 0 {
			return goMessage{}, false
		}
		start := at
		at += found + len(".go:")
		digits, rest := cutDigits(line[at:])
		number, err := strconv.Atoi(digits)
		indent := bytes.LastIndex(line[start:at], []byte("    "))
		if text, ok := bytes.CutPrefix(rest, []byte(":")); ok && err == nil && indent >= 0 {
			file := line[start+indent+len("    ") : at-len(":")]
			return goMessage{file: excerpt(file), line: number, text: excerpt(bytes.TrimSpace(text))}, true
		}
	}
}

// running reads framed lines alone. Without frames, Go tells of a subtest's end only
// at its parent's.
func (goTestKind) running(_ model.Case, stdout *lineReader) []string {
	var events goEventReader
	var open []string
	for stdout.next() {
		switch event := events.read(stdout.lineEnd()); event.action {
		case goRun, goContinue:
			if len(open) < maxOpenTests {
				open = append(open, event.test)
			}
		case goPause, goPass, goFail, goSkip:
			open = slices.DeleteFunc(open, func(test string) bool { return test == event.test })
		default:
		}
	}
	return slices.DeleteFunc(slices.Clone(open), func(test string) bool {
		return slices.ContainsFunc(open, func(other string) bool { return strings.HasPrefix(other, test+"/") })
	})
}
