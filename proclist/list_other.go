//go:build !(linux || darwin || netbsd || freebsd || windows)

package proclist

import (
	"errors"
	"fmt"
	"runtime"
)

func checkReliable() error {
	return fmt.Errorf("listing processes on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}

func find(int) (Process, error)     { return Process{}, checkReliable() }
func list() ([]Process, error)      { return nil, checkReliable() }
func argv(int) ([]string, error)    { return nil, checkReliable() }
func environ(int) ([]string, error) { return nil, checkReliable() }
func exe(int) (string, error)       { return "", checkReliable() }
func usage(int) (Usage, error)      { return Usage{}, checkReliable() }
func workDir(int) (string, error)   { return "", checkReliable() }
