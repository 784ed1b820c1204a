package explain

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A slowPrinter is the stderr of a program that prints a byte every tenth of a second.
type slowPrinter struct {
	text  string
	began time.Time
	read  int
}

func (s *slowPrinter) printed() int {
	return min(len(s.text), int(time.Since(s.began)/(100*time.Millisecond)))
}

func (s *slowPrinter) Read(buffer []byte) (int, error) {
	n := copy(buffer, s.text[s.read:s.printed()])
	if s.read += n; n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func TestADumpIsAwaitedWhileItGrows(t *testing.T) {
	const limit = 2 * time.Second
	dump := dumpStart + strings.Repeat(".", 50-len(dumpStart))
	for _, c := range []struct {
		name, text     string
		exits, isWhole bool
		wantSize       int
		wantTime       time.Duration
	}{
		{"a dump that takes longer than the limit", dump, true, true, 50, 5 * time.Second},
		{"a dump that stalls", dump, false, false, 50, 5*time.Second + limit},
		{"a dump that outlasts the time for all stacks", dump + dump + dump, true, false, 100, stacksLimit},
		{"a program that handles the signal and goes on printing", strings.Repeat(".", 50), true, false, 20, limit},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), stacksLimit)
			defer cancel()
			stderr := &slowPrinter{text: c.text, began: time.Now()}
			got, isWhole := readDump(ctx, stderr, func() bool { return c.exits && stderr.printed() == len(c.text) }, limit)
			if took := time.Since(stderr.began).Round(100 * time.Millisecond); len(got) != c.wantSize || isWhole != c.isWhole || took != c.wantTime {
				t.Errorf("%s: %d bytes in %v, whole: %v; want %d in %v, whole: %v", c.name, len(got), took, isWhole, c.wantSize, c.wantTime, c.isWhole)
			}
		})
	}
}
