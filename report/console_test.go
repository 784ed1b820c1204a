package report

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// A fakeTerminal obeys the few sequences that a console may send, and fails the test on any other.
type fakeTerminal struct {
	t             *testing.T
	columns, rows int
	lines         []string
	row           int
}

var terminalToken = regexp.MustCompile(`^(?:\x1b\[(?:\?7[lh]|[0-9;]*m|J|(\d+)A)|\r|\n|[^\x00-\x08\x0a-\x1f\x7f-\x9f]+)`)

func (f *fakeTerminal) size() (columns, rows int) { return f.columns, f.rows }

func (f *fakeTerminal) Write(data []byte) (int, error) {
	for rest := string(data); rest != ""; {
		token := terminalToken.FindStringSubmatch(rest)
		if token == nil {
			f.t.Errorf("the terminal was sent %.20q", rest)
			break
		}
		rest = rest[len(token[0]):]
		for len(f.lines) <= f.row {
			f.lines = append(f.lines, "")
		}
		switch {
		case token[0] == "\n":
			f.row++
		case token[0] == "\x1b[J":
			f.lines = f.lines[:f.row]
		case token[1] != "":
			up, _ := strconv.Atoi(token[1])
			f.row -= up
		case token[0] != "\r" && token[0][0] != '\x1b':
			f.lines[f.row] += token[0]
		}
	}
	return len(data), nil
}

func (f *fakeTerminal) String() string { return strings.Join(f.lines, "\n") + "\n" }

// watch runs a test against a console on a terminal, with the clock at the start of the sample runs.
func watch(t *testing.T, test func(*testing.T, *Console, *fakeTerminal)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(epoch))
		screen := &fakeTerminal{t: t, columns: 80, rows: 24}
		console := newConsole(screen, ConsoleOptions{Color: true, StoredIn: "/runs/1"}, screen)
		defer console.Close()
		test(t, console, screen)
	})
}

func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestTerminalLayout(t *testing.T) {
	watch(t, func(t *testing.T, console *Console, screen *fakeTerminal) {
		for _, event := range sampleEvents() {
			must(t, console.Event(event))
			if started, ok := event.(*model.CaseStarted); ok && started.Case.Name == "shutdown" {
				must(t, console.Event(&model.CaseSlow{Attempt: started.Attempt, Elapsed: time.Second, Limit: 2 * time.Second}))
			}
			wait(refreshEvery)
		}
		must(t, console.Close())
		golden(t, "sample.terminal", screen.String())
	})
}

func TestStatus(t *testing.T) {
	watch(t, func(t *testing.T, console *Console, screen *fakeTerminal) {
		send(t, console, passes("p:done", "p:running", "p:later", "p:last")[:5])
		wait(62 * time.Second)
		above := "  Starting 4 cases, 1 job, strategy reaper\n      PASS [   0.012s] p:done\n"
		status := "   Running [  0:01:02] ━━━━━─────────────── 1/4: 1 passed\n           [    62.0s] p:running\n"
		same(t, "running", above+status, screen.String())

		console.Notice("interrupted")
		above += "interrupted\n"
		same(t, "after a notice", above+status, screen.String())

		console.Suspend()
		wait(time.Hour)
		same(t, "suspended", above, screen.String())
		console.Resume()
		// The cases were paused too, and so was the time that they have run.
		same(t, "resumed", above+strings.Replace(status, "0:01:02", "1:01:02", 1), screen.String())
	})
}

func TestStatusFitsTheScreen(t *testing.T) {
	watch(t, func(t *testing.T, console *Console, screen *fakeTerminal) {
		var ids []string
		for i := range 64 {
			ids = append(ids, fmt.Sprint(strings.Repeat("試験🙂e\u0301", i), hostile, i))
		}
		events := passes(ids...)
		send(t, console, slices.DeleteFunc(events[:len(events)-1], func(event model.Event) bool {
			_, finished := event.(*model.CaseFinished)
			return finished
		}))
		wait(refreshEvery)
		contains(t, screen.String(), "and 57 more")
		for columns := 130; columns >= 0; columns-- {
			console.mu.Lock()
			screen.columns, screen.rows = columns, 1+columns/3
			console.mu.Unlock()
			wait(refreshEvery)
			status := screen.lines[1:]
			if len(status) > max(screen.rows/2, 1) {
				t.Fatalf("%d lines on a screen of %d", len(status), screen.rows)
			}
			for _, line := range status {
				if text.Width(line) >= columns {
					t.Fatalf("too wide for %d columns: %q", columns, line)
				}
			}
		}
	})
}

func TestHostileTextDrivesNoTerminal(t *testing.T) {
	watch(t, func(t *testing.T, console *Console, screen *fakeTerminal) {
		console.Notice(hostile)
		sendAndClose(t, console, eventsFilledWith(hostile))
		contains(t, screen.String(), `esc\x1b[2J\x1b]0;title\x07`)
		checkPrintable(t, screen.String())
	})
}

func consoleOutput(t *testing.T, options ConsoleOptions, events []model.Event) string {
	var out bytes.Buffer
	sendAndClose(t, NewConsole(&out, options), events)
	return out.String()
}

func TestFailureShowsTheEndOfItsOutput(t *testing.T) {
	r := resultOf("-p:it's", model.Failed, "why")
	for i := range 1000 {
		r.Stdout.Head = fmt.Appendf(r.Stdout.Head, "line %d\n", i)
	}
	r.Stderr = outputOf(strings.Repeat("é", 100_000) + "!")
	var out bytes.Buffer
	send(t, NewConsole(&out, ConsoleOptions{}), eventsOf(1, r)[:4])
	contains(t, out.String(), "    stdout (last 30 lines of 8.7 KiB):\n    | line 970\n", "| line 999\n    stderr:\n    | ...éé", "é!\n",
		`    rerun: atfrun test -k 'my suite/Kyuafile' -- '-p:it'\''s'`+"\n")
	if out.Len() > 3000 {
		t.Errorf("%d bytes were shown", out.Len())
	}
}

func TestConsoleOptions(t *testing.T) {
	failed := resultOf("p:a", model.Failed, "why")
	failed.Stdout = outputOf("seen live\n")
	same(t, "bare", "p:a  ->  failed: why  [0.012s]\n", consoleOutput(t, ConsoleOptions{Bare: true}, eventsOf(1, failed)))

	var warnings bytes.Buffer
	plain := consoleOutput(t, ConsoleOptions{Warnings: &warnings}, sampleEvents())
	same(t, "warnings", "warning: fs/t_mkdir: unknown property X-owner\n", warnings.String())
	coloured := consoleOutput(t, ConsoleOptions{Warnings: &warnings, Color: true}, sampleEvents())
	contains(t, coloured, "\x1b[32;1mpassed")
	same(t, "the text under the colour", plain, text.Block(coloured))
}

func TestInterruptedCasesAreListedApart(t *testing.T) {
	stopped := resultOf("p:stopped", model.Broken, "Test case was interrupted")
	stopped.Interrupted = true
	contains(t, consoleOutput(t, ConsoleOptions{}, eventsOf(1, resultOf("p:a", model.Failed, "why"), stopped)),
		"Interrupted:\n  p:stopped  after 12ms\n\nFailures:\n  p:a  failed: why\n\n")
}

func TestSummaryListsAreBounded(t *testing.T) {
	var results []model.Result
	for i := range maxListed + 7 {
		results = append(results, resultOf(fmt.Sprint("p:", i), model.Failed, "why"))
	}
	contains(t, consoleOutput(t, ConsoleOptions{}, eventsOf(1, results...)), "  p:49  failed: why\n  and 7 more\n", ": 57 failed\n")
}

func TestPrintableWriterIgnoresHowWritesAreSplit(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "\r", "\n", "\x1b", "[", "31", ";", "m", "K", "é", "日", "\u009b", "\xe6", "\x97", "🙂"})
	rapid.Check(t, func(t *rapid.T) {
		whole := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		var out bytes.Buffer
		w := NewPrintableWriter(&out)
		for chunk := range slices.Chunk([]byte(whole), rapid.IntRange(1, 5).Draw(t, "size")) {
			_, err := w.Write(chunk)
			must(t, err)
		}
		must(t, w.Close())
		same(t, "output", text.Block(whole), out.String())
	})
}
