package kernel

// The arguments of wait6, which x/sys does not all name.
const (
	sysWait6    = 532
	waitByPID   = 0
	waitForAny  = 7
	waitExited  = 0x10
	waitTrapped = 0x20
	waitNoReap  = 8
)
