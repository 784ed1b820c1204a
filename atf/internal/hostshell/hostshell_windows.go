package hostshell

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/helper"
)

// EmbeddedFlag makes atf-sh a plain shell.
const EmbeddedFlag = "--embedded"

// Named returns the shell with the given path or name. "embedded" is the one
// in this program.
func Named(name string) Shell {
	if name == "embedded" {
		return embedded()
	}
	if !strings.HasPrefix(name, "/") {
		return program(name)
	}
	// A Unix path such as /bin/bash means nothing here: take that shell from
	// beside sh. The bash.exe in PATH may be WSL's, which runs in another system.
	system := systemShell()
	if !system.Embedded {
		if sibling, err := exec.LookPath(filepath.Join(filepath.Dir(system.Argv[0]), path.Base(name))); err == nil {
			return Shell{Argv: []string{sibling}}
		}
	}
	return system
}

func systemShell() Shell {
	candidates := []string{"sh.exe"}
	if git, err := exec.LookPath("git.exe"); err == nil { // Git's installer puts only its cmd folder in PATH
		candidates = append(candidates, filepath.Join(git, `..\..\usr\bin\sh.exe`))
	}
	if dir := os.Getenv("ProgramFiles"); dir != "" {
		candidates = append(candidates, dir+`\Git\usr\bin\sh.exe`)
	}
	if drive := os.Getenv("SystemDrive"); drive != "" {
		candidates = append(candidates, drive+`\msys64\usr\bin\sh.exe`)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return Shell{Argv: []string{path}}
		}
	}
	return embedded()
}

func embedded() Shell {
	argv, err := helper.Argv(helper.Shell)
	if err != nil {
		return Shell{Argv: []string{"sh.exe"}} // which is not found, and says so when it is started
	}
	return Shell{Argv: append(argv, EmbeddedFlag), Embedded: true}
}
