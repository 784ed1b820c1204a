package ere

// A byteSet holds the bytes that one position may match.
type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c/64]>>(c%64)&1 != 0 }

func (s *byteSet) addRange(first, last byte) {
	for c := int(first); c <= int(last); c++ {
		s[c/64] |= 1 << (c % 64)
	}
}

// addRanges takes pairs of first and last byte.
func (s *byteSet) addRanges(pairs string) {
	for ; pairs != ""; pairs = pairs[2:] {
		s.addRange(pairs[0], pairs[1])
	}
}

func (s *byteSet) invert() {
	for i := range s {
		s[i] = ^s[i]
	}
}

const (
	wordRanges  = "09AZ__az"
	spaceRanges = "\t\r  "
)

// classRanges gives a named class of the C locale as pairs for addRanges, or
// "" if there is no such class.
func classRanges(name string) string {
	switch name {
	case "alnum":
		return "09AZaz"
	case "alpha":
		return "AZaz"
	case "blank":
		return "\t\t  "
	case "cntrl":
		return "\x00\x1f\x7f\x7f"
	case "digit":
		return "09"
	case "graph":
		return "!~"
	case "lower":
		return "az"
	case "print":
		return " ~"
	case "punct":
		return "!/:@[`{~"
	case "space":
		return spaceRanges
	case "upper":
		return "AZ"
	case "xdigit":
		return "09AFaf"
	}
	return ""
}

// A side is what lies to the left or right of a position in the line.
type side uint8

const (
	edge side = iota
	word
	nonWord
)

func sideOf(c byte) side {
	if isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' {
		return word
	}
	return nonWord
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// An anchor matches a position, not a byte.
type anchor uint8

const (
	lineStart anchor = iota
	lineEnd
	wordStart
	wordEnd
	wordBoundary
	notWordBoundary
)

func (a anchor) holds(left, right side) bool {
	switch a {
	case lineStart:
		return left == edge
	case lineEnd:
		return right == edge
	case wordStart:
		return left != word && right == word
	case wordEnd:
		return left == word && right != word
	case wordBoundary:
		return (left == word) != (right == word)
	default:
		return (left == word) == (right == word)
	}
}
