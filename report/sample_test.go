package report

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/atf/model"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	// The same inputs on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var epoch = time.Date(2026, 3, 14, 9, 26, 53, 0, time.UTC)

func caseID(id string) model.CaseID {
	program, name, _ := strings.Cut(id, ":")
	return model.CaseID{Program: program, Name: name}
}

func outputOf(s string) model.Output { return model.Output{Head: []byte(s)} }

func resultOf(id string, verdict model.Verdict, reason string) model.Result {
	return model.Result{
		Attempt:  model.Attempt{Case: caseID(id), Round: 1, Try: 1},
		Outcome:  model.Outcome{Verdict: verdict, Reason: reason},
		Strategy: "reaper", Duration: 12 * time.Millisecond,
	}
}

// eventsOf returns a complete run of results, which take turns in the job slots.
func eventsOf(jobs int, results ...model.Result) []model.Event {
	plan := &model.RunPlanned{Rounds: 1}
	events := []model.Event{&model.RunStarted{
		Time: epoch, Runner: "1.0.0", Root: "/usr/tests", Strategy: "reaper", Jobs: jobs,
		Host:  model.Host{OS: "linux", System: "Linux", Name: "builder", Release: "6.1.0", Version: "#1 SMP", Machine: "x86_64"},
		Rerun: []string{"atfrun", "test", "-k", "my suite/Kyuafile"},
	}, plan}
	free := make([]time.Duration, jobs)
	var end time.Duration
	for i, r := range results {
		if r.Round == 1 && r.Try == 1 {
			plan.Cases = append(plan.Cases, r.Case)
		}
		plan.Rounds = max(plan.Rounds, r.Round)
		r.Slot, r.Occupied = i%jobs, r.Duration+time.Millisecond
		r.Start = epoch.Add(free[r.Slot])
		free[r.Slot] += r.Occupied
		end = max(end, free[r.Slot])
		events = append(events, &model.CaseStarted{Attempt: r.Attempt}, &model.CaseFinished{Result: r})
	}
	return append(events, &model.RunFinished{Time: epoch.Add(end), Ending: model.Completed})
}

func passes(ids ...string) []model.Event {
	var results []model.Result
	for _, id := range ids {
		results = append(results, resultOf(id, model.Passed, ""))
	}
	return eventsOf(1, results...)
}

func hungTree() model.Census {
	return model.Census{Processes: []model.Process{
		{PID: 410, Parent: 7, Name: "sh", Argv: []string{"/bin/sh", "./t_server", "shutdown"}, Exe: "/usr/bin/dash",
			State: "sleeping", WaitingIn: "do_wait", CPU: 20 * time.Millisecond, Memory: 1700 << 10},
		{PID: 411, Parent: 410, Name: "server", Argv: []string{"./server", "--name", "two words"}, Exe: "/usr/tests/net/server",
			State: "sleeping", WaitingIn: "futex_wait", CPU: 1200 * time.Millisecond, Memory: 48 << 20,
			Inspection: "#0  futex_wait ()\n#1  pool_drain () at pool.c:88\n"},
		{PID: 415, Parent: 410, Name: "curl", Argv: []string{"curl", "localhost:8080/quit"}, Exe: "/usr/bin/curl", State: "sleeping", WaitingIn: "do_poll"},
		{PID: 412, Parent: 411, Name: "worker", State: "zombie"},
	}}
}

// sampleResults have one of everything that a report shows.
func sampleResults() []model.Result {
	quick := resultOf("fs/t_mkdir:simple", model.Passed, "")
	quick.Stdout, quick.Metadata.Description = outputOf("made a directory\n"), "Makes one directory"

	failed := resultOf("fs/t_mkdir:nested", model.Failed, "t_mkdir.c:42: mkdir(\"a/b\") == 0 not met")
	failed.Exit, failed.FilesLeft, failed.KeptDir = &model.Exit{Code: 1}, []string{"a", "log.txt"}, "/tmp/atfrun.1/2"
	failed.Stdout = model.Output{Head: []byte("step 1\nstep 2"), Omitted: 5000, Tail: []byte("step 98\nstep 99\n")}
	failed.Stderr, failed.Duration = outputOf("mkdir: a/b: \x1b[1;31mNo such file or directory\x1b[0m\r\n"), 340*time.Millisecond

	known := resultOf("fs/t_rename:across_mounts", model.ExpectedFailure, "PR 1234: loses the mode")
	known.Expectation = model.ExpectSignal

	hung := resultOf("net/t_server:shutdown", model.Broken, "Test case body timed out")
	hung.TimedOut, hung.Duration, hung.Hangs = true, 2*time.Second, []model.Hang{{Limit: 2 * time.Second, Tree: hungTree()}}

	leaky := resultOf("net/t_server:start", model.Passed, "")
	leaky.Duration = 1100 * time.Millisecond
	leaky.Leaks.Processes = []model.Process{{PID: 520, Parent: 7, Name: "server", Argv: []string{"./server", "-d"}, Exe: "/usr/tests/net/server"}}
	leaky.Ended.Processes = []model.Process{{PID: 521, Argv: []string{"ssh-agent"}, Exe: "/usr/bin/ssh-agent"}}

	first := resultOf("net/t_dns:lookup", model.Failed, "no answer")
	first.Retried, first.Stderr, first.Duration = true, outputOf("timeout on port 53\n"), 600*time.Millisecond
	second := resultOf("net/t_dns:lookup", model.Passed, "")
	second.Try, second.Flaky, second.Duration = 2, true, 250*time.Millisecond

	crashed := resultOf("lib/t_parse:deep", model.Broken, "Premature exit; test case received signal 11 (core dumped)")
	crashed.Exit, crashed.Backtrace = &model.Exit{Signal: 11, CoreDumped: true}, "#0  parse () at parse.c:7\n#1  main ()\n"
	crashed.Survivors.Processes = []model.Process{{PID: 600, Name: "sudo", Cause: "operation not permitted"}}
	crashed.Warnings = []string{"cannot remove the work directory: device busy"}

	tap := resultOf("lib/t_tap:main", model.Failed, "1 of 3 tests failed")
	tap.Interface, tap.Details = model.TAP, []string{"not ok 2 - rounds half up"}

	unlisted := resultOf("lib/t_missing:"+model.ListingCase, model.Broken, "Cannot find test program")
	return []model.Result{
		quick, failed, resultOf("fs/t_rename:as_root", model.Skipped, "Requires root privileges"), known,
		hung, leaky, first, second, crashed, tap, unlisted,
	}
}

func sampleEvents() []model.Event {
	events := eventsOf(3, sampleResults()...)
	return append([]model.Event{events[0], &model.Warning{Text: "fs/t_mkdir: unknown property X-owner"}}, events[1:]...)
}

// hostile is text that would break a terminal or a document that let it through.
const hostile = "nul\x00 esc\x1b[2J\x1b]0;title\a csi\u009b2J bad\xff\xc0 cr\r bidi\u202e non\ufffe ]]> <script>window.pwned=1</script> " +
	"</script><!-- <img src=x onerror=window.pwned=1> \"'&amp; # TODO, a:b \\\n\nok 1\nBail out!\ntc-end: 1.0, x, passed\n日本語"

// resultFilledWith has s in every piece of text.
func resultFilledWith(s string, verdict model.Verdict) model.Result {
	census := model.Census{
		Processes: []model.Process{{PID: 2, Name: s, Argv: []string{s, s}, Exe: s, State: s, WaitingIn: s, Inspection: s, Cause: s}},
		More:      map[string]int{s: 2},
	}
	r := resultOf("", verdict, s)
	r.Case = model.CaseID{Program: verdict.String() + s, Name: s}
	r.Details, r.Warnings, r.FilesLeft = []string{s}, []string{s}, []string{s}
	r.Suite, r.Strategy, r.Interpreter, r.Backtrace, r.KeptDir = s, s, s, s, s
	r.Metadata = model.Metadata{Description: s, Custom: map[string]string{s: s}}
	r.Hangs, r.Leaks, r.Ended, r.Survivors = []model.Hang{{Tree: census}}, census, census, census
	r.Attachments = []model.Attachment{{Name: s, Content: outputOf(strings.ReplaceAll(s, "\x00", ""))}, {Name: s, Content: outputOf(s)}}
	r.Stdout, r.Stderr = outputOf(s), model.Output{Head: []byte(s), Omitted: 1, Tail: []byte(s)}
	return r
}

// eventsFilledWith returns a run of five cases, two of them bad, with s everywhere.
func eventsFilledWith(s string) []model.Event {
	retried, again := resultFilledWith(s, model.Failed), resultFilledWith(s, model.Failed)
	retried.Retried, again.Try = true, 2
	events := eventsOf(2, retried, again, resultFilledWith(s, model.Broken), resultFilledWith(s, model.Passed),
		resultFilledWith(s, model.Skipped), resultFilledWith(s, model.ExpectedFailure))
	events[0] = &model.RunStarted{
		Time: epoch, Runner: s, Root: s, Strategy: s, Rerun: []string{s}, Environment: []string{s + "=" + s},
		Host: model.Host{OS: s, System: s, Name: s, Release: s, Version: s, Machine: s},
	}
	return append([]model.Event{events[0], &model.Warning{Text: s}}, events[1:]...)
}

// failer is the part of a test that rapid's tests have too.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func send(t failer, sink Sink, events []model.Event) {
	t.Helper()
	for _, event := range events {
		must(t, sink.Event(event))
	}
}

func sendAndClose(t failer, sink Sink, events []model.Event) {
	t.Helper()
	send(t, sink, events)
	must(t, sink.Close())
}

// store returns the directory of a stored run of events.
func store(t testing.TB, events []model.Event) string {
	t.Helper()
	journal, err := Create(filepath.Join(t.TempDir(), "run"))
	must(t, err)
	sendAndClose(t, journal, events)
	return journal.Dir()
}

func open(t testing.TB, dirs ...string) *Run {
	t.Helper()
	run, err := Open(dirs...)
	must(t, err)
	t.Cleanup(func() { run.Close() })
	return run
}

func document(t failer, run *Run, format Format) string {
	t.Helper()
	var out bytes.Buffer
	must(t, run.Write(&out, format))
	return out.String()
}

func allFormats() []Format {
	formats := make([]Format, len(formatNames))
	for i := range formats {
		formats[i] = Format(i)
	}
	return formats
}

func same[T any](t failer, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(reading{})); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t failer, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Fatalf("want %q in:\n%s", want, got)
		}
	}
}

func refused(t failer, err error, wanted ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error that says %q", wanted)
	}
	contains(t, fmt.Sprint(err), wanted...)
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name)
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o666))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	same(t, path+" (go test -update rewrites it)", string(want), got)
}
