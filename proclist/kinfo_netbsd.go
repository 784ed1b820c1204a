package proclist

import "time"

const (
	kernProc2    = 47
	kernProcArgs = 48

	selectAll = 0
	selectPID = 1

	askArgv    = 1
	askEnviron = 3
	askExe     = 5
	askWorkDir = 6
)

func recordOf(pid int) ([]kinfo, error)        { return records(2, selectPID, pid) }
func allRecords(expected int) ([]kinfo, error) { return records(expected, selectAll, 0) }

// records reads kern.proc2, as libkvm does on a live kernel. The kernel cuts
// each record to the size that we name, so fields added later do no harm.
func records(expected int, selector int32, arg int) ([]kinfo, error) {
	data, err := sysctl(expected*proc2Size, ctlKern, kernProc2, selector, int32(arg), proc2Size, maxBufferSize/proc2Size)
	if err != nil {
		return nil, err
	}
	all, err := layout{proc2Size, decodeProc2}.decodeAll(data)
	clearCopiedTimes(all)
	return all, err
}

// fillMissing asks again about a live process that has no start time. The kernel
// withholds it for a moment, and without it the process could not be told from
// a later one.
func fillMissing(p *Process) error {
	const timeout = 100 * time.Millisecond
	began := time.Now()
	for pause := time.Duration(0); p.Start == 0 && p.State < Exiting && time.Since(began) < timeout; pause = time.Millisecond {
		time.Sleep(pause)
		again, err := recordOf(p.PID)
		if err != nil {
			return err
		}
		if len(again) == 0 {
			return ErrGone
		}
		*p = again[0].Process
	}
	return nil
}

func processMIB(pid int, what int32) []int32 {
	return []int32{ctlKern, kernProcArgs, int32(pid), what}
}

func workDir(pid int) (string, error) {
	data, err := sysctl(4<<10, processMIB(pid, askWorkDir)...)
	return cString(data), err
}
