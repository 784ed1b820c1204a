//go:build darwin || freebsd || netbsd

package supervisor

import "github.com/atfrun/atfrun/proclist"

// AdoptOrphans does nothing here, where orphans always go to init.
func AdoptOrphans() {}

func (*household) orphans() []proclist.Process { return nil }
func (*household) alone() bool                 { return false }
