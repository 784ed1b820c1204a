package tps

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report"
)

const (
	header = headerStart + "\"3\"\n\n"
	whole  = header + "info: time.start, now\ntps-count: 1\ntp-start: 1.0, p, 2\n" +
		"tc-start: 1.5, a\ntc-so: out\ntc-end: 2.10, a, passed\ntc-start: 3.0, b\ntc-end: 2.0, b, skipped, x, y\n" +
		"tp-end: 4.0, p\ninfo: time.end, later\n"
	wholeRead = "time.start=now 1 <p <a so: out a passed 1.000005s> <b b skipped x, y 0s> p 3s> time.end=later"
)

func TestMain(m *testing.M) {
	// The same inputs on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type failer interface{ Fatalf(string, ...any) }

// read fails the test unless the records are properly nested.
func read(t failer, in io.Reader) (records []Record, diagnosis Diagnosis) {
	var open []string
	isInLine := false
	diagnosis = Read(in, func(r Record) {
		depth := [...]int{Info: 0, Count: 0, ProgramStart: 0, CaseStart: 1, Stdout: 2, Stderr: 2, CaseEnd: 2, ProgramEnd: 1}[r.Kind]
		isEnd := r.Kind == CaseEnd || r.Kind == ProgramEnd
		if len(open) != depth || isEnd && open[depth-1] != r.Name || isInLine && r.Kind != records[len(records)-1].Kind {
			t.Fatalf("%+v comes within %q", r, open)
		}
		if r.Kind == ProgramStart || r.Kind == CaseStart {
			open = append(open, r.Name)
		} else if isEnd {
			open = open[:depth-1]
		}
		records, isInLine = append(records, r), r.Continues
	})
	if len(open) > 0 {
		t.Fatalf("%q never ends", open)
	}
	return records, diagnosis
}

func show(records []Record) string {
	var words []string
	for _, r := range records {
		words = append(words, map[Kind]string{
			Info: r.Name + "=" + r.Text, Count: fmt.Sprint(r.Count), ProgramStart: "<" + r.Name, CaseStart: "<" + r.Name,
			Stdout: "so:" + r.Text, Stderr: "se:" + r.Text,
			CaseEnd:    strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %v>", r.Name, r.State(), r.Reason, r.Duration)), " "),
			ProgramEnd: strings.Join(strings.Fields(fmt.Sprintf("%s %s %v>", r.Name, r.Reason, r.Duration)), " "),
		}[r.Kind])
	}
	return strings.Join(words, " ")
}

func with(old, replacement string) string { return strings.Replace(whole, old, replacement, 1) }

func TestWholeStreams(t *testing.T) {
	const kernel = "[  12.3456789] wd0: timeout"
	noted := strings.Replace(wholeRead, "so: out", "so: out se:[console] "+kernel, 1)
	for name, row := range map[string]struct{ stream, want string }{
		"plain":             {whole, wholeRead},
		"serial console":    {"boot\n# " + strings.ReplaceAll(whole, "\n", "\r\r\n\x00") + "login: ", wholeRead},
		"byte order mark":   {"\uFEFF" + whole, wholeRead},
		"noise outside":     {with("tp-start", "hello\ninfo: no comma\ntp-start"), wholeRead},
		"noise in a case":   {with("tc-end", kernel+"\ntc-end"), noted},
		"in a keyword":      {with("tc-end", "tc-e"+kernel+"\nnd"), noted},
		"in a state":        {with("passed", "pas"+kernel+"\nsed"), noted},
		"before a newline":  {with("passed\n", "passed"+kernel+"\n"), noted},
		"in a name":         {with("tp-end: 4.0, p", "tp-end: 4.0, "+kernel+"\n"+kernel+"\np"), wholeRead},
		"quoted in output":  {with(" out", kernel), strings.Replace(wholeRead, " out", kernel, 1)},
		"quoted in reasons": {with("x, y", kernel), strings.Replace(wholeRead, "x, y", "[ 12.3456789] wd0: timeout", 1)},
		"no last newline":   {strings.TrimSuffix(whole, "\n"), wholeRead},
		"two runs":          {whole + "# atf-run\n# " + whole, wholeRead + " " + wholeRead},
		"no programs":       {header + "tps-count: 0\n", "0"},
		"version 2": {
			headerStart + "\"2\"\n\ntps-count: 1\ntp-start: p, 1\ntc-start: a\ntc-end: a, expected_exit, why\ntp-end: p, bogus\n",
			"1 <p <a a expected_exit why 0s> p bogus 0s>",
		},
	} {
		records, diagnosis := read(t, strings.NewReader(row.stream))
		if got := show(records); got != row.want || len(diagnosis.Problems) > 0 {
			t.Errorf("%s: %v\n got %s\nwant %s", name, diagnosis, got, row.want)
		}
	}
}

func TestProblems(t *testing.T) {
	for _, row := range []struct{ stream, want string }{
		{"", ErrNoStream.Error()},
		{with(`"3"`, `"4"`), `line 1: the stream has version "4"; want 2 or 3`},
		{with("passed", "broken, why"), `damaged at line 8: cannot read "tc-end: 2.10, a, broken, why" (the first of 2 faults)`},
		{with("skipped, x, y", "skipped"), "damaged at line 10: cannot read"},
		{with("tc-start: 3", "noise tc-start: 3"), "damaged at line 10: case b ends but did not start"},
		{with("tc-so: out", "tc-so:noise\ntc-end: 2.0, a, passed"), "damaged at line 9: case a ends but did not start"},
		{with("p, 2", "p, 3"), "program p has 2 of its 3 cases"},
		{with("tp-start", "xp-start"), "case a belongs to no program"},
		{with("tps-count: 1\n", ""), "tps-count is missing"},
		{with("count: 1", "count: 0"), "it has 1 programs, and its tps-count is 0"},
		{with("count: 1", "count: 2"), "the stream is cut off after p (program 1 of 2)"},
		{header + "tps-count: 1\ntp-start: 1.0, p, 0\ntp-end: 1.0, p\nnoise\n, bogus\n", "line 6: program p has no cases, and noise may hide why"},
		{with("tc-end", "reboot\n"+whole), "cut off while p:a was running (program 1 of 1)"},
		{whole[1:] + whole, "damaged at line 4: a record comes before any header"},
		{whole + "# " + header + "panic\n", "cut off before its first program"},
		{whole + with(`"3"`, `"4"`), `line 13: the stream has version "4"; want 2 or 3`},
	} {
		if _, diagnosis := read(t, strings.NewReader(row.stream)); !strings.Contains(diagnosis.String(), row.want) {
			t.Errorf("got %q, want %q, of:\n%s", diagnosis, row.want, row.stream)
		}
	}
}

func TestAPanic(t *testing.T) {
	before, _, _ := strings.Cut(whole, "tc-end")
	failure := errors.New("the line is down")
	records, diagnosis := read(t, io.MultiReader(strings.NewReader(before+"panic: oops\ndb{0}> "), iotest.ErrReader(failure)))
	want := "se:[console] panic: oops se:[console] db{0}>  a failed No result: the stream is cut off while this case was running 0s> " +
		"p The stream is cut off after 1 of its 2 cases had started 5µs>"
	if got := show(records); !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
	if !errors.Is(diagnosis.Problems[0], failure) || !cmp.Equal(diagnosis.LastLines, []string{" out", "panic: oops", "db{0}> "}) {
		t.Errorf("got %v, and the lines %q", diagnosis, diagnosis.LastLines)
	}
}

func TestARunAfterAPanicIsRead(t *testing.T) {
	before, _, _ := strings.Cut(whole, "tc-end")
	records, diagnosis := read(t, strings.NewReader(before+"tc-e[ 1.0000000] panic\n"+whole))
	if got := show(records); !strings.HasSuffix(got, "had started 5µs> "+wholeRead) {
		t.Errorf("got %s", got)
	}
	if len(diagnosis.Problems) != 1 || !cmp.Equal(diagnosis.LastLines, []string{" out", "[ 1.0000000] panic"}) {
		t.Errorf("got %v, and the lines %q", diagnosis, diagnosis.LastLines)
	}
}

func TestARecordIsNotJoinedWithoutEnd(t *testing.T) {
	before, _, _ := strings.Cut(whole, "tc-end")
	pieces := strings.Repeat(strings.Repeat("x", 100)+"[ 1.0000000] again\n", 1000)
	records, _ := read(t, strings.NewReader(before+"tc-end: "+pieces+"last\n"))
	for _, r := range records {
		if len(r.Text) > 2000 {
			t.Errorf("%d bytes were joined into one line", len(r.Text))
		}
	}
}

// repeating is an endless input.
type repeating byte

func (r repeating) Read(data []byte) (int, error) {
	for i := range data {
		data[i] = byte(r)
	}
	return len(data), nil
}

func TestAHugeLineTakesLittleMemory(t *testing.T) {
	const size = 64 << 20
	before, after, _ := strings.Cut(whole, " out")
	var total int
	var most uint64
	diagnosis := Read(io.MultiReader(strings.NewReader(before), io.LimitReader(repeating('x'), size), strings.NewReader(after)), func(r Record) {
		if r.Kind == Stdout {
			total += len(r.Text)
		}
		if !r.Continues {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			most = max(most, stats.HeapAlloc)
		}
	})
	if total != size || most > size/4 || len(diagnosis.Problems) > 0 {
		t.Errorf("read %d bytes with %d in use: %v", total, most, diagnosis)
	}
}

func TestEndlessNoiseIsRefused(t *testing.T) {
	if _, diagnosis := read(t, repeating('x')); diagnosis.HasHeader || !strings.Contains(diagnosis.String(), "the first 64 MiB") {
		t.Errorf("got %v", diagnosis)
	}
}

// drawRun returns the results of a run, and the stream that atfrun writes for it.
func drawRun(t *rapid.T) (results []model.Result, stream string) {
	text := rapid.StringMatching(`[a-z]([a-z,:<&é ]{0,6}[a-z])?`)
	output := rapid.StringMatching(`((tc-end: 1\.0, c0, passed|\[ 1\.0000000\] x| ?[a-z ]{0,3})\n){0,2}`)
	at, plan := time.Unix(1_700_000_000, 0).UTC(), &model.RunPlanned{Rounds: 1}
	for p := range rapid.IntRange(0, 3).Draw(t, "programs") {
		cases := rapid.IntRange(0, 2).Draw(t, "cases")
		for c := range max(cases, 1) {
			r := model.Result{Attempt: model.Attempt{Case: model.CaseID{Program: fmt.Sprint("dir/p", p), Name: model.ListingCase}, Round: 1, Try: 1, Start: at}}
			r.Reason = text.Draw(t, "reason")
			if cases > 0 {
				r.Case.Name, r.Verdict = fmt.Sprint("c", c), model.Verdict(rapid.IntRange(int(model.Failed), int(model.Passed)).Draw(t, "verdict"))
				r.Duration = time.Duration(rapid.IntRange(0, 2e6).Draw(t, "micros")) * time.Microsecond
				r.Stdout.Head, r.Stderr.Head = []byte(output.Draw(t, "stdout")), []byte(output.Draw(t, "stderr"))
			}
			if r.Verdict == model.Passed {
				r.Reason = ""
			}
			if r.Verdict == model.ExpectedFailure {
				r.Expectation = model.Expectation(rapid.IntRange(int(model.ExpectFailure), int(model.ExpectTimeout)).Draw(t, "expectation"))
			}
			r.Occupied = r.Duration
			results, plan.Cases, at = append(results, r), append(plan.Cases, r.Case), at.Add(r.Duration)
		}
	}
	events := []model.Event{&model.RunStarted{Time: at, Root: "/usr/tests"}, plan}
	for _, r := range results {
		events = append(events, &model.CaseStarted{Attempt: r.Attempt}, &model.CaseFinished{Result: r})
	}
	var out strings.Builder
	sink := report.NewTPSStream(&out)
	for _, event := range append(events, &model.RunFinished{Time: at, Ending: model.Completed}) {
		if err := sink.Event(event); err != nil {
			t.Fatal(err)
		}
	}
	return results, out.String()
}

func TestEveryPrefixIsCutOff(t *testing.T) {
	check := func(t failer, stream string, size int) {
		_, diagnosis := read(t, strings.NewReader(stream[:size]))
		if len(diagnosis.Problems) != 1 || !errors.Is(diagnosis.Problems[0], ErrCutOff) && (size > len(header) || diagnosis.HasHeader) {
			t.Fatalf("got %q for:\n%s", diagnosis, stream[:size])
		}
	}
	// Nothing is lost but the time of day from there on.
	needed := func(stream string) int { return strings.LastIndex(stream, "info: time.end,") + len("info: time.end,") }
	for size := range needed(whole) {
		check(t, whole, size)
	}
	rapid.Check(t, func(t *rapid.T) {
		_, stream := drawRun(t)
		for range 5 {
			check(t, stream, needed(stream)-rapid.IntRange(1, needed(stream)).Draw(t, "bytes lost"))
		}
	})
}

func TestNoRecordIsLostInSilence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, stream := drawRun(t)
		for line := range strings.Lines(stream) {
			if kind, _, ok := kindOf(line); !ok || kind == Info || kind.isOutput() {
				continue
			}
			if _, diagnosis := read(t, strings.NewReader(strings.Replace(stream, "\n"+line, "\nnoise"+line, 1))); len(diagnosis.Problems) == 0 {
				t.Fatalf("no problem without %q", line)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(whole)
	f.Add(with("passed", "pas[ 1.0000000] x\r\nsed") + whole)
	f.Fuzz(func(t *testing.T, stream string) {
		records, diagnosis := read(t, strings.NewReader(stream))
		counts := map[Kind]int{}
		for _, r := range records {
			if counts[r.Kind]++; r.IsSynthetic && (len(diagnosis.Problems) == 0 || r.Verdict.Good()) {
				t.Fatalf("%+v is made up, with the problems %q", r, diagnosis)
			}
			if r.Kind == Count {
				counts[ProgramEnd] -= r.Count
			}
		}
		if len(diagnosis.Problems) == 0 && (counts[Count] == 0 || counts[ProgramEnd] != 0) {
			t.Fatalf("no problem with the counts %v", counts)
		}
	})
}
