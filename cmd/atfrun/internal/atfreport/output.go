package atfreport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
)

// A format writes one kind of report. Its writer keeps the first error, so it checks none.
type format interface {
	record(*tps.Record)
	// end is given what was wrong with the stream, or "".
	end(problem string)
}

// problemProgram is the name of the bogus program that stands for a problem of the
// stream. No format has another way to say that a run is not good.
const problemProgram = "atf-report"

func seconds(d time.Duration) string {
	return fmt.Sprintf("%d.%06d", d/time.Second, d%time.Second/time.Microsecond)
}

// An output is what one -o asks for.
type output struct {
	path      string
	newFormat func(io.Writer) format

	outlet *outlet.Outlet
	buffer *bufio.Writer
	format format
}

func parseOutput(value string) (*output, error) {
	name, path, _ := strings.Cut(value, ":")
	newFormat := map[string]func(io.Writer) format{"ticker": newTicker, "csv": newCSV, "xml": newXML}[name]
	if newFormat == nil || path == "" {
		return nil, errors.New("want ticker:PATH, csv:PATH or xml:PATH")
	}
	return &output{path: path, newFormat: newFormat}, nil
}

// openAll refuses to write over the input, or over another report, under any of its names.
func openAll(outputs []*output) error {
	type use struct {
		file fs.FileInfo
		as   string
	}
	input, _ := os.Stdin.Stat()
	uses := []use{{input, "the input"}}
	for _, o := range outputs {
		for _, earlier := range uses {
			if file := o.stat(); file != nil && file.Mode().IsRegular() && os.SameFile(file, earlier.file) {
				return fmt.Errorf("%s is also %s; name another file", o.path, earlier.as)
			}
		}
		if err := o.open(); err != nil {
			return fmt.Errorf("cannot write a report: %w", err)
		}
		uses = append(uses, use{o.stat(), "the file of the report to " + o.path})
	}
	return nil
}

// stat returns nil if there is no such file.
func (o *output) stat() fs.FileInfo {
	info, _ := os.Stat(o.path)
	if o.path == "-" {
		info, _ = os.Stdout.Stat()
	}
	return info
}

func (o *output) open() (err error) {
	if o.path == "-" {
		o.outlet = outlet.Stdout()
	} else if o.outlet, err = outlet.Open(o.path, func() (*os.File, error) {
		return os.OpenFile(o.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	}); err != nil {
		return err
	}
	o.buffer = bufio.NewWriterSize(o.outlet.Paced(), 64<<10)
	o.format = o.newFormat(o.buffer)
	return nil
}
