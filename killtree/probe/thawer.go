package probe

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/atfrun/atfrun/proclist"
)

// A thawer is a process that sends SIGCONT to the fixtures if this program is
// killed. A running fixture exits when its lifeline closes, but a stopped one would
// never notice. It also removes the directory for core files. The zero value starts
// its process on first use.
type thawer struct {
	cmd   *exec.Cmd
	stdin io.WriteCloser
}

// register must be called before the process is stopped.
func (t *thawer) register(id proclist.ID) error { return t.tell("%d %d\n", id.PID, id.Start) }

// registerDir has a directory removed in the end.
func (t *thawer) registerDir(dir string) error { return t.tell("%q\n", dir) }

func (t *thawer) tell(format string, args ...any) error {
	if t.cmd == nil {
		if err := t.start(); err != nil {
			return fmt.Errorf("starting the process that cleans up: %w", err)
		}
	}
	if _, err := fmt.Fprintf(t.stdin, format, args...); err != nil {
		return fmt.Errorf("the process that cleans up is gone: %w", err)
	}
	return nil
}

func (t *thawer) start() error {
	cmd, err := selfCommand(thawerFlag)
	if err != nil {
		return err
	}
	// Out of reach of the terminal, and of a kill aimed at the caller's group.
	cmd.SysProcAttr = placement(ownSession, 0)
	if t.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	t.cmd = cmd
	return nil
}

func (t *thawer) stop() {
	if t.cmd != nil {
		t.stdin.Close()
		_ = t.cmd.Wait() // The labs have thawed their fixtures, so its exit status does not matter.
	}
}

func thawerMain(stdin io.Reader) {
	// One trial runs at a time, so only the latest few can still be stopped.
	const remembered = 16
	var registered []proclist.ID
	var coreDir string
	for lines := bufio.NewScanner(stdin); lines.Scan(); {
		var id proclist.ID
		if _, err := fmt.Sscan(lines.Text(), &id.PID, &id.Start); err == nil {
			registered = append(registered[max(0, len(registered)-remembered):], id)
		} else if dir, err := strconv.Unquote(lines.Text()); err == nil {
			coreDir = dir
		}
	}
	// First, since a target that is thawed may dump core, and can then create no file.
	_ = os.RemoveAll(coreDir)
	for _, id := range registered {
		thaw(id)
	}
}

func thaw(id proclist.ID) {
	if now, err := proclist.Find(id.PID); err == nil && now.ID == id {
		_ = send(id.PID, sigCont) // It fails only if the process has just gone.
	}
}
