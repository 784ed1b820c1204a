package tps

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const (
	headerStart = `Content-Type: application/X-atf-tps; version=`
	// maxPreamble is how much of a log may come before the stream.
	maxPreamble = 64 << 20
	// maxInterrupted is how far into a record a kernel's message may begin for the record to be joined again.
	maxInterrupted = 1 << 10
	// consolePrefix marks a line that was not a record, among the stderr of the case that was running.
	consolePrefix = "[console] "
)

// ErrNoStream is the problem of an input that has no header.
var ErrNoStream = errors.New("no tps stream was found, or it is cut off within its header")

// A Diagnosis says what was wrong with a stream.
type Diagnosis struct {
	// HasHeader says that there was a stream, of a version that can be read.
	HasHeader bool
	// Problems say why the results are not all there. There are none for a whole stream.
	Problems []error
	// LastLines are the lines between the first place where a stream is cut off and the
	// start or end before that. IsInCase says that a case was running there.
	LastLines []string
	IsInCase  bool
}

// String returns the problems in one line.
func (d Diagnosis) String() string {
	texts := make([]string, len(d.Problems))
	for i, problem := range d.Problems {
		texts[i] = problem.Error()
	}
	return strings.Join(texts, "; ")
}

// Read passes the records of a stream of version 2 or 3 to emit, each as soon as it has been
// read, in bounded memory. An error from in counts as the place where the stream is cut off.
// Several streams in a row, as from before and after a reboot, are read as one run.
//
// Lines that are not records are taken for the noise of a console. Within a case they
// are added to its stderr, since they may be a kernel's panic message; elsewhere they are dropped.
func Read(in io.Reader, emit func(Record)) Diagnosis {
	r := &reader{lines: lines{in: bufio.NewReaderSize(in, pieceSize)}, stamp: kernelStamp()}
	r.nesting = nesting{emit: emit, line: &r.number}
	if err := r.findHeader(); err != nil {
		return Diagnosis{Problems: []error{err}, LastLines: r.lastLines}
	}
	for line, ok := r.piece(); ok; line, ok = r.piece() {
		if version, isHeader := versionIn(line); !isHeader {
			r.readLine(line)
		} else if err := r.startNextStream(version); err != nil {
			_, _ = io.Copy(io.Discard, r.in) // its writer must not die of SIGPIPE
			r.damage.add(err)
			return r.diagnosis()
		}
	}
	r.finish(r.failure())
	return r.diagnosis()
}

// A reader tells records from noise.
type reader struct {
	lines
	nesting
	hasTimes bool
	stamp    *regexp.Regexp
	// interrupted is the start of a record that a kernel's message broke into.
	interrupted string
}

func (r *reader) findHeader() error {
	for r.size <= maxPreamble {
		line, ok := r.piece()
		if !ok {
			return cmp.Or(r.failure(), ErrNoStream)
		}
		if version, isHeader := versionIn(line); isHeader && !r.isTorn {
			return r.startStream(version)
		}
		// Such a record is of an earlier run, whose failures must not pass for noise.
		if kind, _, isRecord := kindOf(line); isRecord && kind != Info {
			r.damaged("a record comes before any header")
		}
		r.remember(line)
	}
	return fmt.Errorf("no tps stream starts in the first %d MiB", maxPreamble>>20)
}

func (r *reader) startStream(version string) error {
	if version != "2" && version != "3" {
		return fmt.Errorf("line %d: the stream has version %.20q; want 2 or 3", r.number, version)
	}
	r.hasTimes, r.interrupted, r.stream = version == "3", "", stream{}
	return nil
}

func (r *reader) startNextStream(version string) error {
	r.finish(nil)
	return r.startStream(version)
}

// versionIn finds the header even after a prompt or a byte order mark, but not where a record quotes it.
func versionIn(line string) (version string, isHeader bool) {
	if _, _, isRecord := kindOf(line); isRecord {
		return "", false
	}
	_, rest, isHeader := strings.Cut(line, headerStart)
	if quoted, ok := strings.CutPrefix(rest, `"`); ok {
		rest, _, _ = strings.Cut(quoted, `"`)
	}
	return rest, isHeader
}

func (r *reader) readLine(line string) {
	kind, rest, isRecord := kindOf(line)
	if r.interrupted != "" && !r.startsWithStamp(line) {
		start := r.interrupted
		if r.interrupted = ""; isRecord { // the kernel's line took the rest with it
			r.readRecord(start)
		} else {
			line = start + line
			kind, rest, isRecord = kindOf(line)
		}
	}
	if isRecord && kind.isOutput() {
		r.readOutput(kind, rest)
		return
	}
	r.skipRest()
	if at := r.interruption(line); at > 0 {
		r.interrupted = line[:at]
		r.noise(line[at:])
	} else if r.isTorn && kind != Info { // an editor may drop the last newline, which follows an Info
		r.noise(line)
	} else {
		r.readRecord(line)
	}
}

func (r *reader) startsWithStamp(line string) bool {
	at := r.stamp.FindStringIndex(line)
	return at != nil && at[0] == 0
}

// interruption returns where a kernel's message begins within a record, or 0. The rest of
// the record is then on a later line. Free text is left alone, since it may quote a kernel.
func (r *reader) interruption(line string) int {
	if !strings.HasPrefix(line, "t") || !strings.Contains(line, "[") {
		return 0
	}
	at := r.stamp.FindStringIndex(line)
	if at == nil || at[0] > maxInterrupted {
		return 0
	}
	kind, rest, isRecord := kindOf(line)
	if !isRecord {
		for _, keyword := range keywords {
			if strings.HasPrefix(keyword, line[:at[0]]) {
				return at[0]
			}
		}
		return 0
	}
	if record, ok := parse(kind, rest, r.hasTimes); ok && len(record.Reason) >= len(strings.TrimRight(line[at[0]:], " \t")) {
		return 0
	}
	return at[0]
}

func (r *reader) readOutput(kind Kind, text string) {
	r.remember(text)
	if r.running == nil {
		r.skipRest()
		r.damaged("output belongs to no case")
		return
	}
	for r.hasMore {
		r.emit(Record{Kind: kind, Text: text, Continues: true})
		text, _ = r.piece()
	}
	r.emit(Record{Kind: kind, Text: text})
}

func (r *reader) readRecord(line string) {
	kind, rest, isRecord := kindOf(line)
	if !isRecord {
		r.noise(line)
		return
	}
	switch record, ok := parse(kind, rest, r.hasTimes); {
	case kind == Info && (!ok || r.program != nil || strings.ContainsAny(record.Name, " \t") || !strings.Contains(rest, ",")):
		r.noise(line) // other programs say "info:" too
	case ok:
		r.add(record)
	default:
		r.noise(line)
		r.damaged(fmt.Sprintf("cannot read %.100q", line))
	}
}

func (r *reader) noise(line string) {
	if line == "" {
		return
	}
	r.remember(line)
	if r.endedEmpty { // no count would show that its reason was torn off
		r.damaged(fmt.Sprintf("program %.100s has no cases, and noise may hide why", r.lastEnded))
	}
	if r.running != nil {
		r.emit(Record{Kind: Stderr, Text: consolePrefix + line})
	}
}
