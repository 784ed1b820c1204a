package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Command returns argv as a line to paste into the shell of the system that Go
// calls goos: PowerShell on Windows, and a POSIX shell elsewhere.
func Command(goos string, argv []string) string {
	quote := posixWord
	if goos == "windows" {
		quote = powerShellWord
	}
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = quote(word)
	}
	switch {
	case len(argv) == 0:
	case goos == "windows" && words[0] != argv[0]:
		words[0] = "& " + words[0] // a quoted word alone is a string, not a command
	case goos != "windows" && words[0] == argv[0] && strings.Contains(argv[0], "="):
		words[0] = "'" + argv[0] + "'" // else an assignment
	}
	return strings.Join(words, " ")
}

// onlyAlphanumericOr reports whether word holds only letters, digits and the given marks.
func onlyAlphanumericOr(word, marks string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(marks, r)
	})
}

func posixWord(word string) string {
	// zsh expands a leading "=".
	if onlyAlphanumericOr(word, "_-+=:,./@%") && word[0] != '=' {
		return word
	}
	if Line(word) == word {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Only $'...' (POSIX 2024) can spell a control character in printable text.
	var out strings.Builder
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '!' {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return "$'" + out.String() + "'"
}

func powerShellWord(word string) string {
	// PowerShell splits a word such as -a.b or -a:b.
	option := strings.HasPrefix(word, "-")
	if option && onlyAlphanumericOr(word, "_-=") && word != "--" || !option && onlyAlphanumericOr(word, `_-=:./\`) {
		return word
	}
	// PowerShell treats typographic quotes as plain ones.
	const singles, doubles = "'‘’‚‛", "\"“”„"
	var out strings.Builder
	if Line(word) == word {
		for _, r := range word {
			if strings.ContainsRune(singles, r) {
				out.WriteRune(r)
			}
			out.WriteRune(r)
		}
		return "'" + out.String() + "'"
	}
	for _, r := range word {
		if Hazardous(r) || r == utf8.RuneError || strings.ContainsRune(doubles+"$`", r) {
			fmt.Fprintf(&out, "$([char]%#x)", r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
