package model

import "github.com/atfrun/atfrun/atf/internal/enum"

// A Verdict is the judgement on a case. The zero value is Broken, so that a
// result that nobody filled in never reads as good.
type Verdict uint8

// The verdicts, from worst to best.
const (
	Broken Verdict = iota
	Failed
	ExpectedFailure
	Skipped
	Passed
)

var verdictNames = []string{"broken", "failed", "expected_failure", "skipped", "passed"}

// Good reports whether the verdict counts as a success: passed, skipped or an
// expected failure.
func (v Verdict) Good() bool { return v == Passed || v == Skipped || v == ExpectedFailure }

// String returns the name under which the value is shown and stored.
func (v Verdict) String() string { return enum.Name(verdictNames, v) }

// MarshalText implements [encoding.TextMarshaler].
func (v Verdict) MarshalText() ([]byte, error) { return enum.Marshal(verdictNames, v) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Verdict) UnmarshalText(text []byte) error {
	return enum.Parse(v, "verdict", verdictNames, text)
}

// An Expectation is what a case with the verdict [ExpectedFailure] said would
// happen to it. kyua folds these into one verdict; atf-run keeps them apart.
type Expectation uint8

// The expectations of the ATF protocol.
const (
	NoExpectation Expectation = iota
	ExpectFailure
	ExpectDeath
	ExpectExit
	ExpectSignal
	ExpectTimeout
)

var expectationNames = []string{
	"", "expected_failure", "expected_death", "expected_exit", "expected_signal", "expected_timeout",
}

// String returns the name under which the value is shown and stored.
func (e Expectation) String() string { return enum.Name(expectationNames, e) }

// MarshalText implements [encoding.TextMarshaler].
func (e Expectation) MarshalText() ([]byte, error) { return enum.Marshal(expectationNames, e) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (e *Expectation) UnmarshalText(text []byte) error {
	return enum.Parse(e, "expectation", expectationNames, text)
}

// An Outcome is a verdict and the reason for it.
type Outcome struct {
	Verdict     Verdict     `json:"verdict"`
	Reason      string      `json:"reason,omitempty"`
	Expectation Expectation `json:"expectation,omitzero"`
	// Details hold what Reason leaves out to keep kyua's wording: the failing TAP
	// assertions, or the cause of a failure to start.
	Details []string `json:"details,omitempty"`
}
