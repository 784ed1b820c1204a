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

// lead is the root's part.
func (m *member) lead() error {
	m.report(hello, os.Getpid())
	if err := m.growAll(); err != nil {
		m.report(failed, errno(err))
		return err
	}
	m.report(grown, 0)
	if m.Leak {
		return nil
	}
	defer m.reapChildren()
	if m.tree[1].traits&stopped != 0 {
		defer m.wakeChildren() // if the witness has died, only Linux does that for us
	}
	return m.rest()
}

func (m *member) growAll() error {
	// A file that cannot be written is found out before there is a tree to leak.
	ready, err := draftOf(m.ReadyFile)
	if err != nil {
		return err
	}
	defer ready.discard()
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	m.arrivals = w
	m.tell(arrived, os.Getpid())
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
		if msg.kind == failed {
			return fmt.Errorf("starting a member: %w", syscall.Errno(msg.value))
		}
		m.report(arrived, int(msg.value))
		pids = append(strconv.AppendInt(pids, int64(msg.value), 10), '\n')
	}
	if m.tree[1].traits&stopped != 0 {
		m.stopChildren()
	}
	return ready.publish(pids)
}

// A draft is a file that no reader sees half written.
type draft struct{ path, temporary string }

func draftOf(path string) (draft, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return draft{}, fmt.Errorf("the ready file %s is a directory", path)
	case path == "", err == nil && !info.Mode().IsRegular():
		return draft{path: path}, nil // a FIFO or a terminal must not be replaced
	}
	d := draft{path, path + "." + strconv.Itoa(os.Getpid())}
	if err := os.WriteFile(d.temporary, nil, 0o666); err != nil {
		return draft{}, fmt.Errorf("the ready file %s: %w", path, errors.Unwrap(err))
	}
	return d, nil
}

func (d draft) publish(data []byte) error {
	if d.path == "" {
		return nil
	}
	if err := os.WriteFile(cmp.Or(d.temporary, d.path), data, 0o666); err != nil || d.temporary == "" {
		return err
	}
	return os.Rename(d.temporary, d.path)
}

func (d draft) discard() {
	if d.temporary != "" {
		os.Remove(d.temporary)
	}
}
