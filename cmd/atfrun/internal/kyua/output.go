package kyua

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// openOutput opens a file that an option names. The standard streams are not
// opened again, which would truncate a file that they are redirected to.
func openOutput(name string) (*outlet.Outlet, error) {
	switch name {
	case "/dev/stdout":
		return outlet.Stdout(), nil
	case "/dev/stderr":
		return outlet.Stderr(), nil
	}
	return outlet.Open(name, func() (*os.File, error) {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", "Cannot open output file "+name, errors.Unwrap(err))
		}
		return file, nil
	})
}

// escapeIfTerminal returns a writer for a test's output. It escapes control
// characters if out is a terminal, and otherwise changes nothing.
func escapeIfTerminal(out *outlet.Outlet) io.WriteCloser {
	if file := out.File(); file != nil && term.IsTerminal(int(file.Fd())) {
		return report.NewPrintableWriter(out.Paced())
	}
	return nopCloser{out.Paced()}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }
