package waits

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// leaksLimit is for each of the two readings of all the leaks.
	leaksLimit = time.Second
	// maxSockets is how many sockets of a process are kept.
	maxSockets = 32
)

// DescribeLeaks adds directories and listening sockets to a census that describes
// processes, in the same order. What cannot be read within two seconds is left out.
func DescribeLeaks(census model.Census, processes []proclist.Process) {
	describeLeaks(census, processes, leaksLimit)
}

func describeLeaks(census model.Census, processes []proclist.Process, limit time.Duration) {
	if len(census.Processes) == 0 {
		return
	}
	processes = processes[:len(census.Processes)]
	dirs := gather(context.Background(), limit, processes, func(_ context.Context, p proclist.Process) string {
		dir, _ := p.Dir()
		return dir
	})
	listeners := gather(context.Background(), limit, processes, func(ctx context.Context, p proclist.Process) []model.Socket {
		return firstSockets(slices.DeleteFunc(socketsOf(ctx, p.PID), func(s model.Socket) bool { return !s.Listening }))
	})
	for i := range census.Processes {
		census.Processes[i].Dir, census.Processes[i].Sockets = dirs[i], listeners[i]
	}
}

// firstSockets sorts sockets, and drops those that repeat or are too many.
func firstSockets(sockets []model.Socket) []model.Socket {
	slices.SortFunc(sockets, func(a, b model.Socket) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Remote, b.Remote), cmp.Compare(a.Local, b.Local))
	})
	sockets = slices.Compact(sockets)
	return sockets[:min(len(sockets), maxSockets)]
}
