package msys

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// anchorTimeout bounds the wait for an idle shell to start. A virus scanner can take seconds.
const anchorTimeout = 30 * time.Second

// Anchors keep each installation's /tmp where the user expects it.
//
// An installation mounts /tmp on the %TMP% of the first of its programs to start, and all
// the user's others share that mount until the last has ended. If the first were a test
// case, a terminal that was opened meanwhile would be left with a /tmp that has been removed.
// So an idle shell, with this process's environment, starts first and ends last.
//
// The zero value is ready for use, by several goroutines at once.
type Anchors struct {
	mu      sync.Mutex
	byShell map[string]*anchor
}

// Hold returns once each of the shells is running. It starts again one that has been killed.
// A shell that cannot start is not tried again: it cannot start for a case either.
func (a *Anchors) Hold(shells ...string) {
	if len(shells) == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byShell == nil {
		a.byShell = map[string]*anchor{}
	}
	for _, shell := range shells {
		key := strings.ToLower(filepath.Clean(shell))
		if held, known := a.byShell[key]; !known || held != nil && held.hasExited() {
			a.byShell[key] = startAnchor(shell)
		}
	}
}

// Close ends the shells. Call it once the cases are gone.
func (a *Anchors) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, held := range a.byShell {
		if held != nil {
			held.end()
		}
	}
	a.byShell = nil
}

// An anchor is a shell that waits for the end of its input, and so cannot outlive this process.
type anchor struct {
	cmd    *exec.Cmd
	input  io.Closer
	exited chan struct{}
}

// startAnchor returns nil if the shell does not start.
func startAnchor(shell string) *anchor {
	cmd := exec.Command(shell, "-c", "echo ready; read -r line")
	cmd.Dir = filepath.Dir(shell) // Windows cannot remove a directory that a process is in
	detach(cmd)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if inputErr != nil || outputErr != nil || cmd.Start() != nil {
		return nil
	}
	a := &anchor{cmd: cmd, input: input, exited: make(chan struct{})}
	limit := time.AfterFunc(anchorTimeout, a.end)
	_, err := bufio.NewReader(output).ReadString('\n')
	limit.Stop()
	go func() {
		_ = cmd.Wait() // its status means nothing
		close(a.exited)
	}()
	if err != nil {
		a.end()
		return nil
	}
	return a
}

func (a *anchor) hasExited() bool {
	select {
	case <-a.exited:
		return true
	default:
		return false
	}
}

func (a *anchor) end() {
	a.input.Close()
	_ = a.cmd.Process.Kill() // it may have exited
	<-a.exited
}
