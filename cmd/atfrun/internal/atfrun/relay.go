package atfrun

import (
	"bytes"
	"cmp"
	"io"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report"
)

// maxHeld is how much of an unfinished line is kept back. A longer one is written as it
// comes, so it is broken in two if the other stream has a line meanwhile.
const maxHeld = 1 << 20

// A relay is the sink for the tps stream, and writes the running case's output into it.
//
// Cases run one at a time and in the planned order, and the runner copies a case's
// output from one goroutine between its two events. So the calls never overlap.
type relay struct {
	report.Sink
	out            io.Writer
	stdout, stderr *relayedStream
	// open is the stream whose record is written in part, or nil.
	open    *relayedStream
	records []byte
	err     error
}

// A relayedStream turns what is written to it into records of one kind.
type relayedStream struct {
	relay  *relay
	prefix string
	held   []byte
}

// newRelay takes the sink that writes the other records, and a writer to the same place.
func newRelay(sink report.Sink, out io.Writer) *relay {
	r := &relay{Sink: sink, out: out}
	r.stdout, r.stderr = &relayedStream{relay: r, prefix: "tc-so:"}, &relayedStream{relay: r, prefix: "tc-se:"}
	return r
}

func (r *relay) Event(event model.Event) error {
	if finished, ok := event.(*model.CaseFinished); ok {
		r.endLines()
		relayed := *finished
		relayed.Stdout, relayed.Stderr = model.Output{}, model.Output{}
		event = &relayed
	} else if _, ok := event.(*model.RunFinished); ok {
		r.endLines() // a case that aborts the run has no result
	}
	return cmp.Or(r.err, r.Sink.Event(event))
}

func (r *relay) endLines() {
	r.closeRecord()
	for _, s := range []*relayedStream{r.stdout, r.stderr} {
		if len(s.held) > 0 {
			s.release()
			r.closeRecord()
		}
	}
	r.flush()
}

func (r *relay) closeRecord() {
	if r.open != nil {
		r.records, r.open = append(r.records, '\n'), nil
	}
}

func (r *relay) flush() {
	if r.err == nil && len(r.records) > 0 {
		_, r.err = r.out.Write(r.records)
	}
	r.records = r.records[:0]
}

// Write passes on every byte but CR, as atf-run does.
func (s *relayedStream) Write(data []byte) (int, error) {
	r := s.relay
	for line := range bytes.Lines(bytes.ReplaceAll(data, []byte("\r"), nil)) {
		text, isWhole := bytes.CutSuffix(line, []byte("\n"))
		s.held = append(s.held, text...)
		if isWhole || r.open == s || len(s.held) > maxHeld {
			s.release()
		}
		if isWhole {
			r.closeRecord()
		}
	}
	r.flush()
	return len(data), r.err
}

// release appends the held text to this stream's record, which it opens if need be.
func (s *relayedStream) release() {
	r := s.relay
	if r.open != s {
		r.closeRecord()
		r.records, r.open = append(r.records, s.prefix...), s
	}
	r.records, s.held = append(r.records, s.held...), s.held[:0]
}
