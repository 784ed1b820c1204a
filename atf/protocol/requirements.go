package protocol

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// Unmet returns the reason to skip a case on a machine, or "" if the machine
// has all that the case requires. It asks the system only about what the case
// names, and does so as the calling user.
func Unmet(c model.Case, m Machine) (reason string) {
	type check func(needs) string
	order := [...]check{
		needs.configs, needs.architecture, needs.execEnv, needs.platform, needs.user,
		needs.files, needs.programs, needs.memory, needs.diskSpace, needs.kernelModules,
	}
	n := needs{Metadata: c.Metadata, variables: c.Program.Variables, on: m, atfRun: c.Program.Dialect == model.ATFRun}
	if n.atfRun { // It goes by the names of the properties.
		order = [...]check{
			needs.execEnv, needs.architecture, needs.configs, needs.diskSpace, needs.files,
			needs.kernelModules, needs.platform, needs.memory, needs.programs, needs.user,
		}
	}
	for _, check := range order {
		if reason := check(n); reason != "" {
			return reason
		}
	}
	return ""
}

// needs are one case's requirements. Each check returns a reason to skip, or "".
type needs struct {
	*model.Metadata
	variables map[string]string
	on        Machine
	atfRun    bool
}

func (n needs) configs() string {
	for _, name := range n.Configs {
		_, defined := n.variables[name]
		switch {
		case defined:
		case n.on.HasUnprivilegedUser && (name == "unprivileged-user" || name == "unprivileged_user"):
		case n.atfRun:
			return fmt.Sprintf("Required configuration variable '%s' not defined", name)
		default:
			return fmt.Sprintf("Required configuration property '%s' not defined", name)
		}
	}
	return ""
}

func (n needs) architecture() string {
	return n.oneOf(n.Architectures, n.on.Architecture, "architecture", "architecture")
}

func (n needs) platform() string {
	return n.oneOf(n.Platforms, n.on.Platform, "platform", "machine type")
}

func (n needs) oneOf(allowed []string, current, kyuaNoun, atfRunNoun string) string {
	switch {
	case len(allowed) == 0 || slices.Contains(allowed, current):
		return ""
	case !n.atfRun:
		return fmt.Sprintf("Current %s '%s' not supported", kyuaNoun, current)
	case len(allowed) == 1:
		return fmt.Sprintf("Requires the '%s' %s", allowed[0], atfRunNoun)
	}
	return fmt.Sprintf("Requires one of the '%s' %ss", strings.Join(allowed, " "), atfRunNoun)
}

// execEnv skips a case whose environment the system lacks, whatever is allowed.
func (n needs) execEnv() string {
	name := n.ExecEnv
	if name == "" {
		name = "host"
	}
	supported := name == "host" || name == "jail" && n.on.HasJails
	if supported && (len(n.on.ExecEnvs) == 0 || slices.Contains(n.on.ExecEnvs, name)) {
		return ""
	}
	return fmt.Sprintf("'%s' execenv is not supported or not allowed by the runtime user configuration", name)
}

func (n needs) user() string {
	switch {
	case n.User == model.Root && !n.on.Root:
		return "Requires root privileges"
	case n.User != model.Unprivileged || !n.on.Root || n.on.HasUnprivilegedUser:
		return ""
	case n.atfRun:
		return "Requires an unprivileged user and the 'unprivileged-user' configuration variable is not set"
	}
	return "Requires an unprivileged user but the unprivileged-user configuration variable is not defined"
}

func (n needs) files() string {
	for _, file := range n.Files {
		if _, err := os.Stat(n.resolve(file)); err != nil {
			return fmt.Sprintf("Required file '%s' not found", file)
		}
	}
	return ""
}

// resolve returns a path as the case would find it from its work directory.
func (n needs) resolve(path string) string {
	if isRooted(path) {
		return path
	}
	return filepath.Join(n.on.WorkDir, path)
}

func isRooted(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }

func (n needs) programs() string {
	for _, program := range n.Programs {
		inDir := func(dir string) bool { return n.isProgram(n.resolve(filepath.Join(dir, program))) }
		switch {
		case isRooted(program) && n.isProgram(program):
		case isRooted(program):
			return fmt.Sprintf("Required program '%s' not found", program)
		case slices.ContainsFunc(filepath.SplitList(n.on.Path), inDir):
		case n.atfRun:
			return fmt.Sprintf("Required program '%s' not found in the PATH", program)
		default:
			return fmt.Sprintf("Required program '%s' not found in PATH", program)
		}
	}
	return ""
}

// isProgram follows kyua in asking only that the file exist.
func (n needs) isProgram(path string) bool {
	return slices.ContainsFunc(programSuffixes(), func(suffix string) bool {
		info, err := os.Stat(path + suffix)
		return err == nil && (!n.atfRun || isExecutable(info))
	})
}

func (n needs) memory() string {
	switch {
	case n.on.Memory == 0 || n.Memory <= n.on.Memory:
		return ""
	case n.atfRun:
		return fmt.Sprintf("Not enough memory; needed %d, available %d", n.Memory, n.on.Memory)
	}
	return fmt.Sprintf("Requires %s bytes of physical memory but only %s available", n.Memory, n.on.Memory)
}

func (n needs) diskSpace() string {
	if n.DiskSpace == 0 {
		return ""
	}
	if free, err := freeSpace(n.on.WorkDir); err == nil && free < n.DiskSpace {
		return fmt.Sprintf("Requires %s bytes of free disk space but only %s available", n.DiskSpace, free)
	}
	return ""
}

func (n needs) kernelModules() string {
	var missing []string
	for _, name := range n.KernelModules {
		if lacksKernelModule(name) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("Required kmods are not loaded: %s.", strings.Join(missing, " "))
}
