// Package cgroup makes, empties and removes control groups (version 2) under
// the caller's own, on Linux.
//
// Whoever uses a cgroup holds a lock on its directory. One that bears our
// prefix and is not locked belongs to a run that died, and is swept away.
package cgroup
