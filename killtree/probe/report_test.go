package probe

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/killtree/internal/machine"
)

func answered(name, answer string, agreed int) Result {
	return Result{
		Probe: Probe{name, "Why?"}, Status: Answered, Answer: answer, Meaning: "So " + answer + ".", Trials: 9,
		Observed: []Count{{"µ", answer, agreed}, {answer, "other", 9 - agreed}},
		Timing:   &Timing{Of: answer},
		Control:  &Control{Description: answer, Trials: 9, Passed: 9},
		Timeline: []Event{{1.5, name, answer}},
	}
}

func reportOf(system string, results ...Result) *Report {
	return &Report{Version: formatVersion, Complete: true, Machine: machine.Info{System: system}, Probes: results}
}

func asJSON(t testing.TB, r *Report) []byte {
	var data bytes.Buffer
	if err := r.WriteJSON(&data); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func rendered(t *testing.T, reports ...*Report) (text, html string) {
	var terminal, document strings.Builder
	if err := WriteText(&terminal, TextOptions{Timelines: true}, reports...); err != nil {
		t.Fatal(err)
	}
	if err := WriteHTML(&document, reports...); err != nil {
		t.Fatal(err)
	}
	return terminal.String(), document.String()
}

func TestComparisonMarksOnlyDifferentAnswers(t *testing.T) {
	unable := Result{Probe: Probe{Name: "jobs"}, Status: Unavailable, Answer: cannotRun, Reason: "no jobs"}
	text, html := rendered(t,
		reportOf("One", answered("race", "slips", 1), answered("term", "held", 9), unable),
		reportOf("Two", answered("term", "lost", 9), answered("race", "slips", 8), answered("jobs", "nest", 9), answered("new", "yes", 9)))
	want := `
  probe  One              Two
  race   slips 1/9        slips 8/9
≠ term   held 9/9         lost 9/9
  jobs   cannot run here  nest 9/9
  new    not asked        yes 9/9

The answers to 1 probe differ (≠).

term
  Why?
  One: held
    So held.
  Two: lost
    So lost.
`
	if !strings.HasSuffix(text, want) {
		t.Errorf("got\n%s\nwant it to end with%s", text, want)
	}
	if n := strings.Count(html, `<tr class="differs">`); n != 1 {
		t.Errorf("%d rows are marked in HTML", n)
	}
}

func TestLoadReadsFilesAsPeopleSaveThem(t *testing.T) {
	want := reportOf("One", answered("term", "held", 9))
	plain := asJSON(t, want)
	crlf := "\ufeff" + strings.ReplaceAll(string(plain), "\n", "\r\n")
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(crlf)))
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"plain": plain, "BOM and CRLF": []byte(crlf), "UTF-16 é": wide} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Load(path)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for data, want := range map[string]string{
		"":                              "unexpected end",
		`{"version": 1, "results": []}`: `no "version" and "probes"`,
		`{"version": 2, "probes": [7]}`: "version 2 is newer",
		`{"version": 1, "probes": [` + strings.Repeat("{},", maxProbes) + "{}]}": "more than 10000 probes",
		strings.Repeat(" ", maxReportSize+1):                                     "larger than 32 MiB",
	} {
		if _, err := format().Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

// Saved results come from other machines, so whatever loads must stay text.
func FuzzSavedReport(f *testing.F) {
	const hostile = "\"><script>\x1b[2J\x00"
	f.Add(asJSON(f, reportOf(hostile, answered(hostile, hostile, 3), answered("term", hostile, 3),
		Result{Status: Unavailable, Reason: hostile}, Result{Reason: hostile})))
	f.Add(asJSON(f, &Report{Version: 1, CoresOff: hostile, Probes: []Result{
		answered(hostile+"/default/vfork", hostile, 3), answered("SIGTERM/default/vfork", hostile, 3), {Probe: Probe{Name: "/blocked/zombie"}, Reason: hostile}}}))
	f.Add([]byte(`{"version": 1, "probes": [{}, null, {"status": "answered", "control": {}}, {"status": "\u001b[2J<script>"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := format().Decode(data)
		if err != nil {
			return
		}
		for _, reports := range [][]*Report{{r}, {r, reportOf("Two", answered("term", "held", 9), answered("SIGTERM/default/vfork", "dies", 9))}} {
			text, html := rendered(t, reports...)
			if strings.ContainsAny(text+html, "\x1b\x00\r") || strings.Contains(html, "<script") {
				t.Errorf("text got loose:\n%q\n%q", text, html)
			}
		}
	})
}
