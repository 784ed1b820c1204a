// Package journal reads and writes the two files of a stored run.
//
// The journal holds one JSON object per line: a header, then the events. The output
// file holds the captured streams and attached files back to back, and a finished case's
// line gives their offsets. Both files are only appended to, and output is written first.
// So whenever the writer dies, every complete line refers to output that exists.
package journal

import (
	"errors"
	"fmt"
	"math"

	"github.com/atfrun/atfrun/atf/model"
)

// The files of a stored run.
const (
	EventsFile = "journal.jsonl"
	OutputFile = "output.bin"
)

// Version rises only when an older reader would misread a run. New events, fields and kinds
// of program do not raise it: readers skip the first two and report the last by name.
const Version = 1

const (
	formatName = "atfrun-journal"
	// Header is the first line of a journal.
	Header = `{"format":"` + formatName + `","version":1}` + "\n"

	// maxPiece bounds the head, and the tail, of one stream.
	maxPiece = 32 << 20
)

// A span locates a [model.Output] in the output file: Head bytes at Offset,
// then Tail bytes.
type span struct {
	Offset  int64 `json:"offset"`
	Head    int64 `json:"head"`
	Omitted int64 `json:"omitted,omitempty"`
	Tail    int64 `json:"tail,omitempty"`
}

var errMisplaced = errors.New("its output cannot lie where it says")

func (s span) kept() int32 { return int32(s.Head + s.Tail) }

func (s span) valid() bool {
	return min(s.Offset, s.Head, s.Omitted, s.Tail) >= 0 &&
		max(s.Head, s.Tail) <= maxPiece && max(s.Offset, s.Omitted) <= math.MaxInt64/2
}

// storedResult is the line of a [model.CaseFinished].
type storedResult struct {
	*model.Result
	Stdout span `json:"stdout,omitzero"`
	Stderr span `json:"stderr,omitzero"`
	// Attachments hides the Result's field of that name.
	Attachments []storedAttachment `json:"attachments,omitempty"`
}

// anyInterfaceResult is a storedResult whose kind of program may have any name.
// Its Interface hides that of the [model.Result].
type anyInterfaceResult struct {
	storedResult
	Interface string `json:"interface"`
}

// eventKey starts each line that a Writer writes, so that the reader learns the
// kind of event without parsing the line twice.
const eventKey = `{"event":"`

func eventName(event model.Event) string {
	switch event.(type) {
	case *model.RunStarted:
		return "run_started"
	case *model.RunPlanned:
		return "run_planned"
	case *model.CaseStarted:
		return "case_started"
	case *model.CaseSlow:
		return "case_slow"
	case *model.CaseFinished:
		return "case_finished"
	case *model.FixtureStarted:
		return "fixture_started"
	case *model.FixtureFinished:
		return "fixture_finished"
	case *model.Warning:
		return "warning"
	case *model.RunFinished:
		return "run_finished"
	}
	panic(fmt.Sprintf("journal: no name for the event %T", event))
}

// newEvent returns nil for an event of a later version of atfrun.
func newEvent(name string) model.Event {
	switch name {
	case "run_started":
		return new(model.RunStarted)
	case "run_planned":
		return new(model.RunPlanned)
	case "case_started":
		return new(model.CaseStarted)
	case "case_slow":
		return new(model.CaseSlow)
	case "case_finished":
		return new(model.CaseFinished)
	case "fixture_started":
		return new(model.FixtureStarted)
	case "fixture_finished":
		return new(model.FixtureFinished)
	case "warning":
		return new(model.Warning)
	case "run_finished":
		return new(model.RunFinished)
	}
	return nil
}
