// Package cgroup makes, empties and removes control groups (version 2) under
// the caller's own, on Linux.
//
// Whoever uses a cgroup holds a lock on its directory. A cgroup that has our
// prefix and is not locked is stale: its run has died, and [RemoveStale] removes
// it.
package cgroup
