package probe

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"

	"github.com/atfrun/atfrun/proclist"
)

// A warden is a process that thaws the fixtures if the probe is killed. A
// running fixture exits when its lifeline closes, but a stopped one would
// never notice. The zero value starts its process on first use.
type warden struct {
	cmd   *exec.Cmd
	notes io.WriteCloser
}

// guard must be called before the process is stopped.
func (w *warden) guard(id proclist.ID) error {
	if w.cmd == nil {
		if err := w.start(); err != nil {
			return fmt.Errorf("starting the warden: %w", err)
		}
	}
	if _, err := fmt.Fprintln(w.notes, id.PID, id.Start); err != nil {
		return fmt.Errorf("the warden is gone: %w", err)
	}
	return nil
}

func (w *warden) start() error {
	cmd, err := selfCommand(wardenFlag)
	if err != nil {
		return err
	}
	// Out of reach of the terminal, and of a kill aimed at the caller's group.
	cmd.SysProcAttr = placement(ownSession, 0)
	if w.notes, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	w.cmd = cmd
	return nil
}

func (w *warden) dismiss() {
	if w.cmd != nil {
		w.notes.Close()
		_ = w.cmd.Wait() // The labs have thawed their own, so its fate does not matter.
	}
}

func wardenMain(notes io.Reader) {
	// One trial runs at a time, so only the latest few can still be stopped.
	const remembered = 16
	var guarded []proclist.ID
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		var id proclist.ID
		if _, err := fmt.Sscan(lines.Text(), &id.PID, &id.Start); err == nil {
			guarded = append(guarded[max(0, len(guarded)-remembered):], id)
		}
	}
	for _, id := range guarded {
		thaw(id)
	}
}

func thaw(id proclist.ID) {
	if now, err := proclist.Find(id.PID); err == nil && now.ID == id {
		_ = send(id.PID, sigCont) // It fails only if the process has just gone.
	}
}
