package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// decode parses a line. The record's Event is nil if it is of an unknown kind.
func decode(line []byte) (Record, error) {
	// The JSON decoder would expand each invalid byte to three, past the size limit.
	if !utf8.Valid(line) {
		return Record{}, errors.New("not UTF-8")
	}
	name, err := kindOf(line)
	if err != nil {
		return Record{}, err
	}
	record := Record{Event: newEvent(name)}
	if err := limitOf(record.Event).check(line); err != nil {
		return Record{}, err
	}
	switch event := record.Event.(type) {
	case nil:
		if !json.Valid(line) {
			err = errors.New("not JSON")
		}
	case *model.CaseFinished:
		err = record.decodeResult(line, &event.Result)
	default:
		err = json.Unmarshal(line, event)
	}
	// Go reads an offset of 24 hours, but refuses to write it again.
	if _, offset := timeOf(record.Event).Zone(); err == nil && max(offset, -offset) >= 24*60*60 {
		err = errors.New("its time is in no time zone")
	}
	return record, err
}

// noInterface is a value that no kind of program has.
const noInterface model.Interface = math.MaxUint8

// decodeResult parses a result's line into r, and notes where its output is.
// It accepts an unknown kind of program, because the verdict means the same for
// every kind. An unknown verdict is an error, which makes the run incomplete.
func (record *Record) decodeResult(line []byte, r *model.Result) error {
	// A line with no interface has the zero value, as for any other field.
	stored := anyInterfaceResult{storedResult{Result: r}, r.Interface.String()}
	if err := json.Unmarshal(line, &stored); err != nil {
		return err
	}
	if err := r.Interface.UnmarshalText([]byte(stored.Interface)); err != nil {
		if stored.Interface == "" {
			return err
		}
		r.Interface, r.UnknownInterface = noInterface, stored.Interface
	}
	r.Duration, r.Occupied = max(r.Duration, 0), max(r.Occupied, 0)
	record.stdout, record.stderr, record.attachments = stored.Stdout, stored.Stderr, stored.Attachments
	return nil
}

func timeOf(event model.Event) time.Time {
	switch event := event.(type) {
	case *model.RunStarted:
		return event.Time
	case *model.CaseStarted:
		return event.Start
	case *model.CaseSlow:
		return event.Start
	case *model.CaseFinished:
		return event.Start
	case *model.FixtureStarted:
		return event.Start
	case *model.FixtureFinished:
		return event.Start
	case *model.RunFinished:
		return event.Time
	}
	return time.Time{}
}

func kindOf(line []byte) (string, error) {
	if rest, ok := bytes.CutPrefix(line, []byte(eventKey)); ok {
		if name, _, ok := bytes.Cut(rest, []byte(`"`)); ok && !bytes.Contains(name, []byte(`\`)) {
			return string(name), nil
		}
	}
	var kind struct {
		Event string `json:"event"`
	}
	if err := json.Unmarshal(line, &kind); err != nil {
		return "", err
	}
	if kind.Event == "" {
		return "", errors.New("names no event")
	}
	return kind.Event, nil
}

// shortenError shortens an error, which may quote the whole of a huge value.
func shortenError(err error) error {
	if bad, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("parsing time %.40q: want the form of RFC 3339", bad.Value)
	}
	return errors.New(strings.Clone(text.Clip(err.Error(), 300)))
}
