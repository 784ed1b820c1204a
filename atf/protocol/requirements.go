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
	if test := c.Program.CTest; test != nil && test.Disabled {
		return "Its DISABLED property is set"
	}
	if hasNoTestFiles(c.Program) {
		return "No test files"
	}
	type check func(requirements) string
	order := [...]check{
		requirements.configs, requirements.architecture, requirements.execEnv, requirements.platform, requirements.user,
		requirements.files, requirements.programs, requirements.memory, requirements.diskSpace, requirements.kernelModules,
	}
	r := requirements{Metadata: c.Metadata, variables: c.Program.Variables, machine: m, atfRun: c.Program.Dialect == model.ATFRun}
	if r.atfRun { // atf-run checks in the order of the properties' names.
		order = [...]check{
			requirements.execEnv, requirements.architecture, requirements.configs, requirements.diskSpace, requirements.files,
			requirements.kernelModules, requirements.platform, requirements.memory, requirements.programs, requirements.user,
		}
	}
	for _, check := range order {
		if reason := check(r); reason != "" {
			return reason
		}
	}
	return ""
}

// requirements checks one case against a machine. Each check returns a reason to skip, or "".
type requirements struct {
	*model.Metadata
	variables map[string]string
	machine   Machine
	atfRun    bool
}

func (r requirements) configs() string {
	for _, name := range r.Configs {
		_, defined := r.variables[name]
		switch {
		case defined:
		case r.machine.HasUnprivilegedUser && (name == "unprivileged-user" || name == "unprivileged_user"):
		case r.atfRun:
			return fmt.Sprintf("Required configuration variable '%s' not defined", name)
		default:
			return fmt.Sprintf("Required configuration property '%s' not defined", name)
		}
	}
	return ""
}

func (r requirements) architecture() string {
	return r.oneOf(r.Architectures, r.machine.Architecture, "architecture", "architecture")
}

func (r requirements) platform() string {
	return r.oneOf(r.Platforms, r.machine.Platform, "platform", "machine type")
}

func (r requirements) oneOf(allowed []string, current, kyuaNoun, atfRunNoun string) string {
	switch {
	case len(allowed) == 0 || slices.Contains(allowed, current):
		return ""
	case !r.atfRun:
		return fmt.Sprintf("Current %s '%s' not supported", kyuaNoun, current)
	case len(allowed) == 1:
		return fmt.Sprintf("Requires the '%s' %s", allowed[0], atfRunNoun)
	}
	return fmt.Sprintf("Requires one of the '%s' %ss", strings.Join(allowed, " "), atfRunNoun)
}

// execEnv skips a case whose environment the system lacks, whatever is allowed.
func (r requirements) execEnv() string {
	name := r.ExecEnv
	if name == "" {
		name = "host"
	}
	supported := name == "host" || name == "jail" && r.machine.HasJails
	if supported && (len(r.machine.ExecEnvs) == 0 || slices.Contains(r.machine.ExecEnvs, name)) {
		return ""
	}
	return fmt.Sprintf("'%s' execenv is not supported or not allowed by the runtime user configuration", name)
}

func (r requirements) user() string {
	switch {
	case r.User == model.Root && !r.machine.Root:
		return "Requires root privileges"
	case r.User != model.Unprivileged || !r.machine.Root || r.machine.HasUnprivilegedUser:
		return ""
	case r.atfRun:
		return "Requires an unprivileged user and the 'unprivileged-user' configuration variable is not set"
	}
	return "Requires an unprivileged user but the unprivileged-user configuration variable is not defined"
}

func (r requirements) files() string {
	for _, file := range r.Files {
		if _, err := os.Stat(r.resolve(file)); err != nil {
			return fmt.Sprintf("Required file '%s' not found", file)
		}
	}
	return ""
}

// resolve returns a path as the case would find it from its work directory.
func (r requirements) resolve(path string) string {
	if isRooted(path) {
		return path
	}
	return filepath.Join(r.machine.WorkDir, path)
}

func isRooted(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }

func (r requirements) programs() string {
	for _, program := range r.Programs {
		inDir := func(dir string) bool { return r.isProgram(r.resolve(filepath.Join(dir, program))) }
		switch {
		case isRooted(program) && r.isProgram(program):
		case isRooted(program):
			return fmt.Sprintf("Required program '%s' not found", program)
		case slices.ContainsFunc(filepath.SplitList(r.machine.Path), inDir):
		case r.atfRun:
			return fmt.Sprintf("Required program '%s' not found in the PATH", program)
		default:
			return fmt.Sprintf("Required program '%s' not found in PATH", program)
		}
	}
	return ""
}

// isProgram follows kyua in asking only that the file exist.
func (r requirements) isProgram(path string) bool {
	return slices.ContainsFunc(programSuffixes(), func(suffix string) bool {
		info, err := os.Stat(path + suffix)
		return err == nil && (!r.atfRun || isExecutable(info))
	})
}

func (r requirements) memory() string {
	switch {
	case r.machine.Memory == 0 || r.Memory <= r.machine.Memory:
		return ""
	case r.atfRun:
		return fmt.Sprintf("Not enough memory; needed %d, available %d", r.Memory, r.machine.Memory)
	}
	return fmt.Sprintf("Requires %s bytes of physical memory but only %s available", r.Memory, r.machine.Memory)
}

func (r requirements) diskSpace() string {
	if r.DiskSpace == 0 {
		return ""
	}
	if free, err := freeSpace(r.machine.WorkDir); err == nil && free < r.DiskSpace {
		return fmt.Sprintf("Requires %s bytes of free disk space but only %s available", r.DiskSpace, free)
	}
	return ""
}

func (r requirements) kernelModules() string {
	var missing []string
	for _, name := range r.KernelModules {
		if lacksKernelModule(name) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("Required kmods are not loaded: %s.", strings.Join(missing, " "))
}
