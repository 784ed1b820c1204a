//go:build unix && !linux

package signals

import (
	"fmt"
	"syscall"
)

// raiseDefault sends us sig with its default action. Without cgo these systems
// offer no way to remove Go's handlers, which answer SIGSEGV with a stack trace
// and SIGUSR1 with nothing, other than to become another program.
func raiseDefault(sig syscall.Signal) {
	script := fmt.Sprintf("kill -%d $$; exit %d", int(sig), 128+int(sig))
	if sig == syscall.SIGQUIT {
		script = "exec /bin/kill -QUIT $$" // bash, which is macOS's sh, always ignores it
	}
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", script}, nil) // the caller exits
}
