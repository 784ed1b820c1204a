//go:build !linux && !freebsd && !netbsd

package waits

import (
	"context"

	"github.com/atfrun/atfrun/proclist"
)

// readProcess gives the sockets, since these systems do not tell what a thread waits for.
func readProcess(ctx context.Context, p proclist.Process) process {
	return process{sockets: firstSockets(socketsOf(ctx, p.PID))}
}
