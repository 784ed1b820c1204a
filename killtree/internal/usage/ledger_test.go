package usage

import (
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

const root, outside = 10, 1

func reading(pid, parent int, seconds time.Duration) Reading {
	return Reading{ID: proclist.ID{PID: pid, Start: 1}, Parent: parent, CPU: seconds * time.Second, Memory: 100}
}

func TestEachSecondIsCountedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		allAreReaped bool
		samples      [][]Reading
		killed       []int
		account      kernel.Account
		want         time.Duration
	}{
		"a reaper's account is whole": {
			allAreReaped: true, samples: [][]Reading{{reading(root, outside, 1), reading(11, outside, 2)}}, killed: []int{11},
			account: kernel.Account{ReapedCPU: 4 * time.Second}, want: 4,
		},
		"a child that the root waited for": {
			samples: [][]Reading{{reading(root, outside, 1), reading(11, root, 2)}},
			account: kernel.Account{ReapedCPU: 3 * time.Second}, want: 3,
		},
		"a child that was killed with the root": {
			samples: [][]Reading{{reading(root, outside, 1), reading(11, root, 2)}}, killed: []int{root, 11},
			account: kernel.Account{ReapedCPU: time.Second}, want: 3,
		},
		"a child that became a daemon": {
			samples: [][]Reading{{reading(root, outside, 1), reading(11, root, 2)}, {reading(11, outside, 5)}}, killed: []int{11},
			account: kernel.Account{ReapedCPU: time.Second}, want: 6,
		},
		"a daemon and its worker that ended early": {
			samples: [][]Reading{{reading(root, outside, 1), reading(11, outside, 2), reading(12, 11, 4)}, {reading(root, outside, 1)}},
			account: kernel.Account{ReapedCPU: time.Second}, want: 7,
		},
		"a worker that its daemon waited for": {
			samples: [][]Reading{{reading(11, outside, 2), reading(12, 11, 4)}, {reading(11, outside, 6)}}, killed: []int{11}, want: 6,
		},
		"a root of which the kernel says nothing": {samples: [][]Reading{{reading(root, outside, 2)}}, want: 2},
		"a job object's account is whole": {
			samples: [][]Reading{{reading(root, outside, 1)}}, account: kernel.Account{ReapedCPU: time.Second, ContainerCPU: 9 * time.Second}, want: 9,
		},
	} {
		t.Run(name, func(t *testing.T) {
			ledger := Ledger{AllAreReaped: c.allAreReaped}
			ledger.AddRoot(root)
			for _, sample := range c.samples {
				ledger.AddSample(ledger.BeginSample(), sample)
			}
			ledger.AddAccount(c.account)
			var killed []proclist.Process
			for _, pid := range c.killed {
				killed = append(killed, proclist.Process{ID: proclist.ID{PID: pid}})
			}
			ledger.Close(killed)
			if got := ledger.Totals(kernel.Limits{}).CPU; got != c.want*time.Second {
				t.Errorf("got %v, want %v", got, c.want*time.Second)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	var ledger Ledger
	two := []Reading{reading(root, outside, 0), reading(11, root, 0)}
	ledger.AddSample(ledger.BeginSample(), two)
	ledger.AddSample(ledger.BeginSample(), two[:1])
	// A peak that may be the supervisor's own is shown, but passes no limit.
	ledger.AddAccount(kernel.Account{PeakMemory: 500})
	if got := ledger.Totals(kernel.Limits{Memory: 200, Processes: 2}); got != (Totals{PeakMemory: 500}) {
		t.Errorf("at the limits: %+v", got)
	}
	tight := kernel.Limits{Memory: 199, Processes: 1}
	if got := ledger.Totals(tight); !got.OverMemory || !got.OverProcesses {
		t.Errorf("past the limits: %+v", got)
	}

	slow := ledger.BeginSample()
	ledger.ForgetExcess()
	ledger.AddSample(slow, two)
	if got := ledger.Totals(tight); got != (Totals{PeakMemory: 500}) {
		t.Errorf("a sample from before the limits were set counts against them: %+v", got)
	}
	ledger.AddAccount(kernel.Account{ProvenMemory: 300, OutOfProcesses: true})
	if got := ledger.Totals(tight); !got.OverMemory || !got.OverProcesses {
		t.Errorf("by the kernel's word: %+v", got)
	}
}

func TestAChildThatBorrowsItsParentsMemoryIsNotCounted(t *testing.T) {
	sized := func(pid, parent int, memory uint64) Reading {
		return Reading{ID: proclist.ID{PID: pid}, Parent: parent, Memory: memory, Resident: memory}
	}
	var ledger Ledger
	parent := sized(root, outside, 1000)
	for _, step := range []struct {
		child Reading
		want  uint64
	}{
		{sized(11, root, 1000), 1000},
		{sized(12, root, 1010), 1000},
		{sized(13, root, 500), 1500},
		{sized(14, root, 1000), 1500},
		{sized(14, root, 1000), 2000},
	} {
		ledger.AddSample(ledger.BeginSample(), []Reading{parent, step.child})
		if got := ledger.Totals(kernel.Limits{}).PeakMemory; got != step.want {
			t.Errorf("with %+v the peak is %d, want %d", step.child, got, step.want)
		}
	}
}
