package explain

import (
	"fmt"
	"os"
	"strings"
)

// checkOutputKept is how much of the end of each of a hung check's streams is kept.
const checkOutputKept = 16 << 10

// endOfFile returns "" for a file that cannot be read.
func endOfFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	start, data := max(0, info.Size()-checkOutputKept), make([]byte, checkOutputKept)
	n, _ := file.ReadAt(data, start) // a short file ends early
	text := strings.ToValidUTF8(string(data[:n]), "\uFFFD")
	if start > 0 {
		return fmt.Sprintf("[%d bytes left out]\n%s", start, text)
	}
	return text
}
