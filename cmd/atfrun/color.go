package main

import (
	"os"

	"golang.org/x/term"

	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/report"
)

// colorFlag is embedded by the commands that colour their output and read no suite.
type colorFlag struct {
	Color string `enum:"auto,always,never" default:"auto" placeholder:"WHEN" help:"auto, always or never. auto paints a terminal, unless NO_COLOR is set."`
}

func colorOf(front setting.FrontEnd) colorFlag { return colorFlag{setting.Or(front.Color, "auto")} }

// enabled reports whether to colour what is written to out.
func (f colorFlag) enabled(out *os.File) bool {
	if f.Color != "auto" {
		return f.Color == "always"
	}
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && report.ObeysEscapes(out)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
