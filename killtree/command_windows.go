package killtree

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

func isPathVariable(name string) bool { return strings.EqualFold(name, "PATH") }

// findProgram returns an absolute path with its extension, so that neither
// os/exec nor CreateProcess has anything left to guess.
func findProgram(dir, path string) (string, error) {
	if filepath.VolumeName(path) == "" && !os.IsPathSeparator(path[0]) {
		path = filepath.Join(dir, path)
	}
	// Abs also drops final dots and spaces, as CreateProcess would: "x.bat."
	// is a batch file.
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if strings.Contains(filepath.Base(path), ":") {
		return "", errors.New("it names a stream, not a file")
	}
	var candidates []string
	if known := []string{".com", ".exe", ".bat", ".cmd", ".ps1"}; !slices.Contains(known, extension(path)) {
		for _, ext := range known {
			candidates = append(candidates, path+ext)
		}
	}
	if extension(path) != "" {
		candidates = append(candidates, path)
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
			return candidate, nil
		}
	}
	if _, err := os.Stat(path); err == nil {
		return "", errNotExecutable
	}
	return "", fs.ErrNotExist
}

func extension(path string) string {
	return strings.ToLower(filepath.Ext(strings.TrimRight(path, ". ")))
}

// chooseInterpreter makes cmd run a script under its shell. It takes the shell
// from the system directory, since the command's environment may set ComSpec and
// PATH to anything.
func chooseInterpreter(cmd *exec.Cmd) error {
	ext := extension(cmd.Path)
	if ext != ".bat" && ext != ".cmd" && ext != ".ps1" {
		return nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return os.NewSyscallError("GetSystemDirectory", err)
	}
	if ext == ".ps1" {
		cmd.Args = append([]string{"powershell.exe"}, powerShellArgs(cmd.Path, cmd.Args[1:])...)
		cmd.Path = filepath.Join(system, `WindowsPowerShell\v1.0\powershell.exe`)
		hideModulesOfPwsh(cmd)
		return nil
	}
	line, err := batchCommandLine(cmd.Path, cmd.Args[1:], !underWine())
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
	return nil
}

// hideModulesOfPwsh takes PowerShell 7's own modules out of the PSModulePath that it passes
// on. Windows PowerShell would prefer them to its own of the same names, and fail to load them.
func hideModulesOfPwsh(cmd *exec.Cmd) {
	isOfPwsh := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, `..\pwsh.exe`))
		return err == nil && strings.EqualFold(filepath.Base(dir), "Modules")
	}
	env := cmd.Environ()
	for i, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); strings.EqualFold(name, "PSModulePath") {
			env[i] = name + "=" + strings.Join(slices.DeleteFunc(strings.Split(value, ";"), isOfPwsh), ";")
			if env[i] != entry {
				cmd.Env = env
			}
		}
	}
}

// underWine matters because Wine 8's cmd.exe expands a line more than once.
func underWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}
