package setting

import (
	"errors"
	"fmt"
	"strings"
)

// Words splits a command that was given as one argument. Blanks separate words
// and either kind of quote joins them. Nothing is expanded. A backslash escapes
// only a blank or a quote, so that a Windows path needs no doubling.
func Words(text string) ([]string, error) {
	var (
		words  []string
		word   []byte
		inWord bool
		quote  byte
	)
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && i+1 < len(text) && escapable(text[i+1], quote):
			i++
			word, inWord = append(word, text[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote, inWord = c, true
		case quote == 0 && isBlank(c):
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
		default:
			word, inWord = append(word, c), true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("the quote %c in %q is never closed", quote, text)
	}
	if inWord {
		words = append(words, string(word))
	}
	if len(words) == 0 {
		return nil, errors.New("the command is empty")
	}
	return words, nil
}

func isBlank(c byte) bool { return strings.IndexByte(" \t\r\n", c) >= 0 }

func escapable(c, quote byte) bool {
	if quote != 0 {
		return quote == '"' && c == '"'
	}
	return isBlank(c) || c == '\'' || c == '"'
}

// JoinWords returns a text that [Words] splits into words.
func JoinWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
