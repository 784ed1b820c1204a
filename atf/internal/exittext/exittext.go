// Package exittext words how a process ended, as kyua does in the reason for a verdict.
package exittext

import (
	"fmt"
	"strconv"

	"github.com/atfrun/atfrun/atf/model"
)

// Describe returns a phrase such as "exited with code 1" or "received signal 9".
func Describe(exit model.Exit) string {
	switch {
	case exit.Signal == 0:
		return "exited with code " + Code(exit)
	case exit.CoreDumped:
		return fmt.Sprintf("received signal %d (core dumped)", exit.Signal)
	}
	return fmt.Sprintf("received signal %d", exit.Signal)
}

// Code returns an exit code in decimal, or in hexadecimal if it is the
// status of a crash on Windows.
func Code(exit model.Exit) string {
	if status := uint32(exit.Code); status >= 1<<31 {
		return fmt.Sprintf("0x%X", status)
	}
	return strconv.Itoa(exit.Code)
}
