package shebang

import (
	"path"
	"slices"
	"strings"
)

// A Command is what a "#!" line ends up running, with the script's path appended.
type Command struct {
	// Name is the interpreter; behind env, it is the program that env runs.
	Name string
	Args []string
	// Rest is the line after its first word, with any blanks at its end. Most
	// kernels pass it as one argument.
	Rest string

	// ViaEnv is set if the line's first word is env.
	ViaEnv bool
	// Env holds the NAME=VALUE words that env adds to the environment.
	Env []string
	// Unsets is set if env also removes variables, by -i or -u.
	Unsets bool
	// Guessed is set if the line has what only env can make sense of, such as
	// ${NAME} or an unknown option. The other fields are then the likeliest reading.
	Guessed bool
}

// Split reads the text that follows "#!".
func Split(text string) Command {
	name, rest := cutWord(text)
	c := Command{Name: name, Args: strings.FieldsFunc(rest, isBlank), Rest: rest}
	if path.Base(name) == "env" {
		c.readEnvArguments()
	}
	return c
}

// Argv returns the command that runs the script with no help from a kernel or from env.
// It is nil if the file is no script, or if env has more to do than to find the program.
func (l Line) Argv(script string) []string {
	c := Split(l.Text)
	switch {
	case c.Name == "" || c.Guessed || c.Unsets || len(c.Env) > 0:
		return nil
	case c.ViaEnv || len(c.Args) == 0:
		return slices.Concat([]string{c.Name}, c.Args, []string{script})
	}
	return []string{c.Name, strings.TrimRight(c.Rest, blanks), script}
}

func (c *Command) readEnvArguments() {
	c.ViaEnv = true
	words, split := c.Args, false
	for _, option := range []string{"-S", "--split-string="} {
		if quoted, ok := strings.CutPrefix(c.Rest, option); ok {
			split = true
			if words = splitEnvString(quoted); words == nil {
				words, c.Guessed = strings.FieldsFunc(quoted, isBlank), true
			}
		}
	}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--", path.Base(word) == "env" && !strings.Contains(word, "="):
		case word == "-u":
			c.Unsets = true
			i++
		case word == "-i", word == "-", strings.HasPrefix(word, "-u"):
			c.Unsets = true
		case strings.HasPrefix(word, "-"):
			c.Guessed = true
		case strings.Contains(word, "="):
			c.Env = append(c.Env, word)
		default:
			c.Name, c.Args = word, words[i+1:]
			// Without -S, most kernels give env all those words as one.
			c.Guessed = c.Guessed || i > 0 && !split
			return
		}
	}
	c.Guessed = true // env is to run the script itself
}

const blanks = " \t"

func isBlank(r rune) bool { return strings.ContainsRune(blanks, r) }

// cutWord returns the first word of text, and what follows the blanks after it.
func cutWord(text string) (word, rest string) {
	text = strings.TrimLeft(text, blanks)
	end := strings.IndexAny(text, blanks)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeft(text[end:], blanks)
}

// splitEnvString splits as env -S does. It returns nil if it cannot know the result,
// as when the text uses a variable.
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
