package report

import (
	"fmt"
	"io"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

// BenchmarkLiveCase is what reporting adds to each case of a run in a pipe.
func BenchmarkLiveCase(b *testing.B) {
	journal, err := Create(b.TempDir())
	must(b, err)
	sink := Tee(journal, new(Tally), NewConsole(io.Discard, ConsoleOptions{}))
	defer sink.Close()
	events := passes("dir/program:case")[2:4]
	b.ReportAllocs()
	for b.Loop() {
		send(b, sink, events)
	}
}

// BenchmarkCreate is what starting a run costs in a full store.
func BenchmarkCreate(b *testing.B) {
	s := Store{b.TempDir()}
	for i := range keepInAll {
		finish(b, s, fmt.Sprint("suite", i))
	}
	for b.Loop() {
		finish(b, s, "suite")
	}
}

// BenchmarkDocuments should show the same time per case at both sizes.
func BenchmarkDocuments(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		results := make([]model.Result, size)
		for i := range results {
			results[i] = resultOf(fmt.Sprintf("dir/t_%d:case_%d", i/100, i), model.Passed, "")
		}
		dir := store(b, eventsOf(8, results...))
		for _, format := range allFormats() {
			b.Run(fmt.Sprint(format, "/", size), func(b *testing.B) {
				for b.Loop() {
					run, err := Open(dir)
					must(b, err)
					must(b, run.Write(io.Discard, format))
					must(b, run.Close())
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(size), "ns/case")
			})
		}
	}
}
