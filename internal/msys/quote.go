package msys

import (
	"fmt"
	"slices"
	"strings"
)

// maxGlobbed is the most bytes of a quoted word that are sure to survive the runtime's
// expansion of patterns. It drops the rest, and says nothing.
const maxGlobbed = 8186

// commandLine returns the line from which a program with that runtime and environment
// reads argv exactly. If it also returns a NAME=VALUE setting, the program needs that too.
func (r runtime) commandLine(argv, env []string) (line, setting string, err error) {
	options := lookup(env, string(r))
	globs := allowsGlob(options)
	if globs && slices.ContainsFunc(argv[1:], func(arg string) bool { return len(arg) > maxGlobbed && !isPlain(arg) }) {
		// The program's descendants inherit this, so it is the last resort.
		globs, setting = false, string(r)+"="+strings.TrimSpace(options+" noglob")
	}
	words := []string{`"` + argv[0] + `"`} // the name has no escapes, and is never expanded
	for _, arg := range argv[1:] {
		switch {
		case isPlain(arg):
			words = append(words, arg)
		case globs:
			words = append(words, quoteForGlob(arg))
		case r == cygwin && strings.Contains(arg, `"`):
			return "", "", fmt.Errorf("argument %.60q: a quote cannot reach a Cygwin program that runs with noglob (pass it in a file or a variable)", arg)
		default: // there are no escapes, but each kind of quote holds the other
			words = append(words, `"`+strings.ReplaceAll(arg, `"`, `"'"'"`)+`"`)
		}
	}
	return strings.Join(words, " "), setting, nil
}

// isPlain reports whether the runtime takes a word as it is, backslashes and all.
// A leading @ would name a file of further arguments.
func isPlain(arg string) bool {
	return arg != "" && arg[0] != '~' && arg[0] != '@' && !strings.ContainsAny(arg, " \t\r\n?*[\"'(){}")
}

// quoteForGlob escapes every backslash, where a C program wants that only before a quote.
func quoteForGlob(arg string) string {
	word := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(arg) + `"`
	if len(arg) > 1 && arg[1] == ':' {
		// Cygwin reads no escapes in a word that begins with a drive, so begin it with empty quotes.
		return "''" + word
	}
	return word
}

// allowsGlob reads the runtime's options, of which the last counts.
func allowsGlob(options string) bool {
	allowed := true
	for option := range strings.FieldsSeq(strings.ToLower(options)) {
		name, value, hasValue := strings.Cut(strings.Replace(option, "=", ":", 1), ":")
		switch name {
		case "glob":
			allowed = !hasValue || value != ""
		case "noglob", "-glob":
			allowed = value != ""
		}
	}
	return allowed
}

// lookup returns a variable's last value. Windows ignores the case of its name.
func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
