package bench

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/killtree/internal/machine"
)

// resultOf makes a result from times in milliseconds. A negative one stands for
// a trial that was over in an instant and left that many survivors.
func resultOf(strategy, shape string, size int, times ...int) Result {
	var samples []sample
	for _, ms := range times {
		samples = append(samples, sample{Survivors: max(-ms, 0), Started: time.Millisecond, Gone: time.Duration(max(ms, 0)) * time.Millisecond})
	}
	return summarise(trial{Strategy: strategy, Shape: shape, Size: size}, samples)
}

func reportOf(system string, results ...Result) *Report {
	r := &Report{Version: formatVersion, Machine: machine.Info{System: system, CPUs: 2}, Complete: true, Results: results}
	for _, name := range r.grid().strategies {
		r.Strategies = append(r.Strategies, Strategy{Name: name, Baseline: name == killpgBaseline})
	}
	r.relateToKillpg()
	r.Recommendation = r.recommend()
	return r
}

func sampleReport() *Report {
	return reportOf("Linux",
		resultOf("killpg", "wide", 10, 2), resultOf("walk", "wide", 10, 3), resultOf("reaper", "wide", 10, 5),
		resultOf("killpg", "wide", 100, 20), resultOf("walk", "wide", 100, 30), resultOf("reaper", "wide", 100, 50),
		resultOf("killpg", "storm", 10, 1), resultOf("walk", "storm", 10, 77, -1, 77), resultOf("reaper", "storm", 10, 900))
}

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

type document interface {
	WriteText(io.Writer, TextOptions) error
	WriteHTML(io.Writer) error
}

func textOf(t testing.TB, d document, details bool) string {
	return written(t, func(w io.Writer) error { return d.WriteText(w, TextOptions{Details: details}) })
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestStatistics(t *testing.T) {
	r := resultOf("walk", "wide", 10, 50, 10, 40, 20, 30)
	if *r.Median != 30 || *r.P95 != 48 || *r.Spread != 20 || r.Start != 1 {
		t.Errorf("median %v, p95 %v, spread %v, start %v; want 30, 48, 20, 1", *r.Median, *r.P95, *r.Spread, r.Start)
	}
	late := summarise(trial{}, []sample{{Returned: 9 * time.Millisecond, Gone: time.Millisecond}})
	if *late.Median != 9 {
		t.Errorf("a strategy that returned after 9 ms took %v", *late.Median)
	}
}

func TestOneLostTrialTakesAwayTheTimeInEveryFormat(t *testing.T) {
	r := sampleReport()
	text, html, stat := textOf(t, r, true), written(t, r.WriteHTML), written(t, r.WriteBenchstat)
	for _, output := range []string{text, html, stat} {
		if strings.Contains(output, "77.0ms") || strings.Contains(output, "77000000") {
			t.Errorf("the time of a lost combination is shown:\n%s", output)
		}
	}
	wantIn(t, text, "storm 10 1.00ms 1 left (1/3) 900ms", "shapes ended 2 of 2 1 of 2 2 of 2", "wide 100 walk 1 30.0ms 30.0ms 0.00ms 1.50")
	wantIn(t, html, "1 left (1/3)", "<polyline", "walk, 100 processes: 30.0ms")
	wantIn(t, stat, "BenchmarkKill/shape=wide/size=10/strategy=walk-2 1 0 survivors/op 3000000 ns/op 1000000 start-ns/op")
	wantIn(t, written(t, r.WriteJSON), `"survivors": 1, "lost": 1, "median_ms": null`)
}

func TestRecommendation(t *testing.T) {
	for want, r := range map[string]*Report{
		"Use --strategy reaper: it left no survivor": sampleReport(),
		"Use --strategy cgroup":                      reportOf("", resultOf("reaper", "wide", 2, 5), resultOf("cgroup", "wide", 2, 4)),
		"The quickest of these was cgroup":           reportOf("", resultOf("auto", "wide", 2, 5), resultOf("cgroup", "wide", 2, 4)),
		"Use --strategy walk":                        reportOf("", resultOf("auto", "wide", 2, -1), resultOf("walk", "wide", 2, 4)),
		"but it loses daemon":                        reportOf("", resultOf("walk", "wide", 2, 5), resultOf("walk", "daemon", 2, -1)),
		"None":                                       reportOf("", resultOf("killpg", "wide", 2, 5), resultOf("walk", "wide", 2, -1)),
	} {
		wantIn(t, r.Recommendation, want)
	}
}

func TestComparisonMarksContainmentAndNotTime(t *testing.T) {
	other := reportOf("Wine", resultOf("walk", "wide", 4, 400), resultOf("walk", "storm", 4, 400), resultOf("job", "wide", 4, 1))
	other.Complete = false
	c := Comparison{sampleReport(), other}
	text := textOf(t, c, false)
	wantIn(t, text, "≠ walk storm 1 left (1/3) @10 400ms @4", "differ on 1 of 7", "Wine: The run was cut short.", "job - 1 of 1")
	if strings.Contains(text, "30.0ms") {
		t.Errorf("a row that agrees is shown without Details:\n%s", text)
	}
	wantIn(t, textOf(t, c, true), "walk wide 30.0ms @100 400ms @4")
	wantIn(t, written(t, c.WriteHTML), `<tr class="differs">`, "wide on Linux")
}

func TestAComparisonSaysWhichRunsWereOfLeaks(t *testing.T) {
	leak, err := format().Decode([]byte(`{"version":1,"complete":true,"leak":true,"machine":{"system":"NetBSD"},
		"results":[{"strategy":"walk","shape":"wide","size":10,"survivors":9}]}`))
	if err != nil {
		t.Fatal(err)
	}
	mixed := Comparison{sampleReport(), leak}
	for _, output := range []string{textOf(t, mixed, false), written(t, mixed.WriteHTML)} {
		wantIn(t, output, "These runs are not alike", "NetBSD (leak)", "after the root had exited")
	}
	if text := textOf(t, Comparison{leak, leak}, false); strings.Contains(text, "not alike") {
		t.Errorf("two runs of leaks are said to differ:\n%s", text)
	}
	wantIn(t, written(t, leak.WriteBenchstat), "leak: true")
}

func TestAReportOfTheFirstReleaseOpens(t *testing.T) {
	old, err := Load("testdata/4010a21.json")
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, textOf(t, old, false), "wide 10 1.32ms 16.6ms 14.0ms", "daemon 10 9 left 9 left 4.12ms", "cost of a start 2.63ms")
}

func TestSavedReportsReadBack(t *testing.T) {
	want := sampleReport()
	saved := written(t, want.WriteJSON)
	for _, form := range []string{saved, "\ufeff" + strings.ReplaceAll(saved, "\n", "\r\n")} {
		got, err := format().Decode([]byte(form))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
	for bad, cause := range map[string]string{
		``:                            "bench --json",
		`{"version":1,"probes":[]}`:   `no "version" and "results"`,
		`{"version":2,"results":[]}`:  "version 2 is newer",
		`{"version":1,"results":[0]}`: "bench --json",
		`{"version":1,"results":[{"strategy":"a","shape":"b","size":1}]}`:                "neither survivors nor a time",
		`{"version":1,"results":[{"strategy":"a","shape":"b","size":1,"median_ms":-1}]}`: "a time of -1",
	} {
		if _, err := format().Decode([]byte(bad)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("decode(%s) = %v, want %q", bad, err, cause)
		}
	}
}

// FuzzSavedReport holds that whatever loads can be shown, and stays text.
func FuzzSavedReport(f *testing.F) {
	const hostile = "<script>\"\x1b[2J\n"
	r := reportOf(hostile, resultOf(hostile, hostile, 1, 0), resultOf(hostile, hostile, 2, 0))
	r.Notes, r.Command, r.Machine.CPU = []string{hostile}, []string{hostile}, hostile
	f.Add([]byte(written(f, r.WriteJSON)))
	f.Add([]byte(written(f, sampleReport().WriteJSON)))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := format().Decode(data)
		if err != nil {
			return
		}
		for _, d := range []document{r, Comparison{r, sampleReport()}} {
			html := written(t, d.WriteHTML)
			if all := html + textOf(t, d, true) + written(t, r.WriteBenchstat); strings.Contains(all, "\x1b") || strings.Contains(html, "<script") {
				t.Errorf("text did not stay text:\n%s", all)
			}
			wantBalanced(t, html[strings.Index(html, "<main>"):strings.Index(html, "</body>")])
		}
	})
}

func wantBalanced(t *testing.T, markup string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(markup)); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, markup)
		}
	}
}

func TestReadyTextIsFoundAcrossReads(t *testing.T) {
	noise := bytes.Repeat([]byte("read"), 5000)
	if !readUntil(iotest.OneByteReader(bytes.NewReader(append(noise, "ready"...))), []byte("ready")) {
		t.Error("missed the text")
	}
	if readUntil(bytes.NewReader(noise), []byte("ready")) {
		t.Error("found a text that is not there")
	}
}
