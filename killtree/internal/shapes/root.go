package shapes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
)

// runRoot runs the root of the tree.
func (m *member) runRoot() error {
	m.sendToWitness(msgConnected, os.Getpid())
	if err := m.growAll(); err != nil {
		m.sendToWitness(msgFailed, errno(err))
		return err
	}
	m.sendToWitness(msgGrown, 0)
	if m.Leak {
		return nil
	}
	defer m.reapChildren()
	if m.tree[1].traits&stopped != 0 {
		defer m.wakeChildren() // if the witness has died, only Linux does that for us
	}
	return m.waitForEnd()
}

func (m *member) growAll() error {
	// Find out that the file cannot be written before there is a tree to leak.
	ready, err := newReadyFile(m.ReadyFile)
	if err != nil {
		return err
	}
	defer ready.discard()
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	m.rootPipe = w
	m.sendToRoot(msgReady, os.Getpid())
	err = m.startChildren(0, 1)
	w.Close()
	if err != nil {
		return err
	}
	var pids []byte
	for range m.Size {
		var b [messageSize]byte
		if _, err := io.ReadFull(r, b[:]); err != nil {
			return errors.New("a member died before the tree was grown")
		}
		msg := decode(b[:])
		if msg.kind == msgFailed {
			return fmt.Errorf("starting a member: %w", syscall.Errno(msg.value))
		}
		m.sendToWitness(msgReady, int(msg.value))
		pids = append(strconv.AppendInt(pids, int64(msg.value), 10), '\n')
	}
	if m.tree[1].traits&stopped != 0 {
		m.stopChildren()
	}
	return ready.publish(pids)
}

// A readyFile is written under a temporary name, so that no reader sees half of it.
type readyFile struct{ path, temporary string }

func newReadyFile(path string) (readyFile, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return readyFile{}, fmt.Errorf("the ready file %s is a directory", path)
	case path == "", err == nil && !info.Mode().IsRegular():
		return readyFile{path: path}, nil // a FIFO or a terminal must not be replaced
	}
	f := readyFile{path, path + "." + strconv.Itoa(os.Getpid())}
	if err := os.WriteFile(f.temporary, nil, 0o666); err != nil {
		return readyFile{}, fmt.Errorf("the ready file %s: %w", path, errors.Unwrap(err))
	}
	return f, nil
}

func (f readyFile) publish(data []byte) error {
	if f.path == "" {
		return nil
	}
	if err := os.WriteFile(cmp.Or(f.temporary, f.path), data, 0o666); err != nil || f.temporary == "" {
		return err
	}
	return os.Rename(f.temporary, f.path)
}

func (f readyFile) discard() {
	if f.temporary != "" {
		os.Remove(f.temporary)
	}
}
