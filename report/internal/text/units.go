package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// Seconds returns d in seconds with three decimals and no unit.
func Seconds(d time.Duration) string {
	return strconv.FormatFloat(d.Seconds(), 'f', 3, 64)
}

// Duration formats d for people: the longer it is, the more it is rounded.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
	case d < time.Minute:
		return d.Round(10 * time.Millisecond).String()
	}
	return strings.Replace(d.Round(time.Second).String(), "m0s", "m", 1)
}

// Bytes returns a size in binary units.
func Bytes(size uint64) string {
	if size < 1024 {
		return fmt.Sprintf("%d B", size)
	}
	value, unit := float64(size)/1024, 0
	for ; value >= 1024; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGTPE"[unit])
}

// Count returns n with the noun, made plural if need be.
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		noun += "e"
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Width returns the number of terminal columns that printable text takes.
func Width(s string) int {
	columns := 0
	for _, r := range s {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	if r < 0x300 {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Fit shortens printable text to the given number of columns. It drops the start,
// since the names of cases usually differ at the end.
func Fit(s string, columns int) string {
	excess := Width(s) - columns
	if excess <= 0 {
		return s
	}
	excess++ // for the ellipsis
	for at, r := range s {
		if excess <= 0 && runeWidth(r) > 0 {
			return "…" + s[at:]
		}
		excess -= runeWidth(r)
	}
	return ""
}
