package probe

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"

	"github.com/atfrun/atfrun/proclist"
)

// A thawer is a process that sends SIGCONT to the fixtures if this program is
// killed. A running fixture exits when its lifeline closes, but a stopped one would
// never notice. The zero value starts its process on first use.
type thawer struct {
	cmd   *exec.Cmd
	stdin io.WriteCloser
}

// register must be called before the process is stopped.
func (t *thawer) register(id proclist.ID) error {
	if t.cmd == nil {
		if err := t.start(); err != nil {
			return fmt.Errorf("starting the warden: %w", err)
		}
	}
	if _, err := fmt.Fprintln(t.stdin, id.PID, id.Start); err != nil {
		return fmt.Errorf("the warden is gone: %w", err)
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
	for lines := bufio.NewScanner(stdin); lines.Scan(); {
		var id proclist.ID
		if _, err := fmt.Sscan(lines.Text(), &id.PID, &id.Start); err == nil {
			registered = append(registered[max(0, len(registered)-remembered):], id)
		}
	}
	for _, id := range registered {
		thaw(id)
	}
}

func thaw(id proclist.ID) {
	if now, err := proclist.Find(id.PID); err == nil && now.ID == id {
		_ = send(id.PID, sigCont) // It fails only if the process has just gone.
	}
}
