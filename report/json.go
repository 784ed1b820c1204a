package report

import (
	"bytes"
	"io"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
)

// documentVersion rises only if a field is removed or changes its meaning.
const documentVersion = 1

// jsonHead is the JSON document without its cases, which are streamed after it.
type jsonHead struct {
	Version    int       `json:"version"`
	Complete   bool      `json:"complete"`
	Green      bool      `json:"green"`
	Problems   []string  `json:"problems"`
	Warnings   []string  `json:"warnings"`
	Summary    Summary   `json:"summary"`
	Runs       []jsonRun `json:"runs"`
	Unfinished []string  `json:"unfinished"`
	NotRun     []string  `json:"not_run"`
	Unmatched  []string  `json:"unmatched_filters"`
}

type jsonRun struct {
	model.RunStarted
	Shard    model.Shard        `json:"shard,omitzero"`
	Finished *model.RunFinished `json:"finished,omitempty"`
	Fixtures []*storedFixture   `json:"fixtures,omitempty"`
}

// jsonResult is a result for other programs to read. Its own fields hide those
// of the same name in the stored form, which leaves out whatever is empty.
type jsonResult struct {
	ID       string          `json:"id"`
	Verdict  model.Verdict   `json:"verdict"`
	Reason   string          `json:"reason"`
	Strategy string          `json:"strategy"`
	TimedOut bool            `json:"timed_out"`
	Flaky    bool            `json:"flaky"`
	Usage    model.Usage     `json:"usage"`
	Leaks    []model.Process `json:"leaks"`
	// The processes past a census's limit are counted by name.
	MoreLeaks     map[string]int  `json:"more_leaks,omitempty"`
	Survivors     []model.Process `json:"survivors"`
	MoreSurvivors map[string]int  `json:"more_survivors,omitempty"`
	Ended         []model.Process `json:"ended,omitempty"`
	MoreEnded     map[string]int  `json:"more_ended,omitempty"`
	*model.Result
	Attachments   []jsonAttachment `json:"attachments,omitempty"`
	Stdout        string           `json:"stdout"`
	StdoutOmitted int64            `json:"stdout_omitted,omitempty"`
	Stderr        string           `json:"stderr"`
	StderrOmitted int64            `json:"stderr_omitted,omitempty"`
}

// jsonValue returns the value to encode for a result.
func jsonValue(r *model.Result) any {
	if r.UnknownInterface == "" {
		return newJSONResult(r)
	}
	return struct {
		*jsonResult
		Interface string `json:"interface"`
	}{newJSONResult(r), r.UnknownInterface}
}

func newJSONResult(r *model.Result) *jsonResult {
	return &jsonResult{
		ID: r.Case.String(), Verdict: r.Verdict, Reason: r.Reason, Strategy: r.Strategy,
		TimedOut: r.TimedOut, Flaky: r.Flaky, Usage: r.Usage, Result: r,
		Leaks: jsonProcesses(r.Leaks), MoreLeaks: r.Leaks.More,
		Survivors: jsonProcesses(r.Survivors), MoreSurvivors: r.Survivors.More,
		Ended: jsonProcesses(r.Ended), MoreEnded: r.Ended.More,
		Attachments: jsonAttachments(r),
		Stdout:      string(joinOutput(r.Stdout)), StdoutOmitted: r.Stdout.Omitted,
		Stderr: string(joinOutput(r.Stderr)), StderrOmitted: r.Stderr.Omitted,
	}
}

// jsonProcesses returns the processes with no nil slices, so that JSON has [] and not null.
func jsonProcesses(census model.Census) []model.Process {
	processes := append([]model.Process{}, census.Processes...)
	for i := range processes {
		processes[i].Argv = orEmpty(processes[i].Argv)
	}
	return processes
}

func orEmpty(list []string) []string {
	if list == nil {
		return []string{}
	}
	return list
}

func (r *Run) jsonHead() jsonHead {
	head := jsonHead{
		Version: documentVersion, Complete: r.summary.Complete, Green: r.summary.Green(), Summary: r.summary,
		Problems: orEmpty(r.problems), Warnings: orEmpty(r.allWarnings()), Unfinished: []string{}, NotRun: []string{},
		Unmatched: orEmpty(r.unmatched),
	}
	for _, p := range r.parts {
		head.Runs = append(head.Runs, jsonRun{p.started, p.shard(), p.finished, p.fixtures})
	}
	for _, attempt := range r.unfinished() {
		head.Unfinished = append(head.Unfinished, attempt.Case.String())
	}
	for _, id := range r.notRun {
		head.NotRun = append(head.NotRun, id.String())
	}
	return head
}

// writeJSON puts each case on a line of its own.
func (r *Run) writeJSON(out buffer) error {
	var encoder journal.Encoder
	// open writes an object without its closing brace.
	open := func(object any) error {
		encoded, err := encoder.Value(object)
		out.putBytes(bytes.TrimSuffix(encoded, []byte("}\n")))
		return err
	}
	if err := open(r.jsonHead()); err != nil {
		return err
	}
	out.put(`,"cases":[`)
	for i, e := range r.entries {
		out.put(comma(i) + "\n")
		result, err := e.load()
		if err != nil {
			return err
		}
		if err := open(jsonValue(result)); err != nil {
			return err
		}
		out.put(`,"earlier_attempts":[`)
		for try := range len(e.attempts) - 1 {
			out.put(comma(try))
			if result, err = e.loadAttempt(try); err != nil {
				return err
			}
			if err := open(jsonValue(result)); err != nil {
				return err
			}
			out.put("}")
		}
		out.put("]}")
	}
	out.put("\n]}\n")
	return nil
}

// comma returns what goes before the element of a JSON array at index.
func comma(index int) string {
	if index == 0 {
		return ""
	}
	return ","
}

// NewEventStream returns a sink that writes each event to w at once, as a line
// of JSON. A result has the form that it has in the [JSON] document, and the
// last line always says whether the run was complete and green.
func NewEventStream(w io.Writer) Sink { return &eventStream{w: w} }

type eventStream struct {
	w       io.Writer
	encoder journal.Encoder
	tally   Tally
}

func (s *eventStream) Event(event model.Event) error {
	s.tally.record(event)
	var body any = event
	switch event := event.(type) {
	case *model.RunStarted:
		body = struct {
			Version int `json:"version"`
			*model.RunStarted
		}{documentVersion, event}
	case *model.CaseFinished:
		body = jsonValue(&event.Result)
	case *model.RunFinished:
		summary := s.tally.Summary()
		body = struct {
			*model.RunFinished
			Complete bool    `json:"complete"`
			Green    bool    `json:"green"`
			Summary  Summary `json:"summary"`
		}{event, summary.Complete, summary.Green(), summary}
	}
	encoded, err := s.encoder.Event(event, body)
	if err == nil {
		_, err = s.w.Write(encoded)
	}
	return err
}

func (s *eventStream) Close() error {
	if s.tally.finished != nil {
		return nil
	}
	return s.Event(&model.RunFinished{Time: time.Now(), Ending: model.Aborted, Reason: s.tally.problem()})
}

type jsonAttachment struct {
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Omitted int64  `json:"omitted,omitempty"`
}

func jsonAttachments(r *model.Result) (all []jsonAttachment) {
	for _, a := range r.Attachments {
		all = append(all, jsonAttachment{a.Name, a.Content.Size(), a.Content.Omitted})
	}
	return all
}
