package bench

import (
	"runtime"
	"testing"
)

// These report ratios of medians within one run, which carry over between
// machines as times do not. Run them with -benchtime 10x.

func needLargeTrees(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("only Linux grows trees this large")
	}
}

// measure adds each strategy's times to those gathered so far.
func measure(b *testing.B, times map[string][]float64, opts Options) {
	b.Helper()
	r, err := Run(b.Context(), opts)
	if err != nil {
		b.Fatal(err)
	}
	for _, result := range r.Results {
		if !result.ended() || r.Harmed > 0 {
			b.Fatalf("%s left %d survivors, and %d bystanders died", result.Strategy, result.Survivors, r.Harmed)
		}
		for _, t := range result.Trials {
			times[result.Strategy] = append(times[result.Strategy], t.elapsed())
		}
	}
}

// BenchmarkTreeOf1000 aims at auto/killpg of at most 1.3, and walk/killpg of at most 2.5.
func BenchmarkTreeOf1000(b *testing.B) {
	needLargeTrees(b)
	for _, shape := range []string{"wide", "deep"} {
		b.Run(shape, func(b *testing.B) {
			times := map[string][]float64{}
			for b.Loop() {
				measure(b, times, Options{
					Strategies: []string{killpgBaseline, "auto", "walk"}, Shapes: []string{shape}, Sizes: []int{1000},
					Repetitions: 1, NoWarmup: len(times) > 0,
				})
			}
			killpg := quantile(times[killpgBaseline], 0.5)
			b.ReportMetric(0, "ns/op") // it would be mostly the growing
			b.ReportMetric(killpg, "killpg-ms")
			b.ReportMetric(quantile(times["auto"], 0.5)/killpg, "auto/killpg")
			b.ReportMetric(quantile(times["walk"], 0.5)/killpg, "walk/killpg")
		})
	}
}

// BenchmarkTenAmong5000 aims at crowded/quiet of at most 2.
func BenchmarkTenAmong5000(b *testing.B) {
	needLargeTrees(b)
	opts := Options{Strategies: []string{"auto", "walk"}, Shapes: []string{"wide"}, Sizes: []int{10}, Repetitions: 5}
	quiet, crowded := map[string][]float64{}, map[string][]float64{}
	for b.Loop() {
		opts.Crowd = 0
		measure(b, quiet, opts)
		opts.Crowd = 5000
		measure(b, crowded, opts)
	}
	b.ReportMetric(0, "ns/op")
	for _, name := range opts.Strategies {
		alone := quantile(quiet[name], 0.5)
		b.ReportMetric(alone, name+"-quiet-ms")
		b.ReportMetric(quantile(crowded[name], 0.5)/alone, name+"-crowded/quiet")
	}
}
