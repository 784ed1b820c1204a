package proclist

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	kernProc = 14

	askRecord  = 1
	askThreads = askRecord | 0x10
	askArgv    = 7
	askAll     = 8
	askExe     = 12
	askEnviron = 35
	askWorkDir = 42
)

func recordOf(pid int) ([]kinfo, error)        { return records(2, processMIB(pid, askRecord)) }
func allRecords(expected int) ([]kinfo, error) { return records(expected, processMIB(0, askAll)) }

// records gives start times from boot. The kernel keeps them so, and adds the
// time of boot as it answers; that moves whenever the clock is set, and would
// make every process look like a new one.
func records(expected int, mib []int32) ([]kinfo, error) {
	for range 8 {
		boot, err := bootTime()
		if err != nil {
			return nil, err
		}
		data, err := sysctl(expected*kiSize, mib...)
		if err != nil {
			return nil, err
		}
		if after, err := bootTime(); err != nil || after != boot {
			continue
		}
		all, err := layout{kiSize, decodeKiProc}.decodeAll(data)
		for i := range all {
			all[i].Start -= min(boot, all[i].Start)
		}
		return all, err
	}
	return nil, errors.New("the clock keeps being set")
}

func bootTime() (uint64, error) {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return 0, os.NewSyscallError("sysctl kern.boottime", err)
	}
	return microseconds(uint64(boot.Sec), uint32(boot.Usec)), nil
}

// fillMissing looks at every thread of a stopped process, since the record shows
// the state of just one.
func fillMissing(p *Process) error {
	if p.State != Stopped || p.Threads <= 1 {
		return nil
	}
	threads, err := records(p.Threads+1, processMIB(p.PID, askThreads))
	for _, thread := range threads {
		p.State = moreActive(p.State, thread.State)
	}
	return err
}

func processMIB(pid int, what int32) []int32 {
	return []int32{ctlKern, kernProc, what, int32(pid)}
}

func workDir(pid int) (string, error) {
	const pathOffset = 368 // of kf_path in struct kinfo_file
	data, err := sysctl(4<<10, processMIB(pid, askWorkDir)...)
	if err != nil {
		return "", err
	}
	if len(data) <= pathOffset {
		return "", errors.New("short kinfo_file record")
	}
	return cString(data[pathOffset:]), nil
}
