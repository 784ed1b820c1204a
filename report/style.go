package report

import (
	"io"

	"github.com/fatih/color"

	"github.com/atfrun/atfrun/report/internal/text"
)

// A tone is what a piece of text means to the reader, and so its colour.
type tone uint8

const (
	plain tone = iota
	good
	bad
	caution
	aside
	strong
	faint
)

// styled is printable text in a tone.
type styled struct {
	tone tone
	text string
}

// A palette is true if it paints in colour.
type palette bool

func (p palette) paint(tone tone, s string) string {
	if !p || tone == plain || s == "" {
		return s
	}
	style := color.New([][]color.Attribute{
		good:    {color.FgGreen, color.Bold},
		bad:     {color.FgRed, color.Bold},
		caution: {color.FgYellow, color.Bold},
		aside:   {color.FgCyan},
		strong:  {color.Bold},
		faint:   {color.Faint},
	}[tone]...)
	style.EnableColor()
	return style.Sprint(s)
}

func (p palette) join(pieces []styled, separator string) string {
	var joined string
	for i, piece := range pieces {
		if i > 0 {
			joined += separator
		}
		joined += p.paint(piece.tone, piece.text)
	}
	return joined
}

// Printable returns s as one line that cannot drive a terminal: control
// characters and bytes that are not UTF-8 are spelt out, as in \x1b.
func Printable(s string) string { return text.Line(s) }

// ShellCommand returns argv as a printable line to paste into the shell of the
// system that Go calls goos: PowerShell on Windows, a POSIX shell elsewhere.
func ShellCommand(goos string, argv []string) string { return text.Command(goos, argv) }

// NewPrintableWriter returns a writer that passes a test's live output on to w
// with lines and tabs intact, without colour codes, and with other controls
// spelt out. Close writes any unfinished character, and leaves w open.
func NewPrintableWriter(w io.Writer) io.WriteCloser { return &printableWriter{w: w} }

type printableWriter struct {
	w    io.Writer
	held string
}

func (p *printableWriter) Write(data []byte) (int, error) {
	all := p.held + string(data)
	decided := len(all) - text.Undecided(all)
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

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
