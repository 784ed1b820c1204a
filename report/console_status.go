package report

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/atfrun/atfrun/report/internal/text"
)

const (
	refreshEvery = 100 * time.Millisecond
	// maxRunningShown keeps most of the screen free for results, however many jobs run.
	maxRunningShown = 8
	progressWidth   = 20
)

// A screen is where a status is drawn.
type screen interface {
	// size returns zeros while this process is in the background and must not draw.
	size() (columns, rows int)
}

type terminal struct{ file *os.File }

func (t terminal) size() (columns, rows int) {
	if inBackground(t.file) {
		return 0, 0
	}
	columns, rows, err := term.GetSize(int(t.file.Fd()))
	if err != nil || columns <= 0 || rows <= 0 {
		return 80, 24 // a serial line reports no size
	}
	return columns, rows
}

// A status is the progress display at the bottom of a terminal, which is redrawn in place.
//
// The cursor is left at the start of the status, never at its end. Erasing from
// there down then works even if a resize made the terminal rewrap the lines. No
// terminal mode stays set between writes, in case this process is killed.
type status struct {
	screen screen
	stop   chan struct{}
	drawn  bool
	// hidden is set while the console is suspended, which began at hiddenAt.
	hidden   bool
	hiddenAt time.Time
}

func (s *status) erase() string {
	if !s.drawn {
		return ""
	}
	s.drawn = false
	return "\r\x1b[J"
}

// frame returns the bytes that erase the status, print output and draw the status again.
func (s *status) frame(output []byte, content func(columns, rows int) []string) []byte {
	frame := append([]byte(s.erase()), output...)
	if s.hidden {
		return frame
	}
	lines := content(s.screen.size())
	if len(lines) == 0 {
		return frame
	}
	// Wrapping is turned off, in case the terminal draws a character wider than text.Width says.
	s.drawn = true
	frame = fmt.Appendf(frame, "\x1b[?7l%s\x1b[?7h\r", strings.Join(lines, "\r\n"))
	if len(lines) > 1 {
		frame = fmt.Appendf(frame, "\x1b[%dA", len(lines)-1)
	}
	return frame
}

func (c *Console) refresh(stop <-chan struct{}) {
	ticker := time.NewTicker(refreshEvery)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			if queued, ok := c.out.(queuedFile); ok && queued.Busy() {
				continue
			}
			c.mu.Lock()
			c.flush()
			c.mu.Unlock()
		}
	}
}

// statusLines returns the progress of the run and then what has been running longest.
func (c *Console) statusLines(columns, rows int) []string {
	if columns < labelWidth+12 || c.started.Time.IsZero() || c.tally.finished != nil {
		return nil
	}
	columns-- // some terminals wrap as soon as the last column is filled
	lines := []string{c.progressLine(columns)}
	running := slices.SortedFunc(maps.Values(c.running), compareAttempts)
	maxRows := min(maxRunningShown, rows/2-1)
	for i, attempt := range running[:max(min(len(running), maxRows), 0)] {
		if i == maxRows-1 && len(running) > maxRows {
			return append(lines, c.label(styled{faint, "and"})+c.colours.paint(faint, fmt.Sprintf(" %d more", len(running)-i)))
		}
		lead := fmt.Sprintf("%*s [%8.1fs] ", labelWidth, "", max(time.Since(attempt.Start), 0).Seconds())
		if len(lead) >= columns {
			break
		}
		lines = append(lines, c.colours.paint(faint, lead)+text.Fit(text.Line(attempt.Case.String()), columns-len(lead)))
	}
	return lines
}

// progressLine returns as much of the progress as fits in columns, most useful first.
func (c *Console) progressLine(columns int) string {
	word := "Running"
	if !c.planned {
		word = "Listing"
	}
	elapsed := int(c.elapsed().Seconds())
	clock := fmt.Sprintf(" [%3d:%02d:%02d]", elapsed/3600, elapsed/60%60, elapsed%60)
	row := c.label(styled{info, word})
	columns -= labelWidth
	fits := func(piece styled, before string) bool {
		if columns -= len(before) + text.Width(piece.text); columns >= 0 {
			row += before + c.colours.paint(piece.tone, piece.text)
		}
		return columns >= 0
	}
	if !fits(styled{plain, clock}, "") || !c.planned {
		return row
	}
	summary := c.tally.final
	progress := fmt.Sprint(summary.Total())
	if !c.tally.untilFailure {
		progress += fmt.Sprint("/", c.tally.expected)
		if c.tally.expected > 0 && columns >= len(progress)+len(summary.String())+progressWidth+4 {
			done := int(min(int64(summary.Total())*progressWidth/int64(c.tally.expected), progressWidth))
			fits(styled{info, strings.Repeat("━", done)}, " ")
			fits(styled{faint, strings.Repeat("─", progressWidth-done)}, "")
		}
	}
	fits(styled{strong, progress}, " ")
	before := ": "
	counts := summary.counts()
	slices.SortStableFunc(counts, func(a, b styled) int { return choose(a.tone == bad, 0, 1) - choose(b.tone == bad, 0, 1) })
	for _, count := range counts {
		fits(count, before)
		before = ", "
	}
	return row
}
