package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/atfrun/atfrun/atf/model"
)

// A Writer appends to a stored run, and holds its lock until it is closed.
//
// Each event is written to the kernel at once, so it survives a SIGKILL. Nothing
// is synced: that would cost more than running a case does, and a run that loses
// its end to a power cut reads as incomplete.
type Writer struct {
	events, output *os.File
	outputSize     int64
	encoder        Encoder
	// err is the first failure. It may have torn a line, and a line appended
	// to a torn one would be lost as well, so nothing more is written.
	err error
}

// Create starts a run in dir. It fails with [fs.ErrExist] if there is one.
func Create(dir string) (*Writer, error) {
	events, err := createFile(dir, EventsFile)
	if err != nil {
		return nil, err
	}
	lock(events)
	w := &Writer{events: events}
	if w.output, err = createFile(dir, OutputFile); err == nil {
		if _, err = events.WriteString(Header); err == nil {
			return w, nil
		}
		discard(w.output)
	}
	discard(events)
	return nil, err
}

func createFile(dir, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func discard(file *os.File) {
	file.Close()
	os.Remove(file.Name())
}

// Append stores an event.
func (w *Writer) Append(event model.Event) error {
	if w.err == nil {
		w.err = w.append(event)
	}
	return w.err
}

func (w *Writer) append(event model.Event) error {
	var line []byte
	var err error
	if finished, ok := event.(*model.CaseFinished); ok {
		line, err = w.resultLine(finished)
	} else {
		line, err = w.line(event, event)
	}
	if fixture, ok := event.(*model.FixtureFinished); ok && errors.Is(err, errTooLarge) {
		line, err = w.line(event, abridgeFixture(*fixture))
	}
	if err == nil {
		_, err = w.events.Write(line)
	}
	return err
}

// line encodes an event, unless the reader would refuse it.
func (w *Writer) line(event model.Event, body any) ([]byte, error) {
	line, err := w.encoder.Event(event, body)
	if err != nil {
		return nil, err
	}
	err = limitOf(event).check(line)
	if plan, ok := event.(*model.RunPlanned); ok && err != nil {
		return nil, fmt.Errorf("its plan of %d cases is %w; divide the run with --shard", len(plan.Cases), err)
	} else if err != nil {
		return nil, fmt.Errorf("its %s event is %w", eventName(event), err)
	}
	return line, nil
}

// resultLine stores a result's output, and returns the line that locates it.
func (w *Writer) resultLine(finished *model.CaseFinished) (line []byte, err error) {
	stored := storedResult{Result: &finished.Result}
	if stored.Stdout, err = w.writeOutput(finished.Stdout); err != nil {
		return nil, err
	}
	if stored.Stderr, err = w.writeOutput(finished.Stderr); err != nil {
		return nil, err
	}
	if stored.Attachments, err = w.writeAttachments(finished.Attachments); err != nil {
		return nil, err
	}
	encode := func() ([]byte, error) {
		if stored.UnknownInterface != "" {
			return w.line(finished, anyInterfaceResult{stored, stored.UnknownInterface})
		}
		return w.line(finished, &stored)
	}
	// An error would stop the run, so an oversized result is shortened instead.
	if line, err = encode(); errors.Is(err, errTooLarge) {
		stored.Result = abridge(finished.Result)
		return encode()
	}
	return line, err
}

func (w *Writer) writeOutput(output model.Output) (span, error) {
	if output.Size() == 0 {
		return span{}, nil
	}
	head := output.Head[:min(len(output.Head), maxPiece)]
	tail := output.Tail[max(0, len(output.Tail)-maxPiece):]
	where := span{Offset: w.outputSize, Head: int64(len(head)), Tail: int64(len(tail))}
	where.Omitted = output.Size() - where.Head - where.Tail
	if !where.valid() {
		return span{}, errMisplaced
	}
	for _, piece := range [...][]byte{head, tail} {
		if len(piece) == 0 {
			continue
		}
		if _, err := w.output.Write(piece); err != nil {
			return span{}, err
		}
		w.outputSize += int64(len(piece))
	}
	return where, nil
}

// Close releases the run. It does not repeat an error that Append returned.
func (w *Writer) Close() error {
	if w.events == nil {
		return nil
	}
	err := errors.Join(w.output.Close(), w.events.Close())
	w.events, w.output, w.err = nil, nil, os.ErrClosed
	return err
}
