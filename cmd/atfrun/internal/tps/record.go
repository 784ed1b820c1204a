// Package tps reads application/X-atf-tps, the stream that atf-run writes, from a
// pipe, a file or the log of a console.
//
// Whatever the input, the records that come out are properly nested, and a result
// that was lost comes out as a failure. So a consumer needs no error handling of its
// own to write a well-formed report, and cannot take a damaged run for a good one.
package tps

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// A Kind is a kind of record.
type Kind uint8

// The kinds of record. Stdout and Stderr come only within a case, a case only
// within a program, and Info only outside one.
const (
	Info Kind = iota
	Count
	ProgramStart
	CaseStart
	Stdout
	Stderr
	CaseEnd
	ProgramEnd
)

// A Record is one line of the stream.
type Record struct {
	Kind Kind
	// Time is when a program or case started or ended. Version 2 has no times.
	Time time.Time
	// Duration is set at the end of a program or case.
	Duration time.Duration
	// Name is that of a program or case, or the key of an Info.
	Name string
	// Count is the number of programs, or of a program's cases.
	Count int
	// Text is a line of output, or the value of an Info.
	Text string
	// Continues says that the next record has more of the same long line.
	Continues bool
	// Outcome is that of a case. For a program only its Reason is set, and only if the
	// program is bogus.
	model.Outcome
	// IsSynthetic marks a start or an end that the stream lacks.
	IsSynthetic bool
}

// State returns the stream's name for the outcome of a case.
func (r *Record) State() string {
	switch r.Verdict {
	case model.ExpectedFailure:
		return r.Expectation.String()
	case model.Broken:
		return model.Failed.String()
	}
	return r.Verdict.String()
}

// keywords begin the records, in the order of their kinds.
var keywords = [...]string{"info:", "tps-count:", "tp-start:", "tc-start:", "tc-so:", "tc-se:", "tc-end:", "tp-end:"}

// kindOf returns the kind of record that a line claims to be, and the rest of the line.
func kindOf(line string) (kind Kind, rest string, ok bool) {
	for i, keyword := range keywords {
		if rest, ok := strings.CutPrefix(line, keyword); ok {
			return Kind(i), rest, true
		}
	}
	return 0, "", false
}

func (k Kind) isOutput() bool { return k == Stdout || k == Stderr }

// parse reads what follows the keyword of a record that is not output.
func parse(kind Kind, rest string, hasTimes bool) (r Record, ok bool) {
	r.Kind = kind
	field := func() (text string) {
		text, rest, _ = strings.Cut(rest, ",")
		return strings.Trim(text, " \t")
	}
	remainder := func() string { return strings.Trim(rest, " \t") }
	if kind == Count {
		r.Count, ok = parseCount(remainder())
		return r, ok
	}
	if hasTimes && kind != Info {
		if r.Time, ok = parseTime(field()); !ok {
			return r, false
		}
	}
	if r.Name = field(); r.Name == "" {
		return r, false
	}
	switch kind {
	case Info:
		r.Text = remainder()
	case ProgramStart:
		r.Count, ok = parseCount(remainder())
		return r, ok
	case CaseStart:
		return r, rest == ""
	case CaseEnd:
		state := field()
		r.Reason = remainder()
		return r, r.setState(state) && (r.Reason == "") == (r.Verdict == model.Passed)
	default:
		r.Reason = remainder()
	}
	return r, true
}

func (r *Record) setState(state string) bool {
	if strings.HasPrefix(state, "expected_") {
		r.Verdict = model.ExpectedFailure
		return r.Expectation.UnmarshalText([]byte(state)) == nil
	}
	return r.Verdict.UnmarshalText([]byte(state)) == nil && r.Verdict != model.Broken
}

func parseCount(text string) (int, bool) {
	count, err := strconv.ParseUint(text, 10, 31)
	return int(count), err == nil
}

// parseTime reads seconds and microseconds. atf-run does not pad the latter, so ".5" is 5 µs.
func parseTime(text string) (time.Time, bool) {
	whole, fraction, _ := strings.Cut(text, ".")
	seconds, errWhole := strconv.ParseUint(whole, 10, 36) // a later year would not fit in a stored run
	micros, errFraction := strconv.ParseUint(fraction, 10, 20)
	return time.Unix(int64(seconds), int64(micros)*1000).UTC(), errWhole == nil && errFraction == nil
}

// kernelStamp begins each line that the kernels of NetBSD and Linux print.
func kernelStamp() *regexp.Regexp { return regexp.MustCompile(`\[ *\d+\.\d{6,9}\] `) }
