// Package resultsfile keeps a stored run, which is a directory, in one file.
// Scripts written for "kyua test -r FILE" test, copy, upload and remove that
// path as a file, and a directory would break each of those.
//
// The first line names the format. The second, "running DIRECTORY", says where the run is being
// stored, so that its results can be read if it is killed. When the run is over, each of the
// directory's files is appended as a line "file SIZE NAME" and its bytes, followed by the line
// "end". Then a "#" overwrites the first byte of the second line, which makes it a comment.
package resultsfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

const (
	formatName = "atfrun-results "
	sqliteName = "SQLite format 3"
	header     = formatName + "1\n"
)

// A Writer is the [report.Sink] that makes a results file.
type Writer struct {
	*report.Journal
	file *outlet.Outlet
	// isCopy makes Close leave the journal's directory.
	isCopy bool
	// hasHeader says that the first two lines are written. A pipe or device does not
	// get them in advance.
	hasHeader bool
}

// Create starts a results file at path, which must be new or empty. The run is
// stored by the journal that start returns, whose directory Close removes.
func Create(path string, start func() (*report.Journal, error)) (*Writer, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return nil, fmt.Errorf("%s already exists and is not empty; cannot open for write", path)
	}
	file, err := outlet.Open(path, func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666) })
	if err != nil {
		return nil, err
	}
	journal, err := start()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	w, err := newWriter(file, journal)
	if err != nil {
		return nil, errors.Join(err, journal.Close(), os.RemoveAll(journal.Dir()))
	}
	return w, nil
}

// CreateCopy is [Create] for a file that must not exist, and a journal that has been
// started and is to stay. After an error the journal can still be used.
func CreateCopy(path string, journal *report.Journal) (*Writer, error) {
	file, err := outlet.Open(path, func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) })
	if err != nil {
		return nil, err
	}
	w, err := newWriter(file, journal)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	w.isCopy = true
	return w, nil
}

// newWriter closes the file if it fails.
func newWriter(file *outlet.Outlet, journal *report.Journal) (*Writer, error) {
	w := &Writer{Journal: journal, file: file}
	if dir, err := filepath.Abs(journal.Dir()); err == nil && file.IsRegular() {
		if _, err := fmt.Fprintf(file, "%srunning %q\n", header, dir); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		w.hasHeader = true
	}
	return w, nil
}

// Close ends the run and moves it into the file.
func (w *Writer) Close() error {
	if w.file == nil {
		return nil
	}
	journalErr := w.Journal.Close()
	err := cmp.Or(w.pack(), w.file.Close())
	w.file = nil
	if err != nil {
		return fmt.Errorf("%w; the results are in %s", err, w.Dir())
	}
	if w.isCopy {
		return journalErr
	}
	return errors.Join(journalErr, os.RemoveAll(w.Dir()))
}

// pack appends the run to the open file, to keep its owner and links. It comments out
// the "running" line last, so that the run stays readable if pack is interrupted.
func (w *Writer) pack() error {
	entries, err := os.ReadDir(w.Dir())
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w.file.Paced())
	if !w.hasHeader {
		_, _ = out.WriteString(header)
	}
	for _, entry := range entries {
		if err := packFile(out, filepath.Join(w.Dir(), entry.Name())); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("end\n")
	if err := out.Flush(); err != nil || !w.hasHeader {
		return err
	}
	_, err = w.file.File().WriteAt([]byte("#"), int64(len(header)))
	return err
}

func packFile(out io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "file %d %s\n", info.Size(), info.Name())
	_, err = io.CopyN(out, file, info.Size())
	return err
}

// Unpack returns a directory that holds the run at path, which is a results file, a
// file with atf-run's stream in it, or already such a directory. Call release when it is no longer needed.
func Unpack(path string) (dir string, release func(), err error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return path, func() {}, nil // report.Open gives the error, if there is one
	}
	file, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	if start, _ := in.Peek(len(sqliteName)); !bytes.HasPrefix(start, []byte(formatName)) && string(start) != sqliteName {
		return unpackTPS(path, in)
	}
	if err := checkHeader(in); err != nil {
		return "", nil, fmt.Errorf("%s %w", path, err)
	}
	if next, _ := in.Peek(len("running ")); string(next) == "running " {
		line, _ := in.ReadSlice('\n')
		if dir, err = strconv.Unquote(strings.TrimSpace(strings.TrimPrefix(string(line), "running"))); err == nil {
			_, err = os.Stat(dir)
		}
		if err != nil {
			return "", nil, fmt.Errorf("%s is from a run that did not finish, and its results are not here: %w", path, err)
		}
		return dir, func() {}, nil
	}

	return fillTempDir(path, func(dir string) error { return extract(in, dir) })
}

// fillTempDir makes the directory that [Unpack] returns. Its name ends with that of the
// file, since a report of merged runs names each by its directory.
func fillTempDir(path string, fill func(dir string) error) (dir string, release func(), err error) {
	name := strings.ReplaceAll(filepath.Base(path), "*", "_")
	if dir, err = os.MkdirTemp("", fmt.Sprintf("atfrun-results-*-%.50s", name)); err != nil {
		return "", nil, err
	}
	if err := fill(dir); err != nil {
		return "", nil, errors.Join(fmt.Errorf("cannot read %s: %w", path, err), os.RemoveAll(dir))
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil
}

func checkHeader(in *bufio.Reader) error {
	line, _ := in.ReadSlice('\n')
	switch first := string(line); {
	case first == header:
		return nil
	case strings.HasPrefix(first, sqliteName):
		return errors.New("is one of kyua's SQLite results files, which atfrun does not read; run the tests again, or report on it with kyua itself")
	default:
		return fmt.Errorf("has format version %.20q, and this atfrun reads only 1", strings.TrimSpace(strings.TrimPrefix(first, formatName)))
	}
}

var errDamaged = errors.New("it is cut short or damaged")

func extract(in *bufio.Reader, dir string) error {
	const maxLines = 100
	for range maxLines {
		line, err := in.ReadSlice('\n')
		words := strings.Fields(string(line))
		switch {
		case err != nil:
			return errDamaged
		case string(line) == "end\n":
			return nil
		case line[0] == '#':
			continue
		case len(words) != 3 || words[0] != "file" || !filepath.IsLocal(words[2]) || filepath.Base(words[2]) != words[2]:
			return errDamaged
		}
		size, err := strconv.ParseUint(words[1], 10, 63)
		if err != nil {
			return errDamaged
		}
		if err := extractFile(in, filepath.Join(dir, words[2]), int64(size)); err != nil {
			return err
		}
	}
	return errDamaged
}

func extractFile(in io.Reader, path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.CopyN(file, in, size); errors.Is(err, io.EOF) {
		err = errDamaged
	}
	return errors.Join(err, file.Close())
}
