//go:build !linux

package probe

import "os"

// forkSleeper starts a child that sleeps until the lifeline closes. On macOS
// and the BSDs os/exec makes a true fork.
func forkSleeper() (*os.Process, error) { return spawn(plan{Name: "sleeper"}) }

func smallPages(size int) ([]byte, error) { return make([]byte, size), nil }
