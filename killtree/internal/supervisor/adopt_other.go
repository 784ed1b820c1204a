//go:build darwin || netbsd

package supervisor

import "github.com/atfrun/atfrun/proclist"

// AdoptOrphans does nothing here, where orphans always go to init.
func AdoptOrphans() {}

func (*household) takeOverFrom(*Client)               {}
func (*household) orphansFrom(int) []proclist.Process { return nil }
func (*household) knowsOrigins() bool                 { return false }
