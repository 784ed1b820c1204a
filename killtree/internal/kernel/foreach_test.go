package kernel

import (
	"slices"
	"sync"
	"testing"
)

func TestEachCallsOnceForEveryNumber(t *testing.T) {
	for _, n := range []int{0, 1, minParallel - 1, minParallel, 5000} {
		calls := make([]int, n)
		ForEach(n, func(i int) { calls[i]++ })
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("of %d: %v", n, calls)
		}
	}
}

func TestEachPassesOnAPanicOfEitherGoroutine(t *testing.T) {
	defer func() {
		if got := recover(); got != "broken" {
			t.Errorf("recovered %v", got)
		}
	}()
	var both sync.WaitGroup
	both.Add(2)
	ForEach(minParallel, func(int) {
		both.Done()
		both.Wait()
		panic("broken")
	})
}
