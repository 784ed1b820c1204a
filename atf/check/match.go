package check

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/atfrun/atfrun/atf/check/internal/ere"
)

// maxLine is the longest line that a match check reads.
const maxLine = 64 << 20

func anyLineMatches(pattern string, text *io.SectionReader, lineLimit int) (bool, error) {
	if text.Size() == 0 {
		return false, nil // ATF does not look at the pattern either
	}
	re, err := ere.Compile(pattern)
	if err != nil {
		return false, fmt.Errorf("%s '%s': %w", "Invalid regular expression", pattern, err)
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, min(text.Size()+1, 64<<10)), lineLimit+1)
	lines.Split(splitAtLF)
	for lines.Scan() {
		line := lines.Bytes()
		if pattern == "" && len(line) > 0 {
			continue
		}
		line, _, _ = bytes.Cut(line, []byte{0}) // regexec takes a C string
		if found, err := re.Match(line); err != nil {
			return false, fmt.Errorf("gave up on the regular expression '%s': %w", pattern, err)
		} else if found {
			return true, nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return false, fmt.Errorf("cannot match a line longer than %d MiB; use save: or file: instead", lineLimit>>20)
	}
	return false, lines.Err()
}

// splitAtLF differs from bufio.ScanLines in keeping a CR.
func splitAtLF(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}
