package probe

import (
	"strings"
	"testing"
)

// matrixOf makes a report from lines of "CELLS: ANSWER", of which the later wins.
func matrixOf(t *testing.T, system string, lines ...string) *Report {
	report, at := reportOf(system), map[cell]int{}
	for _, line := range lines {
		name, answer, _ := strings.Cut(line, ": ")
		cells, err := chooseCells(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range cells {
			if _, known := at[c]; !known {
				at[c], report.Probes = len(report.Probes), append(report.Probes, Result{})
			}
			r := answered(c.name(), answer, 9)
			if answer == cannotRun {
				r = Result{Probe: r.Probe, Status: Unavailable, Answer: answer, Reason: noSignal(c.signal).Error()}
			}
			report.Probes[at[c]] = r
		}
	}
	return report
}

func wantText(t *testing.T, want string, reports ...*Report) {
	t.Helper()
	var text strings.Builder
	if err := WriteText(&text, TextOptions{}, reports...); err != nil || !strings.Contains(text.String(), want) {
		t.Errorf("got %v and\n%s\nwant it to have%s", err, &text, want)
	}
}

func TestSignalsThatBehaveAlikeShareRows(t *testing.T) {
	wantText(t, `
           running  vfork
SIGHUP SIGTERM
  default  dies     dies
SIGQUIT
  default  dies     later

An effect came at once, unless it came "after" the step that released the
target; until then the signal was pending. Unless an answer says that kill
failed, it succeeded.

Cannot run here, because this system has no SIGEMT.
`, matrixOf(t, "One", "HUP,QUIT,TERM/default/running,vfork: dies", "QUIT/default/vfork: later", "EMT: "+cannotRun))
}

func TestComparedMatricesShowOnlyWhereTheyDiffer(t *testing.T) {
	one := matrixOf(t, "One", "HUP,INT,TERM,KILL: dies", "PWR: dies")
	two := matrixOf(t, "Two", "HUP,INT,TERM,KILL: dies", "PWR: "+cannotRun,
		"HUP,TERM/default,blocked/stopped,vfork: waits", "KILL/default/vfork: waits")
	none := matrixOf(t, "None", "HUP: "+cannotRun)
	wantText(t, `
                                  One   Two
SIGHUP SIGTERM
  default,blocked  stopped,vfork  dies  waits
SIGKILL
  default          vfork          dies  waits

Of the 64 cells of the signal matrix that two machines answered, 9 differ.
None answered none: this system has no SIGHUP.
`, one, two, none)
	if _, html := rendered(t, one, two); !strings.Contains(html, ">SIGHUP SIGTERM</th>") || !strings.Contains(html, `id="SIGHUP/default/vfork"`) {
		t.Errorf("the page lacks the differences or their evidence:\n%s", html)
	}
}

func TestCoresAreComparedOnlyWhereTheyCouldBeDumped(t *testing.T) {
	one, two := matrixOf(t, "One", "QUIT/default: dumps core"), matrixOf(t, "Two", "QUIT/default: dies")
	wantText(t, "answered, 4 differ.", one, two)
	two.CoresOff = "no room"
	wantText(t, "answered, 0 differ.\nCore dumps are not compared. On Two they were off: no room.", one, two)
}

func TestAReportOfTheFirstReleaseOpens(t *testing.T) {
	old, err := Load("testdata/4010a21.json")
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, "term-stopped-default  ->  held until SIGCONT  [1/1]", old)
	wantText(t, "Cannot run here, because this system has no job objects:\n  job-nested\n", old)
	wantText(t, "≠ kill-stopped ", old, reportOf("New", answered("kill-stopped", "stays stopped", 9), answered("SIGKILL/default/stopped", "dies", 9)))
}
