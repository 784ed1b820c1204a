package protocol

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// Unmet returns the reason that [CheckRequirements] gives for not running a case, or "".
//
// Deprecated: Use [CheckRequirements], which tells a case that is to fail from one that is to be skipped.
func Unmet(c model.Case, m Machine) (reason string) {
	outcome, _ := CheckRequirements(c, m)
	return outcome.Reason
}

// CheckRequirements reports whether a machine has all that a case requires. If not, the
// case is skipped; by atf-run's rules it fails instead if the requirement makes no sense.
// It asks the system only about what the case names, and does so as the calling user.
func CheckRequirements(c model.Case, m Machine) (outcome model.Outcome, isMet bool) {
	if test := c.Program.CTest; test != nil && test.Disabled {
		return skipped("Its DISABLED property is set"), false
	}
	if hasNoTestFiles(c.Program) {
		return skipped("No test files"), false
	}
	type check func(requirements) model.Outcome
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
		if outcome := check(r); outcome.Reason != "" {
			return outcome, false
		}
	}
	return model.Outcome{}, true
}

// requirements checks one case against a machine. Each check returns an outcome
// with no reason if it holds.
type requirements struct {
	*model.Metadata
	variables map[string]string
	machine   Machine
	atfRun    bool
}

func skipf(format string, args ...any) model.Outcome { return skipped(fmt.Sprintf(format, args...)) }

// inWrittenOrder returns a list as its author wrote it, if that is known.
func inWrittenOrder(list []string, written string) []string {
	if len(list) == 0 || written == "" {
		return list
	}
	return splitList(written)
}

func (r requirements) configs() model.Outcome {
	for _, name := range inWrittenOrder(r.Configs, r.AsWritten.Configs) {
		_, defined := r.variables[name]
		switch {
		case defined:
		case r.machine.HasUnprivilegedUser && (name == "unprivileged-user" || name == "unprivileged_user"):
		case r.atfRun:
			return skipf("Required configuration variable '%s' not defined", name)
		default:
			return skipf("Required configuration property '%s' not defined", name)
		}
	}
	return model.Outcome{}
}

func (r requirements) architecture() model.Outcome {
	return r.oneOf(r.Architectures, r.AsWritten.Architectures, r.machine.Architecture, "architecture", "architecture")
}

func (r requirements) platform() model.Outcome {
	return r.oneOf(r.Platforms, r.AsWritten.Platforms, r.machine.Platform, "platform", "machine type")
}

func (r requirements) oneOf(allowed []string, written, current, kyuaNoun, atfRunNoun string) model.Outcome {
	switch {
	case len(allowed) == 0 || slices.Contains(allowed, current):
		return model.Outcome{}
	case !r.atfRun:
		return skipf("Current %s '%s' not supported", kyuaNoun, current)
	case len(inWrittenOrder(allowed, written)) == 1:
		return skipf("Requires the '%s' %s", allowed[0], atfRunNoun)
	}
	return skipf("Requires one of the '%s' %ss", cmp.Or(written, strings.Join(allowed, " ")), atfRunNoun)
}

// execEnv skips a case whose environment the system lacks, whatever is allowed.
func (r requirements) execEnv() model.Outcome {
	name := r.ExecEnv
	if name == "" {
		name = "host"
	}
	supported := name == "host" || name == "jail" && r.machine.HasJails
	if supported && (len(r.machine.ExecEnvs) == 0 || slices.Contains(r.machine.ExecEnvs, name)) {
		return model.Outcome{}
	}
	return skipf("'%s' execenv is not supported or not allowed by the runtime user configuration", name)
}

func (r requirements) user() model.Outcome {
	switch {
	case r.AsWritten.User != "" && r.User == model.AnyUser:
		return failed("Invalid value '%s' for property require.user", excerpt(r.AsWritten.User))
	case r.User == model.Root && !r.machine.Root:
		return skipped("Requires root privileges")
	case r.User != model.Unprivileged || !r.machine.Root || r.machine.HasUnprivilegedUser:
		return model.Outcome{}
	case r.atfRun:
		return skipped("Requires an unprivileged user and the 'unprivileged-user' configuration variable is not set")
	}
	return skipped("Requires an unprivileged user but the unprivileged-user configuration variable is not defined")
}

func (r requirements) files() model.Outcome {
	for _, file := range inWrittenOrder(r.Files, r.AsWritten.Files) {
		if r.atfRun {
			if file = model.NormalizePath(file); !isRooted(file) {
				return failed("Relative paths are not allowed when checking for a required file (%s)", file)
			}
		}
		if _, err := os.Stat(r.resolve(file)); err != nil {
			return skipf("Required file '%s' not found", file)
		}
	}
	return model.Outcome{}
}

// resolve returns a path as the case would find it from its work directory.
func (r requirements) resolve(path string) string {
	if isRooted(path) {
		return path
	}
	return filepath.Join(r.machine.WorkDir, path)
}

func isRooted(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }

func (r requirements) programs() model.Outcome {
	for _, program := range inWrittenOrder(r.Programs, r.AsWritten.Programs) {
		inDir := func(dir string) bool { return r.isProgram(r.resolve(filepath.Join(dir, program))) }
		switch {
		case isRooted(program) && r.isProgram(program):
		case isRooted(program) && !r.atfRun:
			return skipf("Required program '%s' not found", program)
		case r.atfRun && !isRooted(program) && strings.Contains(model.NormalizePath(program), "/"):
			return failed("Relative paths are not allowed when searching for a program (%s)", program)
		case !isRooted(program) && slices.ContainsFunc(filepath.SplitList(r.machine.Path), inDir):
		case r.atfRun:
			return skipf("Required program '%s' not found in the PATH", program)
		default:
			return skipf("Required program '%s' not found in PATH", program)
		}
	}
	return model.Outcome{}
}

// isProgram follows kyua in asking only that the file exist.
func (r requirements) isProgram(path string) bool {
	return slices.ContainsFunc(programSuffixes(), func(suffix string) bool {
		info, err := os.Stat(path + suffix)
		return err == nil && (!r.atfRun || isExecutable(info))
	})
}

func (r requirements) memory() model.Outcome {
	switch {
	case r.machine.Memory == 0 || r.Memory <= r.machine.Memory:
		return model.Outcome{}
	case r.atfRun:
		return skipf("Not enough memory; needed %d, available %d", r.Memory, r.machine.Memory)
	}
	return skipf("Requires %s bytes of physical memory but only %s available", r.Memory, r.machine.Memory)
}

func (r requirements) diskSpace() model.Outcome {
	if r.DiskSpace == 0 {
		return model.Outcome{}
	}
	if free, err := freeSpace(r.machine.WorkDir); err == nil && free < r.DiskSpace {
		return skipf("Requires %s bytes of free disk space but only %s available", r.DiskSpace, free)
	}
	return model.Outcome{}
}

func (r requirements) kernelModules() model.Outcome {
	var missing []string
	for _, name := range r.KernelModules {
		if lacksKernelModule(name) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return model.Outcome{}
	}
	return skipf("Required kmods are not loaded: %s.", strings.Join(missing, " "))
}
