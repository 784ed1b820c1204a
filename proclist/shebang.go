package proclist

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/internal/shebang"
)

// readShebang returns what the kernel reads after "#!" on a file's first line, or "".
func readShebang(path string) string {
	line, _ := shebang.Read(path) // a file that cannot be read matches nothing
	switch {
	case !line.Script || line.BOM:
		return ""
	case line.CRLF:
		return line.Text + "\r"
	}
	return line.Text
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
	command := shebang.Split(line)
	if command.Name == "" || command.Guessed {
		return nil
	}
	found := []interpreter{{name: command.Name, args: command.Args, viaEnv: command.ViaEnv}}
	if command.ViaEnv {
		for _, entry := range command.Env {
			if search, ok := strings.CutPrefix(entry, "PATH="); ok {
				found[0].search = search
			}
		}
		return found
	}
	rest := strings.TrimRight(command.Rest, " \t")
	if len(command.Args) > 1 {
		found = append(found, interpreter{name: command.Name, args: []string{rest}})
	}
	if command.Rest != rest {
		found = append(found, interpreter{name: command.Name, args: []string{command.Rest}})
	}
	return found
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
