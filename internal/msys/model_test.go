package msys

import (
	"path"
	"strings"
)

// A model splits a command line as a program does that a native parent has started.
type model struct {
	runtime runtime
	noglob  bool
	// files are in the current directory, and each holds the word "contents".
	files []string
}

// A letter is one character of a word. A protected one has no meaning in a pattern.
type letter struct {
	char      rune
	protected bool
}

const separators = " \t\r\n"

func (m model) split(line string) (argv []string) {
	for line = strings.TrimLeft(line, separators); line != ""; line = strings.TrimLeft(line, separators) {
		expands := len(argv) > 0 && !m.noglob && line[0] != '@'
		namesFile := len(argv) > 0 && line[0] == '@'
		var word string
		switch word, line = m.cutWord(line, expands); {
		case namesFile && len(m.matches(protect(word[1:]))) > 0:
			argv = append(argv, "contents")
		case expands && (word[0] == '~' || strings.ContainsAny(word, `?*["'(){}`)):
			argv = append(argv, m.expand(m.letters(word))...)
		default:
			argv = append(argv, word)
		}
	}
	return argv
}

// cutWord keeps a word's quotes if it is to be expanded. Otherwise it drops them, and knows
// no escapes.
func (m model) cutWord(line string, keepQuotes bool) (word, rest string) {
	quotes := `"'`
	if m.noglob && m.runtime == cygwin {
		quotes = `"`
	}
	var quote byte
	for i := 0; i < len(line); i++ {
		c, isQuote := line[i], false
		switch {
		case quote == 0 && strings.IndexByte(separators, c) >= 0:
			return word, line[i:]
		case quote == 0 && strings.IndexByte(quotes, c) >= 0:
			quote, isQuote = c, true
		case keepQuotes && quote == '"' && i+1 < len(line) && (c == '\\' || line[i:i+2] == `""`):
			word += `\`
			i++
		case quote != 0 && c == quote:
			quote, isQuote = 0, true
		}
		if keepQuotes || !isQuote {
			word += line[i : i+1]
		}
	}
	return word, ""
}

// letters takes the quotes and escapes out of a word, and cuts it to the length that fits.
func (m model) letters(word string) (letters []letter) {
	bare := strings.TrimPrefix(strings.TrimPrefix(word, `"`), `'`)
	hasDrive := len(bare) > 1 && bare[1] == ':' && len(word)-len(bare) < 2
	var quote rune
	for chars := []rune(word); len(chars) > 0; chars = chars[1:] {
		c := chars[0]
		isEscape := c == '\\' && len(chars) > 1
		switch {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case isEscape && quote == 0 && !hasDrive && chars[1] != '"' && chars[1] != '\'',
			isEscape && quote != 0 && (chars[1] == quote || chars[1] == '\\') && (!hasDrive || m.runtime == msys2):
			chars = chars[1:]
			letters = append(letters, letter{chars[0], true})
		default:
			letters = append(letters, letter{c, quote != 0 || c == '\\'})
		}
	}
	return letters[:min(len(letters), 8186)]
}

// expand expands braces, though not nested ones, then a tilde, then wildcards.
func (m model) expand(word []letter) (words []string) {
	open, from := -1, 0
	var choices [][]letter
	for i, l := range word {
		switch {
		case l == letter{char: '{'}:
			open, from, choices = i, i+1, nil
		case open >= 0 && l == letter{char: ','}:
			choices, from = append(choices, word[from:i]), i+1
		case open >= 0 && l == letter{char: '}'} && len(word) > 2:
			for _, choice := range append(choices, word[from:i]) {
				words = append(words, m.expand(append(append(word[:open:open], choice...), word[i+1:]...))...)
			}
			return words
		}
	}
	if len(word) > 0 && word[0] == (letter{char: '~'}) && (len(word) == 1 || word[1].char == '/') {
		word = append(protect("/home/user"), word[1:]...)
	}
	if names := m.matches(word); len(names) > 0 {
		return names
	}
	var text []rune
	for _, l := range word {
		text = append(text, l.char)
	}
	return []string{string(text)}
}

func (m model) matches(word []letter) (names []string) {
	var pattern strings.Builder
	for _, l := range word {
		if l.protected {
			pattern.WriteByte('\\')
		}
		pattern.WriteRune(l.char)
	}
	for _, name := range m.files {
		if ok, _ := path.Match(pattern.String(), name); ok {
			names = append(names, name)
		}
	}
	return names
}

func protect(text string) (letters []letter) {
	for _, c := range text {
		letters = append(letters, letter{c, true})
	}
	return letters
}

// lineForC is the quoting of os/exec, which suits a program built on Microsoft's C library.
func lineForC(argv []string) string {
	var words []string
	for _, arg := range argv {
		word, slashes := "", ""
		for _, c := range arg {
			switch c {
			case '\\':
				word, slashes = word+`\`, slashes+`\`
			case '"':
				word, slashes = word+slashes+`\"`, ""
			default:
				word, slashes = word+string(c), ""
			}
		}
		if arg == "" || strings.ContainsAny(arg, " \t") {
			word = `"` + word + slashes + `"`
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
