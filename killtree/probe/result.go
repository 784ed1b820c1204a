package probe

import (
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/machine"
)

// formatVersion changes when an older reader would misread a saved Report.
const formatVersion = 1

// A Report holds the answers of one machine. Its JSON form is what
// [Report.WriteJSON] saves and [Load] reads.
type Report struct {
	Version int       `json:"version"`
	Date    time.Time `json:"date"`
	Machine Machine   `json:"machine"`
	// Complete is false if the run was interrupted.
	Complete bool `json:"complete"`
	// CoresOff says why the targets of the signal matrix could not dump core, if
	// they could not. Those that would have are then only seen to die.
	CoresOff string `json:"cores_off,omitempty"`
	// Probes holds the named probes and the cells, in the order that they ran.
	Probes []Result `json:"probes"`
}

// A Machine describes the computer that a [Report] was made on, in the strings
// OS, Arch, System, Kernel, Distribution, CPU, Virtual and Privileges and the
// number CPUs. It names no host and no user.
type Machine = machine.Info

// A Status says whether a Result has an answer.
type Status uint8

// The statuses. The zero Status is one that this version does not know.
const (
	Answered Status = iota + 1
	Inconclusive
	Unavailable
)

var statusNames = [...]string{"unknown", "answered", "inconclusive", "unavailable"}

func (s Status) String() string {
	if s > Unavailable {
		s = 0
	}
	return statusNames[s]
}

// MarshalText returns the name that is saved.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText takes any name, so that the rest of a later version's report loads.
func (s *Status) UnmarshalText(name []byte) error {
	*s = Status(max(slices.Index(statusNames[:], string(name)), 0))
	return nil
}

// A Result is what one probe found.
type Result struct {
	Probe
	Status Status `json:"status"`
	// Answer is what was observed, "inconclusive", "cannot run here" or, for
	// a cell such as a handler for SIGKILL, "cannot exist".
	Answer string `json:"answer"`
	// Reason says why there is no answer.
	Reason string `json:"reason,omitempty"`
	// Meaning says what follows from the answer for a tree killer.
	Meaning string `json:"meaning,omitempty"`
	// Trials counts the finished trials, without their controls.
	Trials   int      `json:"trials"`
	Observed []Count  `json:"observed,omitempty"`
	Timing   *Timing  `json:"timing,omitempty"`
	Control  *Control `json:"control,omitempty"`
	// Timeline is that of the first trial which gave the answer, or else of
	// the last trial.
	Timeline []Event `json:"timeline,omitempty"`
}

// A Count says how many trials had one outcome.
type Count struct {
	// Condition names what was varied between trials, if anything was.
	Condition string `json:"condition,omitempty"`
	Outcome   string `json:"outcome"`
	Trials    int    `json:"trials"`
}

// A Control is a run with a known outcome, which shows that the experiment works.
type Control struct {
	Description string `json:"description"`
	Trials      int    `json:"trials"`
	// Passed counts the trials that came out as they must.
	Passed int `json:"passed"`
	// Timeline is that of the last one, which is the one that failed if any did.
	Timeline []Event `json:"timeline,omitempty"`
}

// A Timing summarises a duration that every trial measured.
type Timing struct {
	Of       string  `json:"of"`
	MedianMS float64 `json:"median_ms"`
	P95MS    float64 `json:"p95_ms"`
	MaxMS    float64 `json:"max_ms"`
}

// An Event is one line of a timeline: an action on a process, a state that it was
// seen in, or a message from it.
type Event struct {
	// AtMS is when the probe did or learnt it, from the start of the trial.
	AtMS    float64 `json:"at_ms"`
	Process string  `json:"process"`
	What    string  `json:"what"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
