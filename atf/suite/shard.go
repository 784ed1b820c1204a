package suite

import (
	"cmp"
	"container/heap"
	"fmt"
	"hash/fnv"
	"math/bits"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// Shard divides cases into count parts and returns the one numbered index,
// from 1, in its original order. It panics if there is no such part.
//
// The division depends only on the cases' IDs and on timings, not on their
// order, so machines that agree on those run each case exactly once between
// them. With timings the parts take about equally long, a case that has none
// counting as the median. Without timings, they differ by at most one case.
func Shard(cases []model.Case, index, count int, timings map[model.CaseID]time.Duration) ([]model.Case, model.Shard) {
	if index < 1 || index > count {
		panic(fmt.Sprintf("suite: there is no shard %d of %d", index, count))
	}
	durations := estimateDurations(cases, timings)
	order := make([]int, len(cases))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(durations[b], durations[a]), cases[a].ID().Compare(cases[b].ID()), a-b)
	})

	// The longest case that is left goes to the part that has the least so far.
	parts := make(partHeap, min(count, len(cases)))
	for i := range parts {
		parts[i].index = i + 1
	}
	digest := fnv.New64a()
	fmt.Fprintf(digest, "%d\x00", count)
	chosen := make([]bool, len(cases))
	for _, i := range order {
		chosen[i] = parts[0].index == index
		fmt.Fprintf(digest, "%s\x00%d\x00", cases[i].ID(), parts[0].index)
		parts[0].load += durations[i]
		heap.Fix(&parts, 0)
	}

	var own []model.Case
	for i, c := range cases {
		if chosen[i] {
			own = append(own, c)
		}
	}
	return own, model.Shard{Index: index, Count: count, Division: fmt.Sprintf("%016x", digest.Sum64())}
}

func estimateDurations(cases []model.Case, timings map[model.CaseID]time.Duration) []time.Duration {
	// Even a skipped case costs something; at no cost they would all go to one part.
	const least = time.Millisecond
	durations := make([]time.Duration, len(cases))
	var known []time.Duration
	for i, c := range cases {
		if timing, ok := timings[c.ID()]; ok {
			durations[i] = max(timing, least)
			known = append(known, durations[i])
		}
	}
	median := least
	if len(known) > 0 {
		slices.Sort(known)
		median = known[len(known)/2]
	}
	for i := range durations {
		durations[i] = cmp.Or(durations[i], median)
	}
	return durations
}

type part struct {
	index int
	load  time.Duration
}

// A partHeap has the lightest part first. It never grows or shrinks.
type partHeap []part

func (h partHeap) Len() int      { return len(h) }
func (h partHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h partHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].load, h[j].load), h[i].index-h[j].index) < 0
}
func (h *partHeap) Push(any) { panic("suite: the number of shards is fixed") }
func (h *partHeap) Pop() any { panic("suite: the number of shards is fixed") }

// Shuffle reorders cases by seed. The same cases and seed give the same order
// on every system and in every release, so that a printed seed can be reused.
// That is why the generator, SplitMix64, is written out here.
func Shuffle(cases []model.Case, seed uint64) {
	for i := len(cases) - 1; i > 0; i-- {
		seed += 0x9e3779b97f4a7c15
		random := (seed ^ seed>>30) * 0xbf58476d1ce4e5b9
		random = (random ^ random>>27) * 0x94d049bb133111eb
		j, _ := bits.Mul64(random^random>>31, uint64(i+1))
		cases[i], cases[j] = cases[j], cases[i]
	}
}
