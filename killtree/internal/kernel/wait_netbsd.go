package kernel

// The arguments of wait6, which x/sys does not name.
const (
	sysWait6    = 481
	waitByPID   = 1
	waitForAny  = 0
	waitExited  = 0x20
	waitTrapped = 0x40
	waitNoReap  = 0x10000
)
