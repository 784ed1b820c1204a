package report

import "github.com/fatih/color"

// A tone is the role of a piece of text, which decides its colour.
type tone uint8

const (
	plain tone = iota
	good
	bad
	caution
	info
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
		info:    {color.FgCyan},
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

func (p palette) joinEach(lines []line) []string {
	var joined []string
	for _, line := range lines {
		joined = append(joined, p.join(line, ""))
	}
	return joined
}
