// Package supervisor keeps a scope in a process of its own: this program, run
// again. Only a separate process can end a tree after its owner got SIGKILL,
// give each orphan a known owner, and change what children inherit without
// changing the owner.
//
// The owner holds a [Client] and the two talk over a socket pair. A supervisor
// either serves one job slot, command after command, or stands in for a single
// exec.Cmd, passing on its descriptors and ending as the command ended.
package supervisor

import "errors"

// ErrDied means that a supervisor ended while it had processes in its care.
var ErrDied = errors.New("the supervisor process died")
