package bench

import (
	"math"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/machine"
)

// formatVersion changes only when an older program would misread a report.
const formatVersion = 1

// A Report is the results of one run, as they are saved in JSON.
type Report struct {
	Version int `json:"version"`
	// Machine records the system, kernel, CPU and privileges.
	Machine Machine   `json:"machine"`
	Time    time.Time `json:"time"`
	// Complete is false if the run was cut short.
	Complete bool `json:"complete"`
	// Crowd is the number of bystanders, and Harmed how many of them died.
	Crowd  int `json:"crowd"`
	Harmed int `json:"harmed"`
	// Leak is true if each root had exited before its tree was killed.
	Leak bool `json:"leak,omitempty"`
	// Command is what ran as the shape "command".
	Command    []string   `json:"command,omitempty"`
	Strategies []Strategy `json:"strategies"`
	// Notes tell what was left out or changed, and why.
	Notes          []string `json:"notes,omitempty"`
	Recommendation string   `json:"recommendation"`
	Results        []Result `json:"results"`
}

// A Machine describes the computer that a [Report] was made on, in the strings
// OS, Arch, System, Kernel, Distribution, CPU, Virtual and Privileges and the
// number CPUs. It names no host and no user.
type Machine = machine.Info

// A Strategy is one way of killing that was tried.
type Strategy struct {
	Name string `json:"name"`
	// Baseline marks a way that killtree does not offer: a naive one, or a Killer.
	Baseline bool `json:"baseline"`
	// Killer marks one of [Options.Killers].
	Killer bool `json:"killer,omitempty"`
	// Summary is what a baseline does, a killer's command line, or what auto picked.
	Summary string `json:"summary,omitempty"`
}

// A Result sums up the trials of one strategy against one tree.
type Result struct {
	Strategy string `json:"strategy"`
	Shape    string `json:"shape"`
	Size     int    `json:"size"`
	// Survivors is the most that any trial left, and Lost how many trials left any.
	Survivors int `json:"survivors"`
	Lost      int `json:"lost"`
	// Median is the time in milliseconds from the start of the kill until the tree was
	// gone and the strategy had returned. P95 is the 95th percentile, and Spread the
	// interquartile range. All three are nil if any trial left a survivor.
	Median *float64 `json:"median_ms"`
	P95    *float64 `json:"p95_ms"`
	Spread *float64 `json:"spread_ms"`
	// VsKillpg is Median over that of the killpg baseline, where both have one.
	VsKillpg *float64 `json:"vs_killpg,omitempty"`
	// Start is the median time that starting the root took, in milliseconds.
	Start  float64 `json:"start_ms"`
	Trials []Trial `json:"trials"`
}

// A Trial is one measurement, in milliseconds.
type Trial struct {
	Survivors int     `json:"survivors"`
	Start     float64 `json:"start_ms"`
	// Returned is when the strategy returned, and Gone when the last process was seen to
	// exit, both from the start of the kill. They are 0 if there were survivors.
	Returned float64 `json:"returned_ms,omitempty"`
	Gone     float64 `json:"gone_ms,omitempty"`
}

func (t Trial) elapsed() float64 { return max(t.Returned, t.Gone) }

// ended reports whether every trial ended the whole tree.
func (r Result) ended() bool { return r.Survivors == 0 && r.Median != nil }

func summarise(t trial, samples []sample) Result {
	r := Result{Strategy: t.Strategy, Shape: t.Shape, Size: t.Size}
	var starts, kills []float64
	for _, s := range samples {
		one := Trial{Survivors: s.Survivors, Start: milliseconds(s.Started)}
		if s.Survivors > 0 {
			r.Lost++
			r.Survivors = max(r.Survivors, s.Survivors)
		} else {
			one.Returned, one.Gone = milliseconds(s.Returned), milliseconds(s.Gone)
		}
		r.Trials = append(r.Trials, one)
		starts, kills = append(starts, one.Start), append(kills, one.elapsed())
	}
	r.Start = quantile(starts, 0.5)
	if r.Lost == 0 {
		r.Median, r.P95 = new(quantile(kills, 0.5)), new(quantile(kills, 0.95))
		r.Spread = new(thousandths(quantile(kills, 0.75) - quantile(kills, 0.25)))
	}
	return r
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func thousandths(x float64) float64 { return math.Round(x*1000) / 1000 }

// quantile interpolates between the two nearest values. With no values it returns 0.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	whole, part := math.Modf(q * float64(len(sorted)-1))
	low := int(whole)
	return thousandths(sorted[low] + part*(sorted[min(low+1, len(sorted)-1)]-sorted[low]))
}

func (r *Report) relateToKillpg() {
	g := r.grid()
	for i := range r.Results {
		result := &r.Results[i]
		killpg, _ := g.at(killpgBaseline, tree{result.Shape, result.Size})
		if result.ended() && killpg.ended() && *killpg.Median > 0 {
			result.VsKillpg = new(thousandths(*result.Median / *killpg.Median))
		}
	}
}

// A tree is a shape at one size: a row of the matrix.
type tree struct {
	shape string
	size  int
}

// A grid is a report's results, indexed. Its lists keep the report's order.
type grid struct {
	strategies []string
	shapes     []string
	trees      []tree
	sizes      map[string][]int
	results    map[string]map[tree]Result
}

func (r *Report) grid() grid {
	g := grid{sizes: map[string][]int{}, results: map[string]map[tree]Result{}}
	seen := map[tree]bool{}
	for _, result := range r.Results {
		if g.results[result.Strategy] == nil {
			g.results[result.Strategy] = map[tree]Result{}
			g.strategies = append(g.strategies, result.Strategy)
		}
		if g.sizes[result.Shape] == nil {
			g.shapes = append(g.shapes, result.Shape)
		}
		t := tree{result.Shape, result.Size}
		if !seen[t] {
			seen[t] = true
			g.trees = append(g.trees, t)
			g.sizes[t.shape] = append(g.sizes[t.shape], t.size)
		}
		g.results[result.Strategy][t] = result
	}
	return g
}

func (g grid) at(strategy string, t tree) (Result, bool) {
	result, ok := g.results[strategy][t]
	return result, ok
}

// ofShape returns a strategy's results for one shape, at each size tried.
func (g grid) ofShape(strategy, shape string) []Result {
	var results []Result
	for _, size := range g.sizes[shape] {
		if result, ok := g.at(strategy, tree{shape, size}); ok {
			results = append(results, result)
		}
	}
	return results
}

// score returns the shapes that a strategy ended at every size, and those that it did not.
func (g grid) score(strategy string) (ended, lost []string) {
	for _, shape := range g.shapes {
		switch results := g.ofShape(strategy, shape); {
		case slices.ContainsFunc(results, func(r Result) bool { return !r.ended() }):
			lost = append(lost, shape)
		case len(results) > 0:
			ended = append(ended, shape)
		}
	}
	return ended, lost
}

// startCost is the median over all of a strategy's trials.
func (g grid) startCost(strategy string) float64 {
	var starts []float64
	for _, result := range g.results[strategy] {
		for _, t := range result.Trials {
			starts = append(starts, t.Start)
		}
	}
	return quantile(starts, 0.5)
}
