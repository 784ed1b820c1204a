package proclist

import "strings"

// splitWords decodes strings that each end in NUL. Empty ones count, and so
// does a last one without its NUL, which a rewritten title leaves.
func splitWords(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// splitCommandLine splits a Windows command line as the C runtime does.
func splitCommandLine(line string) []string {
	if line == "" {
		return nil
	}
	var words []string
	for {
		var word string
		word, line = nextArgument(line, len(words) > 0)
		words = append(words, word)
		if line = strings.TrimLeftFunc(line, isBlank); line == "" {
			return words
		}
	}
}

// nextArgument takes one word from the line. The program's name has no escapes,
// since it is a path and cannot hold a quote.
func nextArgument(line string, escapes bool) (word, rest string) {
	var text strings.Builder
	quoted := false
	for line != "" && (quoted || !isBlank(rune(line[0]))) {
		after := strings.TrimLeft(line, `\`)
		slashes := len(line) - len(after)
		switch {
		case slashes > 0 && escapes && strings.HasPrefix(after, `"`):
			text.WriteString(line[:slashes/2])
			if line = after; slashes%2 == 1 {
				text.WriteByte('"')
				line = line[1:]
			}
		case slashes > 0:
			text.WriteString(line[:slashes])
			line = after
		case quoted && escapes && strings.HasPrefix(line, `""`):
			text.WriteByte('"')
			line = line[2:]
		case line[0] == '"':
			quoted, line = !quoted, line[1:]
		default:
			text.WriteByte(line[0])
			line = line[1:]
		}
	}
	return text.String(), line
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }
