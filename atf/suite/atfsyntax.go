package suite

import (
	"errors"
	"fmt"
	"strings"
)

// Atffiles and atf-run's configuration files share a header and their tokens.

const contentType = "Content-Type:"

// A statement is a line that has tokens.
type statement struct {
	// shape has a "w" for each word or quoted string, and each ":" and "=" as it is.
	shape string
	words []string
}

// parseATF checks that text has the given media type and passes on each
// statement. It adds the file and line to any error, including handle's.
func parseATF(file, text, mediaType string, handle func(line int, s statement) error) error {
	number, started, inHeader := 0, false, false
	for line := range strings.Lines(text) {
		number++
		s, err := tokenize(strings.TrimSuffix(line, "\n"))
		switch {
		case !started && (s.shape != "" || err != nil):
			started, inHeader, err = true, true, checkHeader(line, mediaType)
		case err != nil:
		case s.shape == "":
			inHeader = false
		case inHeader && strings.HasPrefix(s.shape, "w:") && !isDirective(s.words[0]):
			// atf-run ignores further header fields.
		default:
			err = handle(number, s)
		}
		if err != nil {
			if strings.Contains(line, "\u00a0") {
				err = fmt.Errorf("the line has a no-break space, which is no blank; %w", err)
			}
			return fmt.Errorf("%s:%d: %w", file, number, err)
		}
	}
	if !started {
		return fmt.Errorf("%s:1: %w", file, checkHeader("", mediaType))
	}
	return nil
}

func isDirective(word string) bool {
	return word == "conf" || word == "prop" || word == "tp" || word == "tp-glob"
}

func checkHeader(line, mediaType string) error {
	bare := strings.Join(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n\"", r) }), "")
	if bare != contentType+mediaType+";version=1" {
		return fmt.Errorf("the first line must be: %s %s; version=\"1\"", contentType, mediaType)
	}
	return nil
}

func tokenize(line string) (statement, error) {
	var shape []byte
	var words []string
	for {
		line = strings.TrimLeft(line, " \t")
		switch {
		case line == "" || line[0] == '#':
			return statement{string(shape), words}, nil
		case line[0] == ':' || line[0] == '=':
			shape, line = append(shape, line[0]), line[1:]
		case line[0] == '"':
			word, rest, err := cutQuoted(line[1:])
			if err != nil {
				return statement{}, err
			}
			shape, words, line = append(shape, 'w'), append(words, word), rest
		default:
			end := strings.IndexAny(line, " \t:=#\"")
			if end < 0 {
				end = len(line)
			}
			shape, words, line = append(shape, 'w'), append(words, line[:end]), line[end:]
		}
	}
}

func cutQuoted(line string) (word, rest string, err error) {
	var unquoted []byte
	for i := 0; i < len(line); i++ {
		if line[i] == '"' {
			return string(unquoted), line[i+1:], nil
		}
		if line[i] == '\\' && i+1 < len(line) {
			i++
		}
		unquoted = append(unquoted, line[i])
	}
	return "", "", errors.New("the closing double quote is missing")
}
