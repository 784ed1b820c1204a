package tps

import (
	"errors"
	"fmt"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// ErrCutOff is wrapped by the problem of a stream that ends early.
var ErrCutOff = errors.New("the stream is cut off")

const (
	// lostProgram names a program whose start is not in the stream.
	lostProgram = "unknown"
	lostEnd     = "No result: the stream is damaged"

	maxLastLines    = 20
	maxLastLineSize = 500
)

// nesting passes records on, and makes up the starts and ends that are missing among them.
// Each time that it does so, or finds a count to be wrong, it records a problem.
type nesting struct {
	emit func(Record)
	// line points to the number of the line that is being read.
	line *int
	stream

	damage, cuts faults
	// atFirstCut holds the last lines of the first stream that was cut off.
	atFirstCut Diagnosis
}

// A stream is the state that a new header resets.
type stream struct {
	// count is nil until the programs are counted. program and running are the
	// starts that have had no end.
	count, program, running *Record
	programs, cases         int
	// lastEnded is the latest program to have ended, and latest the latest time.
	lastEnded string
	latest    time.Time
	// awaitsInfo says that the stream opened with atf-run's info, and has yet to close with any.
	awaitsInfo, hasStartTime bool
	// endedEmpty says that the latest record ended a program with no cases and no reason.
	endedEmpty bool
	lastLines  []string
}

// faults keeps the first fault of a kind, and counts the rest, which mostly follow from it.
type faults struct {
	first error
	count int
}

func (f *faults) add(fault error) {
	if f.count++; f.count == 1 {
		f.first = fault
	}
}

// problems returns none or one.
func (f *faults) problems() []error {
	switch f.count {
	case 0:
		return nil
	case 1:
		return []error{f.first}
	}
	return []error{fmt.Errorf("%w (the first of %d faults)", f.first, f.count)}
}

func (n *nesting) add(r Record) {
	n.endedEmpty = r.Kind == ProgramEnd && n.cases == 0 && r.Reason == ""
	switch r.Kind {
	case Info:
		n.hasStartTime, n.awaitsInfo = n.hasStartTime || r.Name == "time.start", false
		n.emit(r)
		return
	case Count:
		if n.count != nil || n.programs > 0 {
			n.damaged("tps-count is out of place")
			return
		}
		n.count = &r
		n.emit(r)
	case ProgramStart:
		n.endLostProgram()
		n.startProgram(r)
	case CaseStart:
		n.endLostCase()
		n.startCase(r)
	case CaseEnd:
		if n.running == nil || n.running.Name != r.Name {
			n.endLostCase()
			n.damaged(fmt.Sprintf("case %.100s ends but did not start", r.Name))
			n.startCase(Record{Kind: CaseStart, Name: r.Name, Time: r.Time})
		}
		n.endCase(r)
	default:
		n.addProgramEnd(r)
	}
	n.awaitsInfo, n.lastLines = n.hasStartTime, nil
}

func (n *nesting) addProgramEnd(r Record) {
	n.endLostCase()
	if n.program != nil && n.program.Name == lostProgram && n.program.IsSynthetic && r.Reason == "" {
		n.endProgram(Record{Time: r.Time, Outcome: model.Outcome{Reason: "Its start is lost; it ends as " + r.Name}})
		return
	}
	if n.program == nil || n.program.Name != r.Name {
		n.endLostProgram()
		n.damaged(fmt.Sprintf("program %.100s ends but did not start", r.Name))
		n.startProgram(Record{Kind: ProgramStart, Name: r.Name, Time: r.Time})
	}
	// A bogus program has failed already, and need not have run all of its cases.
	if n.cases != n.program.Count && r.Reason == "" {
		r.Reason = fmt.Sprintf("The stream has %d of its %d cases", n.cases, n.program.Count)
		n.damaged(fmt.Sprintf("program %.100s has %d of its %d cases", r.Name, n.cases, n.program.Count))
	}
	n.endProgram(r)
}

func (n *nesting) startProgram(r Record) {
	if n.count == nil && n.programs == 0 {
		n.damaged("tps-count is missing")
	}
	n.program, n.programs, n.cases, n.latest = &r, n.programs+1, 0, r.Time
	n.emit(r)
}

func (n *nesting) startCase(r Record) {
	if n.program == nil {
		n.damaged(fmt.Sprintf("case %.100s belongs to no program", r.Name))
		n.startProgram(Record{Kind: ProgramStart, Name: lostProgram, Time: r.Time, IsSynthetic: true})
	}
	n.running, n.cases, n.latest = &r, n.cases+1, r.Time
	n.emit(r)
}

func (n *nesting) endCase(r Record) {
	r.Kind = CaseEnd
	n.end(n.running, r)
	n.running = nil
}

func (n *nesting) endProgram(r Record) {
	r.Kind = ProgramEnd
	n.end(n.program, r)
	n.program, n.lastEnded = nil, n.program.Name
}

func (n *nesting) end(start *Record, r Record) {
	// The clock may have been set back, perhaps by a test.
	r.Name, r.Duration, n.latest = start.Name, max(r.Time.Sub(start.Time), 0), r.Time
	n.emit(r)
}

func (n *nesting) syntheticEnd(reason string) Record {
	return Record{Time: n.latest, Outcome: model.Outcome{Verdict: model.Broken, Reason: reason}, IsSynthetic: true}
}

// endLostCase ends the running case, if there is one, as a failure.
func (n *nesting) endLostCase() {
	if n.running != nil {
		n.damaged(fmt.Sprintf("case %.100s did not end", n.running.Name))
		n.endCase(n.syntheticEnd(lostEnd))
	}
}

// endLostProgram ends the open program, if there is one, as bogus.
func (n *nesting) endLostProgram() {
	if n.endLostCase(); n.program != nil {
		n.damaged(fmt.Sprintf("program %.100s did not end", n.program.Name))
		n.endProgram(n.syntheticEnd(lostEnd))
	}
}

func (n *nesting) damaged(fault string) {
	n.damage.add(fmt.Errorf("the stream is damaged at line %d: %s", *n.line, fault))
}

func (n *nesting) remember(line string) {
	if len(line) > maxLastLineSize {
		line = line[:maxLastLineSize] + "..."
	}
	n.lastLines = append(n.lastLines[max(0, len(n.lastLines)+1-maxLastLines):], line)
}

// finish is called where a stream ends. cause is the error that ended the input, if one did.
func (n *nesting) finish(cause error) {
	if n.count != nil && n.programs > n.count.Count {
		n.damaged(fmt.Sprintf("it has %d programs, and its tps-count is %d", n.programs, n.count.Count))
	}
	place := n.placeOfCut()
	if place == "" {
		return
	}
	problem := fmt.Errorf("%w %s", ErrCutOff, place)
	if cause != nil {
		problem = fmt.Errorf("%w: %w", problem, cause)
	}
	if n.cuts.add(problem); n.cuts.count == 1 {
		n.atFirstCut = Diagnosis{LastLines: n.lastLines, IsInCase: n.running != nil}
	}
	if n.running != nil {
		n.endCase(n.syntheticEnd("No result: the stream is cut off while this case was running"))
	}
	if n.program != nil {
		n.endProgram(n.syntheticEnd(fmt.Sprintf("The stream is cut off after %d of its %d cases had started", n.cases, n.program.Count)))
	}
}

// placeOfCut says where the stream stands, or returns "" if it may end there.
func (n *nesting) placeOfCut() string {
	progress := fmt.Sprintf("(program %d)", n.programs)
	if n.count != nil {
		progress = fmt.Sprintf("(program %d of %d)", n.programs, n.count.Count)
	}
	switch {
	case n.running != nil:
		return fmt.Sprintf("while %s:%s was running %s", n.program.Name, n.running.Name, progress)
	case n.program != nil:
		return "in " + n.program.Name + " " + progress
	case n.programs == 0 && (n.count == nil || n.count.Count > 0):
		return "before its first program"
	case n.count != nil && n.programs < n.count.Count:
		return "after " + n.lastEnded + " " + progress
	case n.awaitsInfo:
		return "after its last program"
	}
	return ""
}

func (n *nesting) diagnosis() Diagnosis {
	diagnosis := n.atFirstCut
	diagnosis.HasHeader, diagnosis.Problems = true, append(n.damage.problems(), n.cuts.problems()...)
	return diagnosis
}
