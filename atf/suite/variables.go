package suite

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/atf/model"
)

// ATF spells the unprivileged user's variable with a hyphen; newer kyua passes both.
const (
	userVariable    = "unprivileged-user"
	newUserVariable = "unprivileged_user"
)

// Configure gives each program its variables. In rising priority, they come from
// an Atffile's conf lines, atf-run's configuration files (for the programs of
// an Atffile), c's variables for the program's suite, and overrides. Programs
// may share one map.
//
// It also completes c with the settings that atf-run takes from elsewhere: the
// variable "unprivileged-user", and for an Atffile $ATF_ARCH and $ATF_MACHINE.
func (s *Suite) Configure(c *Config, overrides map[string]string) error {
	if user := overrides[userVariable]; user != "" {
		if err := c.setUser(user); err != nil {
			return err
		}
	}
	// The programs of one Atffile share a map, so it is merged once and shared again.
	type origin struct {
		suite      string
		dialect    model.Dialect
		mapAddress uintptr
	}
	merged := map[origin]map[string]string{}
	fromFiles := map[string]map[string]string{}
	configured := c.UnprivilegedUser
	for _, program := range s.Programs {
		key := origin{program.Suite, program.Dialect, reflect.ValueOf(program.Variables).Pointer()}
		if merged[key] == nil {
			variables := map[string]string{}
			maps.Copy(variables, program.Variables)
			if program.Dialect == model.ATFRun {
				if err := c.addATFFiles(variables, program.Suite, fromFiles); err != nil {
					return err
				}
			}
			c.addSuiteVariables(variables, program.Suite, configured)
			maps.Copy(variables, overrides)
			merged[key] = variables
			if user := variables[userVariable]; user != "" && program.Dialect == model.ATFRun && c.UnprivilegedUser == "" {
				// NetBSD's stock configuration names a user that other systems lack.
				if err := c.setUser(user); err != nil {
					s.Warnings = append(s.Warnings, userVariable+": "+err.Error())
				}
			}
		}
		program.Variables = merged[key]
	}
	return nil
}

func (c *Config) addSuiteVariables(variables map[string]string, suite, user string) {
	for key, value := range c.Variables {
		if name, ok := strings.CutPrefix(key, suite+"."); ok {
			variables[name] = value
		}
	}
	if user != "" {
		variables[userVariable], variables[newUserVariable] = user, user
	}
}

// addATFFiles applies atf-run's configuration. The cache holds each file already looked for.
func (c *Config) addATFFiles(variables map[string]string, suite string, cache map[string]map[string]string) error {
	c.Architecture = cmp.Or(c.Architecture, os.Getenv("ATF_ARCH"))
	c.Platform = cmp.Or(c.Platform, os.Getenv("ATF_MACHINE"))
	if c.noFiles {
		return nil
	}
	for _, dir := range atfConfigDirs() {
		for _, name := range []string{"common", suite} {
			file := filepath.Join(dir, name+".conf")
			if _, ok := cache[file]; !ok {
				read, err := readATFConfig(file)
				if err != nil {
					return err
				}
				cache[file] = read
			}
			maps.Copy(variables, cache[file])
		}
	}
	return nil
}

func atfConfigDirs() []string { return configDirs("ATF_CONFDIR", "atf") }

// ATFHooks returns the path and the shell code of each atf-run.hooks: first
// that of $ATF_CONFDIR or /etc/atf, then that of ~/.atf, which overrides it. A
// file that cannot be read is left out, and named in the error.
//
// Deprecated: ATFHooks exists only for the atf-run command, and has no replacement.
func ATFHooks() (files, scripts []string, err error) {
	for _, dir := range atfConfigDirs() {
		file := filepath.Join(dir, "atf-run.hooks")
		if !exists(file) {
			continue
		}
		script, readErr := textfile.ReadRegular(file)
		if readErr == nil {
			files, scripts = append(files, file), append(scripts, script)
		}
		err = cmp.Or(err, readErr)
	}
	return files, scripts, err
}

func readATFConfig(file string) (map[string]string, error) {
	if !exists(file) {
		return nil, nil
	}
	text, err := textfile.ReadRegular(file)
	if err != nil {
		return nil, err
	}
	return parseATFConfig(file, text)
}

func parseATFConfig(file, text string) (map[string]string, error) {
	variables := map[string]string{}
	return variables, parseATF(file, text, "application/X-atf-config", func(_ int, s statement) error {
		if s.shape != "w=w" {
			return errors.New(`want NAME = VALUE, with double quotes around a value that is empty or has a blank, ":", "=" or "#"`)
		}
		variables[s.words[0]] = s.words[1]
		return nil
	})
}
