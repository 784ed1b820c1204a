package runner

import (
	"bytes"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// Every case that a fixture breaks repeats the end of the fixture's output, so the quote is kept short.
const maxQuotedBytes, maxQuotedLines = 2 << 10, 10

// lastBytes returns the end of a stream, and at most limit bytes of it.
func lastBytes(output model.Output, limit int) []byte {
	kept := output.Tail
	if len(kept) == 0 {
		kept = output.Head
	}
	return kept[max(0, len(kept)-limit):]
}

// lastLines quotes the end of what a command printed, for the details of an outcome.
func lastLines(whose string, stdout, stderr model.Output) (quoted []string) {
	for i, output := range []model.Output{stdout, stderr} {
		text := bytes.TrimRight(lastBytes(output, maxQuotedBytes), "\r\n")
		if len(text) == 0 {
			continue
		}
		quoted = append(quoted, []string{"stdout", "stderr"}[i]+" of "+whose+":")
		lines := strings.Split(string(text), "\n")
		for _, line := range lines[max(0, len(lines)-maxQuotedLines):] {
			quoted = append(quoted, "| "+strings.TrimSuffix(line, "\r"))
		}
	}
	return quoted
}
