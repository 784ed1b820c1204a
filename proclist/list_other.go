//go:build !(linux || darwin || netbsd || freebsd || windows)

package proclist

import (
	"errors"
	"fmt"
	"runtime"
)

func checkSelf() error {
	return fmt.Errorf("listing processes on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}

func find(int) (Process, error)     { return Process{}, checkSelf() }
func list() ([]Process, error)      { return nil, checkSelf() }
func argv(int) ([]string, error)    { return nil, checkSelf() }
func environ(int) ([]string, error) { return nil, checkSelf() }
func exe(int) (string, error)       { return "", checkSelf() }
func usage(int) (Usage, error)      { return Usage{}, checkSelf() }
func workDir(int) (string, error)   { return "", checkSelf() }
