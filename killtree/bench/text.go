package bench

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// TextOptions say how to write for a terminal.
type TextOptions struct {
	Color bool
	// Details adds every figure to a report, and the rows that agree to a comparison.
	Details bool
}

// textBlocks is text for a terminal, in blocks with a blank line between.
type textBlocks struct {
	TextOptions
	blocks []string
}

func (s *textBlocks) table(t page.Table) {
	if len(t.Rows) > 0 {
		s.blocks = append(s.blocks, t.Text(s.Color))
	}
}

func (s *textBlocks) prose(tone page.Tone, paragraphs ...string) {
	var block strings.Builder
	for _, text := range paragraphs {
		block.WriteString(tone.Paragraph("", text, s.Color))
	}
	if block.Len() > 0 {
		s.blocks = append(s.blocks, block.String())
	}
}

func (s *textBlocks) write(w io.Writer) error {
	_, err := io.WriteString(w, strings.Join(s.blocks, "\n"))
	return err
}

// WriteText writes the matrix and the recommendation.
func (r *Report) WriteText(w io.Writer, opts TextOptions) error {
	s := textBlocks{TextOptions: opts}
	s.prose(page.Plain, r.Machine.String()+".", r.conditions())
	s.table(r.grid().matrix())
	if opts.Details {
		s.table(r.details())
	}
	s.prose(page.Muted, matrixKey)
	s.table(r.glossary())
	s.prose(page.Muted, r.Notes...)
	s.prose(page.Bad, r.warning())
	s.prose(page.Strong, "Recommendation: "+r.Recommendation)
	return s.write(w)
}

// WriteBenchstat writes a line for each trial, in the format of Go's
// benchmarks. A combination that ever left a survivor has no time to compare.
func (r *Report) WriteBenchstat(w io.Writer) error {
	var text strings.Builder
	m := r.Machine
	for _, fact := range [][2]string{
		{"goos", m.OS}, {"goarch", m.Arch}, {"cpu", m.CPU}, {"kernel", m.Label()},
		{"privileges", m.Privileges}, {"crowd", fmt.Sprint(r.Crowd)}, {"leak", fmt.Sprint(r.Leak)},
	} {
		fmt.Fprintf(&text, "%s: %s\n", fact[0], page.Printable(fact[1]))
	}
	text.WriteString("Unit survivors/op better=lower\n")
	for _, result := range r.Results {
		for _, t := range result.Trials {
			fmt.Fprintf(&text, "BenchmarkKill/shape=%s/size=%d/strategy=%s-%d\t1\t%d survivors/op",
				namePart(result.Shape), result.Size, namePart(result.Strategy), max(m.CPUs, 1), t.Survivors)
			if result.ended() {
				fmt.Fprintf(&text, "\t%.0f ns/op", t.elapsed()*1e6)
			}
			fmt.Fprintf(&text, "\t%.0f start-ns/op\n", t.Start*1e6)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// namePart makes text usable as one part of a benchmark's name.
func namePart(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '/' {
			return '_'
		}
		return r
	}, page.Printable(text))
}
