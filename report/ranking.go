package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

const maxRanked = 5

// A ranking holds the few cases with the most of something, the most first. A case is
// in it once, by its highest attempt.
type ranking[N ~int64 | ~uint64] []ranked[N]

type ranked[N ~int64 | ~uint64] struct {
	id     model.CaseID
	amount N
}

// add leaves out an amount below least, which is not worth a reader's time.
func (r *ranking[N]) add(id model.CaseID, amount, least N) {
	if amount < least {
		return
	}
	all := *r
	if i := slices.IndexFunc(all, func(other ranked[N]) bool { return other.id == id }); i >= 0 {
		all[i].amount = max(all[i].amount, amount)
	} else {
		all = append(all, ranked[N]{id, amount})
	}
	slices.SortStableFunc(all, func(a, b ranked[N]) int { return cmp.Compare(b.amount, a.amount) })
	*r = all[:min(len(all), maxRanked)]
}

func (r ranking[N]) list(format func(N) string) (list cappedList) {
	for _, entry := range r {
		list.add(listedCase{entry.id, format(entry.amount)})
	}
	return list
}

// usageRankings ranks cases by what their trees consumed.
type usageRankings struct {
	cpu    ranking[time.Duration]
	memory ranking[uint64]
}

func (u *usageRankings) add(id model.CaseID, cpu time.Duration, peakMemory uint64) {
	u.cpu.add(id, cpu, time.Second)
	u.memory.add(id, peakMemory, 100<<20)
}

// each calls show with the title and the cases of each ranking.
func (u *usageRankings) each(show func(title string, list cappedList)) {
	show("Most processor time", u.cpu.list(inSeconds))
	show("Most memory", u.memory.list(text.Bytes))
}

func inSeconds(d time.Duration) string { return text.Seconds(d) + "s" }
