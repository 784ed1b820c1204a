// Package supervisor keeps a scope in a process of its own: this program, run
// again. Only a separate process can end a tree after its owner got SIGKILL,
// give each orphan a known owner, and change what children inherit without
// changing the owner.
//
// The owner, which is the process that started the supervisor, holds a [Client],
// and the two talk over a socket pair. A supervisor either serves one job slot,
// command after command, or is a stand-in: it takes the place of a single
// exec.Cmd, passes on its descriptors and ends as the command ended.
package supervisor

import "errors"

// ErrDied means that a supervisor ended while processes of its tree were running.
var ErrDied = errors.New("the supervisor process died")

// ErrUnreaped means that a wait for a stand-in's exec.Cmd may never end.
var ErrUnreaped = errors.New("the supervisor process was killed, but a tracer or the kernel holds it")
