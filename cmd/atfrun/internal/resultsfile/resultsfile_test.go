package resultsfile

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read returns the output and attachments of the one result at path, and whether its run is green.
func read(t *testing.T, path string) (output string, green bool) {
	t.Helper()
	dir, release, err := Unpack(path)
	must(t, err)
	defer release()
	run, err := report.Open(dir)
	must(t, err)
	defer run.Close()
	for result, err := range run.Results() {
		must(t, err)
		output += string(result.Stdout.Head)
		for _, attached := range result.Attachments {
			output += string(attached.Content.Head)
		}
	}
	return output, run.Summary().Green()
}

func TestLifeOfAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	start := func() (*report.Journal, error) { return report.Create("live") }
	must(t, os.WriteFile("r.db", nil, 0o600)) // as mktemp leaves it
	w, err := Create("r.db", start)
	must(t, err)
	const printed = "end\nfile 1 x\n\x00"
	id := model.CaseID{Program: "p", Name: "c"}
	must(t, w.Event(&model.RunStarted{}))
	must(t, w.Event(&model.RunPlanned{Cases: []model.CaseID{id}, Rounds: 1}))
	must(t, w.Event(&model.CaseFinished{Result: model.Result{
		Attempt: model.Attempt{Case: id, Round: 1, Try: 1}, Outcome: model.Outcome{Verdict: model.Passed}, Stdout: model.Output{Head: []byte(printed[:4])},
		Attachments: []model.Attachment{{Name: "a.log", Content: model.Output{Head: []byte(printed[4:])}}},
	}}))
	if output, green := read(t, "r.db"); output != printed || green {
		t.Errorf("while running: %q, green %v", output, green)
	}

	must(t, w.Event(&model.RunFinished{Ending: model.Completed}))
	must(t, w.Close())
	must(t, w.Close())
	if _, err := Create("r.db", start); err == nil {
		t.Error("a finished run was overwritten")
	}
	must(t, os.Rename("r.db", "moved"))
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("more than the file is left: %v", entries)
	}
	if output, green := read(t, "moved"); output != printed || !green {
		t.Errorf("when finished: %q, green %v", output, green)
	}
}

func TestUnknownInterfaceIsKept(t *testing.T) {
	later, err := report.Open("../../../../report/testdata/runs/v1-later-kind")
	must(t, err)
	defer later.Close()
	t.Chdir(t.TempDir())
	w, err := Create("r.db", func() (*report.Journal, error) { return report.Create("live") })
	must(t, err)
	must(t, later.Replay(w))
	must(t, w.Close())

	dir, release, err := Unpack("r.db")
	must(t, err)
	defer release()
	run, err := report.Open(dir)
	must(t, err)
	defer run.Close()
	var got strings.Builder
	must(t, run.Write(&got, report.Text))
	for _, want := range []string{"new:fails  ->  failed: 2 is not 3", "interface: futuretest", "FAILED  3 cases"} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("want %q in:\n%s", want, &got)
		}
	}
}

func TestRefusals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.db")
	for content, want := range map[string]string{
		"":                                "is not a results file",
		"SQLite format 3\x00":             "kyua's SQLite results files",
		"atfrun-results 2\n":              `format version "2"`,
		header + "running \"/absent\"\n":  "did not finish",
		header + "file 9 a\nshort":        "cut short",
		header + "file 1 a\nx":            "cut short",
		header + "file 1 ../out\nxend\n":  "damaged",
		header + "file -1 a\nend\n":       "damaged",
		header + "file 1 sub/in\nxend\n":  "damaged",
		header + strings.Repeat("x", 1e5): "damaged",
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		if _, _, err := Unpack(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v; want %q", content, err, want)
		}
	}
}

func FuzzExtract(f *testing.F) {
	f.Add("#unning \"x\"\nfile 2 a\nxyfile 0 b\nend\n")
	f.Fuzz(func(t *testing.T, content string) {
		outer := t.TempDir()
		inner := filepath.Join(outer, "inner")
		must(t, os.Mkdir(inner, 0o700))
		_ = extract(bufio.NewReader(strings.NewReader(content)), inner)
		if entries, _ := os.ReadDir(outer); len(entries) != 1 {
			t.Errorf("wrote outside its directory: %v", entries)
		}
	})
}
