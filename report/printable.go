package report

import (
	"io"

	"github.com/atfrun/atfrun/report/internal/text"
)

// Printable returns s as one line that is safe to show on a terminal: control
// characters and bytes that are not UTF-8 are escaped, as in \x1b.
func Printable(s string) string { return text.Line(s) }

// NewPrintableWriter returns a writer that passes a test's live output on to w
// with lines and tabs intact, without colour codes, and with other control
// characters escaped. Close writes any unfinished character, and leaves w open.
func NewPrintableWriter(w io.Writer) io.WriteCloser { return &printableWriter{w: w} }

type printableWriter struct {
	w    io.Writer
	held string
}

func (p *printableWriter) Write(data []byte) (int, error) {
	all := p.held + string(data)
	decided := len(all) - text.IncompleteSuffix(all)
	p.held = all[decided:]
	if _, err := io.WriteString(p.w, text.Block(all[:decided])); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (p *printableWriter) Close() error {
	if p.held == "" {
		return nil
	}
	_, err := io.WriteString(p.w, text.Block(p.held))
	p.held = ""
	return err
}
