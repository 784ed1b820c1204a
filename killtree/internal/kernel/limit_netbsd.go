package kernel

type limitValue = uint64

// limitMIB is proc.PID.rlimit.sbsize.hard.
func limitMIB(pid int32) [5]int32 { return [5]int32{10, pid, 2, socketBufferLimit + 1, 2} }
