package history

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/caseorder"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func idOf(name string) model.CaseID { return model.CaseID{Program: "dir/t_program", Name: name} }

func resultOf(name string, verdict model.Verdict, took time.Duration) model.Result {
	return model.Result{Attempt: model.Attempt{Case: idOf(name)}, Outcome: model.Outcome{Verdict: verdict}, Occupied: took}
}

// record times a run of the suite at root, and returns what the next run would read.
func record(t testing.TB, root string, results ...model.Result) caseorder.Estimates {
	s := NewStopwatch(root)
	for _, result := range results {
		must(t, s.Event(&model.CaseFinished{Result: result}))
	}
	must(t, s.Close())
	return NewStopwatch(root).Earlier()
}

func TestOnlyACaseThatRanToItsEndGetsShorter(t *testing.T) {
	t.Setenv("ATFRUN_STORE", t.TempDir())
	var first []model.Result
	for name := range strings.FieldsSeq("unselected faster instant skipped failed broken slower \xff") {
		first = append(first, resultOf(name, model.Passed, time.Minute))
	}
	record(t, "suite", first...)
	record(t, "another suite", resultOf("unselected", model.Passed, time.Second))
	got := record(t, "suite",
		resultOf("faster", model.Passed, time.Second), resultOf("instant", model.Passed, time.Millisecond),
		resultOf("skipped", model.Skipped, time.Millisecond), resultOf("failed", model.Failed, time.Second),
		resultOf("broken", model.Broken, time.Second), resultOf("slower", model.Broken, time.Hour),
		resultOf("repeated", model.Passed, 2*time.Second), resultOf("repeated", model.Passed, time.Second))
	want := caseorder.Estimates{idOf("faster"): time.Second, idOf("slower"): time.Hour, idOf("repeated"): 2 * time.Second}
	for name := range strings.FieldsSeq("unselected skipped failed broken \xff") {
		want[idOf(name)] = time.Minute
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func manyResults(count int) (results []model.Result) {
	for i := range count {
		results = append(results, resultOf(fmt.Sprint("case_", i), model.Passed, time.Duration(1+i)*time.Second))
	}
	return results
}

func TestOnlyTheLongestCasesAndLatestSuitesAreKept(t *testing.T) {
	t.Setenv("ATFRUN_STORE", t.TempDir())
	if got := record(t, "old", manyResults(maxEstimates+1)...); len(got) != maxEstimates || got[idOf("case_0")] != 0 {
		t.Errorf("%d estimates were kept, and the shortest is %v", len(got), got[idOf("case_0")])
	}
	old := string(estimatesFileOf("old"))
	must(t, os.Chtimes(old, time.Time{}, time.Now().Add(-time.Hour)))
	for i := range maxSuites - 1 {
		must(t, os.WriteFile(filepath.Join(filepath.Dir(old), fmt.Sprint(i)), nil, 0o600))
	}
	if latest := record(t, "new", manyResults(1)...); len(latest) != 1 || len(record(t, "old")) != 0 {
		t.Error("want the oldest suite's file to be removed, and the latest kept")
	}
}

func TestADamagedFileIsReplaced(t *testing.T) {
	t.Setenv("ATFRUN_STORE", t.TempDir())
	record(t, "suite", manyResults(1)...)
	const entry = `[{"case":{"program":"p","name":"n"},"took_ns":5000000000}`
	for _, text := range []string{"", "\x00", entry, entry + strings.Repeat(" ", maxEstimatesSize) + "]"} {
		must(t, os.WriteFile(string(estimatesFileOf("suite")), []byte(text), 0o600))
		if got := record(t, "suite", manyResults(2)...); len(got) != 2 {
			t.Errorf("after %.80q: got %v", text, got)
		}
	}
}

func TestEstimatesMakeNoStore(t *testing.T) {
	store := filepath.Join(t.TempDir(), "store")
	t.Setenv("ATFRUN_STORE", store)
	record(t, "suite", manyResults(1)...)
	if _, err := os.Stat(store); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("want no store, got %v", err)
	}
}

// BenchmarkFullEstimates is the most that estimates add to a run.
func BenchmarkFullEstimates(b *testing.B) {
	b.Setenv("ATFRUN_STORE", b.TempDir())
	record(b, "suite", manyResults(maxEstimates)...)
	for b.Loop() {
		s := NewStopwatch("suite")
		must(b, s.Event(&model.CaseFinished{Result: resultOf("one", model.Passed, time.Hour)}))
		must(b, s.Close())
	}
}
