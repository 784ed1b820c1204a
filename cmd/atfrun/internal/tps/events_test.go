package tps

import (
	"cmp"
	"os"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report"
)

func stored(t failer, parent, stream string) (results []model.Result, summary report.Summary) {
	dir, _ := os.MkdirTemp(parent, "")
	journal, err := report.Create(dir)
	if err == nil {
		err = cmp.Or(Store(strings.NewReader(stream), journal), journal.Close())
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	run, err := report.Open(dir)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer run.Close()
	for result, err := range run.Results() {
		if err != nil {
			t.Fatalf("%v", err)
		}
		results = append(results, *result)
	}
	return results, run.Summary()
}

func TestRoundTrip(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		want, stream := drawRun(t)
		if rapid.Bool().Draw(t, "through a console") {
			stream = "login: root\r\n" + strings.ReplaceAll(stream, "\n", "\r\n") + "# "
		}
		got, summary := stored(t, dir, stream)
		if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || !summary.Complete {
			t.Fatalf("%+v (-want +got):\n%s", summary, diff)
		}
	})
}

func TestLongOutputKeepsItsEnds(t *testing.T) {
	long := "first" + strings.Repeat("x", 3*pieceSize) + "last"
	results, _ := stored(t, t.TempDir(), with(" out", long))
	got := results[0].Stdout
	if got.Size() != int64(len(long))+1 || string(got.Head) != long[:keptAtEachEnd] || string(got.Tail) != long[len(long)+1-keptAtEachEnd:]+"\n" {
		t.Errorf("kept %d and %d bytes of %d", len(got.Head), len(got.Tail), got.Size())
	}
}
