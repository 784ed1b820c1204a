package proclist

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// maxShebang is the longest #! line that any of the kernels reads.
const maxShebang = 4096

// readShebang returns what follows "#!" on a file's first line, or "".
func readShebang(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxShebang)) // a part is no worse than nothing
	first, _, _ := strings.Cut(string(head), "\n")
	if line, ok := strings.CutPrefix(first, "#!"); ok {
		return line
	}
	return ""
}

// interpreter is a command that a script's path is appended to.
type interpreter struct {
	name string
	args []string
	// viaEnv means that env starts it, and so looks a bare name up: in search
	// if the line sets PATH.
	viaEnv bool
	search string
}

// interpreters returns what a #! line may end up running. Most kernels pass the
// rest of the line as one argument, NetBSD with any blanks at its end, and macOS
// splits it.
func interpreters(line string) []interpreter {
	words := strings.FieldsFunc(line, isBlank)
	if len(words) == 0 {
		return nil
	}
	untrimmed := strings.TrimLeftFunc(strings.TrimLeftFunc(line, isBlank)[len(words[0]):], isBlank)
	rest := strings.TrimRightFunc(untrimmed, isBlank)
	if filepath.Base(words[0]) == "env" {
		if command, ok := envCommand(rest); ok {
			return []interpreter{command}
		}
		return nil
	}
	found := []interpreter{{name: words[0], args: words[1:]}}
	if len(words) > 2 {
		found = append(found, interpreter{name: words[0], args: []string{rest}})
	}
	if untrimmed != rest {
		found = append(found, interpreter{name: words[0], args: []string{untrimmed}})
	}
	return found
}

// envCommand returns the command that env runs when given text.
func envCommand(text string) (interpreter, bool) {
	words := strings.FieldsFunc(text, isBlank)
	for _, option := range []string{"-S", "--split-string="} {
		if quoted, ok := strings.CutPrefix(text, option); ok {
			words = splitEnvString(quoted)
		}
	}
	command := interpreter{viaEnv: true}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-u":
			i++
		case word == "-i", word == "-", word == "--", strings.HasPrefix(word, "-u"):
		case strings.HasPrefix(word, "-"):
			return interpreter{}, false
		case strings.HasPrefix(word, "PATH="):
			command.search = word[len("PATH="):]
		case !strings.Contains(word, "="):
			command.name, command.args = word, words[i+1:]
			return command, true
		}
	}
	return interpreter{}, false
}

// splitEnvString splits as env -S does. It returns nil for what it cannot know,
// such as the value that a variable had.
func splitEnvString(text string) []string {
	var (
		words []string
		word  []byte
		begun bool
		quote byte
	)
	finish := func() {
		if begun {
			words = append(words, string(word))
		}
		word, begun = word[:0], false
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case quote == 0 && (isBlank(rune(c)) || strings.HasPrefix(text[i:], `\_`)):
			finish()
			if c == '\\' {
				i++
			}
		case quote == 0 && c == '#' && !begun:
			return words
		case quote == 0 && (c == '"' || c == '\''):
			quote, begun = c, true
		case quote != 0 && c == quote:
			quote = 0
		case c == '$' && quote != '\'':
			return nil
		case c == '\\' && (quote != '\'' || strings.HasPrefix(text[i:], `\\`) || strings.HasPrefix(text[i:], `\'`)):
			i++
			escaped, ok := unescape(text[i:])
			if !ok {
				return nil
			}
			word, begun = append(word, escaped), true
		default:
			word, begun = append(word, c), true
		}
	}
	if quote != 0 {
		return nil
	}
	finish()
	return words
}

// unescape returns the byte meant by a backslash that text follows.
func unescape(text string) (byte, bool) {
	const written, meant = `fnrtv_#$"'\`, "\f\n\r\t\v #$\"'\\"
	if text == "" {
		return 0, false
	}
	i := strings.IndexByte(written, text[0])
	if i < 0 {
		return 0, false
	}
	return meant[i], true
}

// locate returns the interpreter's path, or "" if there is none.
func (in interpreter) locate(search string) string {
	if filepath.IsAbs(in.name) {
		return in.name
	}
	if !in.viaEnv || !isBare(in.name) {
		return "" // it depends on a directory that the script may have left
	}
	if in.search != "" {
		search = in.search
	}
	for _, dir := range filepath.SplitList(search) {
		path := filepath.Join(dir, in.name)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(dir) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}
