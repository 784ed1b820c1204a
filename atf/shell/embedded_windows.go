package shell

import (
	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/atf/shell/internal/embedded"
)

// embeddedMain runs the embedded shell, if that is what args ask for.
func embeddedMain(args []string) (code int, ok bool) {
	if len(args) == 0 || args[0] != hostshell.EmbeddedFlag {
		return 0, false
	}
	return embedded.Main(args[1:], scriptCommand), true
}

// scriptCommand returns the command that runs a shell script for the embedded shell,
// or nil if the file is not a shell script.
func scriptCommand(script string) []string {
	first, err := readFirstLine(script)
	if err != nil {
		return nil
	}
	self := hostshell.Named("embedded").Argv
	switch {
	case first.namesAtfSh():
		return []string{self[0], self[1], "-sembedded", script}
	case first.namesShell(), first.Name == "" && hasShellExtension(script):
		return append(append(self, first.Args...), script)
	}
	return nil
}

// libraryAdditions lets the embedded shell search its own PATH, which is in
// Windows's form.
func libraryAdditions(sh hostshell.Shell) string {
	if !sh.Embedded {
		return ""
	}
	return "__atf_in_path() { " + embedded.CanRun + ` "$1"; }` + "\n"
}
