//go:build darwin || netbsd

package supervisor

import "github.com/atfrun/atfrun/proclist"

// AdoptOrphans does nothing here, where orphans always go to init.
func AdoptOrphans() {}

func (*childRegistry) prepareForOrphans()                 {}
func (*childRegistry) inheritOrphansOf(*Client)           {}
func (*childRegistry) orphansFrom(int) []proclist.Process { return nil }
func (*childRegistry) allOrphansAreFromSupervisors() bool { return false }

// killUnlisted has nothing to do: no orphan is adopted here.
func killUnlisted(func() []proclist.Process) bool { return false }
