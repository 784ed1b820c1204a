// Package atfreport is atfrun under the name atf-report: it turns the stream of
// atf-run into reports while that is being written.
//
// For an ordinary stream the reports are byte for byte those of ATF 0.19. Unlike there,
// long lines are not wrapped, control characters in ticker and csv are escaped, as are
// names and info in xml, and a clock that was set back gives a time of 0.
package atfreport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
	"github.com/atfrun/atfrun/report"
)

const usage = `Usage: atf-report [-o FORMAT:PATH]...

Reads the output of atf-run from stdin, and writes reports as it comes.

  -o FORMAT:PATH  Adds a report: ticker, csv or xml. The path - is stdout.
                  Default: ticker:-
  -h              Shows this text.

The status is 1 if the stream is cut off or damaged. Failed cases leave it 0.

This is atfrun %s, acting as atf-report. For HTML or JUnit, see
"atfrun help report".
`

// Main runs the command line args, without argv[0], and prints any error. It
// returns how the process is to end, for [exit.Now]: as in atf-report, every
// failure is status 1.
func Main(args []string, version string) error {
	var outputs []*output
	wantsHelp := false
	args, err := getopt.Parse(args, []getopt.Option{
		{Short: "h", Long: "help", Set: getopt.Flag(&wantsHelp)},
		{Long: "version", Set: getopt.Flag(&wantsHelp)},
		{Short: "o", Argument: "FORMAT:PATH", Set: func(value string) error {
			o, err := parseOutput(value)
			if err == nil && slices.ContainsFunc(outputs, func(earlier *output) bool { return earlier.path == o.path }) {
				err = errors.New("another report goes to that file")
			}
			outputs = append(outputs, o)
			return err
		}},
	})
	if err == nil && len(args) > 0 {
		err = fmt.Errorf("no arguments are allowed; to read a file, use atf-report <%s", args[0])
	}
	switch {
	case err != nil:
		err = fmt.Errorf("%w; see \"atf-report -h\"", err)
	case wantsHelp:
		_, err = fmt.Printf(usage, version)
	default:
		if len(outputs) == 0 {
			outputs = []*output{{path: "-", newFormat: newTicker}}
		}
		s := session.Begin(nil)
		err = s.End(run(s.Context(), outputs))
	}
	return exit.AsATFTool("atf-report", err)
}

func run(ctx context.Context, outputs []*output) error {
	if err := openAll(outputs); err != nil {
		return err
	}
	diagnosis := tps.Read(flushingReader{interruptible(ctx, os.Stdin), outputs}, func(r tps.Record) {
		for _, o := range outputs {
			o.format.record(&r)
		}
	})
	var errs []error
	for _, o := range outputs {
		o.format.end(diagnosis.String())
		errs = append(errs, cmp.Or(o.buffer.Flush(), o.outlet.Close()))
	}
	if errors.Is(errors.Join(diagnosis.Problems...), errNoOutputs) {
		return errors.Join(errs...)
	}
	return errors.Join(append(errs, describe(diagnosis))...)
}

// describe returns nil for a whole stream.
func describe(diagnosis tps.Diagnosis) error {
	var lines []string
	for _, problem := range diagnosis.Problems {
		lines = append(lines, report.Printable(problem.Error()))
	}
	if len(lines) == 0 {
		return nil
	}
	if len(diagnosis.LastLines) > 0 {
		lines = append(lines, "its last lines:")
	}
	for _, line := range diagnosis.LastLines {
		lines = append(lines, "| "+line)
	}
	return errors.New(strings.Join(lines, "\n"))
}

// interruptible returns a reader that ends with ctx, so that the reports are finished after Ctrl-C.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}

var errNoOutputs = errors.New("no report can be written")

// A flushingReader writes out the reports before it waits for more input.
type flushingReader struct {
	in      io.Reader
	outputs []*output
}

// Read goes on while any report can be written, so that a closed terminal does not cost the XML file.
func (f flushingReader) Read(data []byte) (int, error) {
	isWanted := false
	for _, o := range f.outputs {
		isWanted = o.buffer.Flush() == nil || isWanted
	}
	if !isWanted {
		return 0, errNoOutputs
	}
	return f.in.Read(data)
}
