package report

import (
	"fmt"
	"os"
)

// spoolMemory is how many bytes a spool keeps in memory before it uses a file.
const spoolMemory = 4 << 20

// A spool keeps pieces of a document that cannot be written yet.
type spool struct {
	inMemory int
	file     *os.File
	named    bool
	size     int64
}

// hold returns a function that gives the piece back, once.
func (s *spool) hold(piece []byte) (func() ([]byte, error), error) {
	size := len(piece)
	if s.inMemory+size <= spoolMemory {
		s.inMemory += size
		return func() ([]byte, error) {
			s.inMemory -= size
			return piece, nil
		}, nil
	}
	offset, err := s.append(piece)
	if err != nil {
		return nil, fmt.Errorf("cannot hold a result back until its turn: %w", err)
	}
	return func() ([]byte, error) {
		again := make([]byte, size)
		_, err := s.file.ReadAt(again, offset)
		return again, err
	}, nil
}

func (s *spool) append(piece []byte) (offset int64, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "atfrun-spool-"); err != nil {
			return 0, err
		}
		// Once unlinked, the file goes away however this process ends. Windows cannot
		// remove an open file, so close tries again.
		s.named = os.Remove(s.file.Name()) != nil
	}
	offset = s.size
	s.size += int64(len(piece))
	_, err = s.file.WriteAt(piece, offset)
	return offset, err
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if s.named {
		os.Remove(s.file.Name())
	}
	return err
}
