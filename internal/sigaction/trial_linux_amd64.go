package sigaction

import "syscall"

const sharingFlags = syscall.CLONE_VM | syscall.CLONE_VFORK | syscall.CLONE_FILES | syscall.CLONE_FS | int(syscall.SIGCHLD) //nolint:unused // the assembly does

// startTrial is that of trial_fork.go with a child that shares our memory, which Go code
// cannot do. Copying it for each trial would add a sixth to the start of "atfrun exec".
//
//go:noescape
func startTrial(sig syscall.Signal, handler *record, mask *signalMask) int
