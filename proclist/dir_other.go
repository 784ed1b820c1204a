//go:build !linux

package proclist

func workDirName(pid int) (string, error) { return workDir(pid) }
