package shell

import "github.com/atfrun/atfrun/atf/internal/enum"

// A Mode says whose atf-sh runs the scripts that ask for one.
type Mode uint8

const (
	// Auto honours a #! line that gives the path of an existing atf-sh, and
	// uses the built-in one otherwise, as for "#! /usr/bin/env atf-sh".
	Auto Mode = iota
	// Builtin always uses the built-in atf-sh.
	Builtin
	// System never does.
	System
)

var modeNames = []string{Auto: "auto", Builtin: "builtin", System: "system"}

func (m Mode) String() string { return enum.Name(modeNames, m) }

// MarshalText returns the mode's name.
func (m Mode) MarshalText() ([]byte, error) { return enum.Marshal(modeNames, m) }

// UnmarshalText reads "auto", "builtin" or "system".
func (m *Mode) UnmarshalText(text []byte) error { return enum.Parse(m, "atf-sh", modeNames, text) }
