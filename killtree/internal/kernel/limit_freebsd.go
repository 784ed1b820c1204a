package kernel

type limitValue = int64

// limitMIB is kern.proc.rlimit.PID.RESOURCE.
func limitMIB(pid int32) [5]int32 { return [5]int32{1, 14, 37, pid, socketBufferLimit} }
