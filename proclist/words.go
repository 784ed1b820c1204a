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
