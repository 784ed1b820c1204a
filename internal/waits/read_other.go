//go:build !linux

package waits

import (
	"context"

	"github.com/atfrun/atfrun/proclist"
)

// readProcess gives the sockets, since these systems do not tell what a thread waits for.
func readProcess(ctx context.Context, p proclist.Process) process {
	return process{sockets: firstSockets(socketsOf(ctx, p.PID))}
}

func readFiles(context.Context, int, selection) fileTable { return fileTable{} }
func readLocks() []listedLock                             { return nil }
func networkOf(int) string                                { return "" }
func readNetwork(context.Context, int) []socket           { return nil }
