package killtree

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// maxBatchLine is the most characters that cmd.exe reads.
const maxBatchLine = 8191

// batchCommandLine returns the line on which cmd.exe runs a batch file with
// args as plain text. Without canEscapePercent it refuses that character too.
func batchCommandLine(script string, args []string, canEscapePercent bool) (string, error) {
	if i := strings.IndexAny(script, "\"^%\x00\r\n"); i >= 0 {
		return "", fmt.Errorf("cmd.exe cannot run a batch file with %q in its path (rename it)", script[i])
	}
	if strings.HasPrefix(script, `\\?\`) || strings.HasSuffix(script, `\`) {
		return "", fmt.Errorf(`cmd.exe cannot run %s (give an ordinary path)`, script)
	}
	// A quote can be escaped for cmd.exe or for the program that the batch
	// file starts, but not for both.
	refused := "\"\x00\r\n"
	if !canEscapePercent {
		refused += "%"
	}
	// /d skips AutoRun commands, /v:OFF makes ! plain, and quoteForBatch needs /e:ON.
	words := []string{`cmd.exe /e:ON /v:OFF /d /c ""` + script + `"`}
	for _, arg := range args {
		if i := strings.IndexAny(arg, refused); i >= 0 {
			return "", fmt.Errorf("argument %.60q: %q cannot reach a batch file as text (pass it in a file or a variable)", arg, arg[i])
		}
		words = append(words, quoteForBatch(arg))
	}
	line := strings.Join(words, " ") + `"`
	if length := len(utf16.Encode([]rune(line))); length > maxBatchLine {
		return "", fmt.Errorf("its command line has %d characters, and cmd.exe reads %d", length, maxBatchLine)
	}
	return line, nil
}

// quoteForBatch leaves a plain word bare, for scripts that compare %1 with one.
func quoteForBatch(arg string) string {
	const plain = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789#$+-./:@\_`
	if arg != "" && strings.Trim(arg, plain) == "" {
		return arg
	}
	// Final backslashes are doubled, or a program that is handed the word
	// would take the closing quote for text.
	final := arg[len(strings.TrimRight(arg, `\`)):]
	// Quotes do not stop %NAME%. An expansion of nothing after each % does.
	return `"` + strings.ReplaceAll(arg, "%", "%%cd:~,%") + final + `"`
}
