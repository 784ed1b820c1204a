//go:build !linux

package waits

import (
	"context"

	"github.com/atfrun/atfrun/proclist"
)

func waitingIn(_ context.Context, p proclist.Process) string {
	usage, _ := p.Usage() // a process that cannot be read is like no other
	return usage.WaitingIn
}
