package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// A Reader reads a stored run as it was when it was opened. It validates all that
// it reads, because a run may have come from anywhere.
type Reader struct {
	// InProgress says that the run was still being written.
	InProgress bool

	events     *os.File
	start, end int64    // of the events, after the header
	output     *os.File // nil if it was not copied along with the journal
	outputSize int64
}

// A Record is one line of a journal.
type Record struct {
	// Event lacks its captured output and attachments until [Reader.Fill] is called.
	Event model.Event
	At    Position
	Line  int

	stdout, stderr span
	attachments    []storedAttachment
}

// spans returns all that the record has in the output file, in order.
func (record *Record) spans() []span {
	spans := []span{record.stdout, record.stderr}
	for _, a := range record.attachments {
		spans = append(spans, a.Content)
	}
	return spans
}

// A Position locates a record in its journal.
type Position struct {
	offset, size int64
	// Kept is how many bytes of a result's stdout and stderr are stored.
	Kept [2]int32
	// Attached is the same for each of its files.
	Attached []int32
}

// A DamageError reports a line that could not be used. Other lines are unaffected.
type DamageError struct {
	Line int
	// Torn says that it is the last line, and was not written to its end.
	Torn  bool
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("line %d of %s is damaged: %v", e.Line, EventsFile, e.Cause)
}

// Open opens the run in dir.
func Open(dir string) (*Reader, error) {
	events, _, err := openRegular(filepath.Join(dir, EventsFile))
	if err != nil {
		return nil, err
	}
	// The order matters: test the lock, then take the journal's size, then the output's.
	// Otherwise a run that finishes meanwhile could look as if it had been killed.
	r := &Reader{events: events, InProgress: locked(events)}
	if r.end, err = events.Seek(0, io.SeekEnd); err == nil {
		err = r.readHeader()
	}
	if err == nil {
		r.output, r.outputSize, err = openRegular(filepath.Join(dir, OutputFile))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.Close()
		return nil, err
	}
	return r, nil
}

// openRegular refuses a link, which could copy any of the user's files into a
// report, and a FIFO or device, which could block the reader for ever.
func openRegular(path string) (file *os.File, size int64, err error) {
	named, err := os.Lstat(path)
	if err != nil {
		return nil, 0, err
	}
	if !named.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s: not a regular file; a stored run holds no links or special files", path)
	}
	if file, err = os.OpenFile(path, os.O_RDONLY|safeOpenFlags, 0); err != nil {
		return nil, 0, err
	}
	return file, named.Size(), nil
}

func (r *Reader) readHeader() error {
	start := make([]byte, min(r.end, 4096))
	if _, err := r.events.ReadAt(start, 0); err != nil {
		return err
	}
	line, _, whole := bytes.Cut(start, []byte("\n"))
	if !whole && strings.HasPrefix(Header, string(line)) {
		r.start = r.end // the writer died before its first event
		return nil
	}
	var header struct {
		Format  string `json:"format"`
		Version int64  `json:"version"`
	}
	// Only UTF-8's byte order mark is allowed. Records are read again by their offsets
	// in the file, so a UTF-16 journal cannot be converted while it is being read.
	err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &header)
	if err != nil || header.Format != formatName || header.Version < 1 {
		return fmt.Errorf("%s: not an atfrun journal: its first line should be %s", r.events.Name(), strings.TrimSpace(Header))
	}
	if header.Version > Version {
		return fmt.Errorf("%s: stored in format version %d, and this atfrun reads up to version %d; use a newer atfrun",
			r.events.Name(), header.Version, Version)
	}
	r.start = min(int64(len(line))+1, r.end)
	return nil
}

// Records yields the events that this version knows, in order. It goes on
// after a [*DamageError], and ends with any other error.
func (r *Reader) Records() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := bufio.NewReaderSize(io.NewSectionReader(r.events, r.start, r.end-r.start), 64<<10)
		var outputEnd int64
		for offset, number := r.start, 2; offset < r.end; number++ {
			line, size, err := r.readLine(lines, offset)
			if err != nil {
				if errors.Is(err, io.EOF) {
					err = &DamageError{Line: number, Torn: true, Cause: io.ErrUnexpectedEOF}
				}
				yield(Record{}, err)
				return
			}
			record, err := parse(line, size, &outputEnd)
			record.Line = number
			record.At = Position{offset: offset, size: size, Kept: [...]int32{record.stdout.kept(), record.stderr.kept()}}
			for _, a := range record.attachments {
				record.At.Attached = append(record.At.Attached, a.Content.kept())
			}
			offset += size
			if err != nil {
				if !yield(Record{}, &DamageError{Line: number, Cause: err}) {
					return
				}
			} else if record.Event != nil && !yield(record, nil) {
				return
			}
		}
	}
}

// readLine returns the next line, which is at offset, and its size. It measures a
// long line before it allocates memory for it, and returns nil for one over maxLine.
func (r *Reader) readLine(lines *bufio.Reader, offset int64) (line []byte, size int64, err error) {
	line, err = lines.ReadSlice('\n')
	for size = int64(len(line)); errors.Is(err, bufio.ErrBufferFull); size += int64(len(line)) {
		line, err = lines.ReadSlice('\n')
	}
	switch {
	case err != nil || size > maxLine:
		return nil, size, err
	case size > int64(len(line)):
		line = make([]byte, size)
		_, err = r.events.ReadAt(line, offset)
	}
	return line, size, err
}

// parse decodes and checks a line. outputEnd is where the output of earlier lines
// ends. A line's output must not start before that: if lines could share output, a
// small run could make a report of any size.
func parse(line []byte, size int64, outputEnd *int64) (Record, error) {
	if size > maxLine {
		return Record{}, errLongerThan(maxLine)
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return Record{}, nil
	}
	record, err := decode(line)
	if err != nil {
		return Record{}, shortenError(err)
	}
	for _, s := range record.spans() {
		if s == (span{}) {
			continue
		}
		if !s.valid() || s.Offset < *outputEnd {
			return Record{}, errMisplaced
		}
		*outputEnd = s.Offset + s.Head + s.Tail
	}
	return record, checkAttachments(record.attachments)
}

// Result reads a finished case again, with its output.
func (r *Reader) Result(at Position) (*model.Result, error) {
	line := make([]byte, at.size)
	if _, err := r.events.ReadAt(line, at.offset); err != nil {
		return nil, fmt.Errorf("%s: %w", r.events.Name(), err)
	}
	record, err := parse(line, at.size, new(int64))
	finished, ok := record.Event.(*model.CaseFinished)
	if err != nil || !ok {
		return nil, fmt.Errorf("%s: changed while it was being read", r.events.Name())
	}
	return &finished.Result, r.Fill(record)
}

// Fill reads a finished case's output into its event. Bytes that are missing from
// the output file count as omitted.
func (r *Reader) Fill(record Record) (err error) {
	finished, ok := record.Event.(*model.CaseFinished)
	if !ok {
		return nil
	}
	if finished.Stdout, err = r.readOutput(record.stdout); err != nil {
		return err
	}
	finished.Attachments = nil
	for _, a := range record.attachments {
		content, err := r.readOutput(a.Content)
		if err != nil {
			return err
		}
		finished.Attachments = append(finished.Attachments, model.Attachment{Name: a.Name, Content: content})
	}
	finished.Stderr, err = r.readOutput(record.stderr)
	return err
}

// LostOutput reports whether the output file lacks some of the record's output.
func (r *Reader) LostOutput(record Record) bool {
	return slices.ContainsFunc(record.spans(), r.lost)
}

func (r *Reader) lost(s span) bool { return s.Offset+s.Head+s.Tail > r.outputSize }

func (r *Reader) readOutput(s span) (model.Output, error) {
	if s.Head+s.Tail == 0 || r.lost(s) {
		return model.Output{Omitted: s.Head + s.Omitted + s.Tail}, nil
	}
	kept := make([]byte, s.Head+s.Tail)
	if _, err := r.output.ReadAt(kept, s.Offset); err != nil {
		return model.Output{}, fmt.Errorf("%s: %w", r.output.Name(), err)
	}
	return model.Output{Head: kept[:s.Head:s.Head], Omitted: s.Omitted, Tail: kept[s.Head:]}, nil
}

// Close releases the run's files.
func (r *Reader) Close() error {
	if r.output != nil {
		r.output.Close()
	}
	return r.events.Close()
}

// InProgress reports whether a writer holds the run in dir.
func InProgress(dir string) bool {
	events, _, err := openRegular(filepath.Join(dir, EventsFile))
	if err != nil {
		return false
	}
	defer events.Close()
	return locked(events)
}
