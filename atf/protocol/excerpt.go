package protocol

import (
	"fmt"
	"strings"
)

// maxExcerpt is how much of a program's line is repeated in a reason or detail.
const maxExcerpt = 1000

func excerpt[T string | []byte](text T) string { return shorten(text, maxExcerpt) }

func shorten[T string | []byte](text T, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:limit]), "") + "..."
}

// oneLine returns an excerpt of text whose lines are trimmed and joined by spaces.
func oneLine(text string) string {
	var joined strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && joined.Len() <= maxExcerpt+1 {
			joined.WriteString(" " + line)
		}
	}
	return excerpt(strings.TrimPrefix(joined.String(), " "))
}

// maxListed is how many details or warnings are kept for one program.
const maxListed = 20

// A cappedList keeps the first few of many messages, and counts the rest.
type cappedList struct {
	kept []string
	more int
}

func (l *cappedList) add(text string) {
	if len(l.kept) == maxListed {
		l.more++
		return
	}
	l.kept = append(l.kept, text)
}

func (l *cappedList) list() []string {
	if l.more == 0 {
		return l.kept
	}
	return append(l.kept, fmt.Sprintf("and %d more", l.more))
}
