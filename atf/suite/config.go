package suite

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/internal/suggest"
	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/suite/internal/luafile"
)

// A Config holds the settings of kyua.conf. In the zero value nothing is set.
type Config struct {
	// File is where the settings were read from; empty if there was none.
	File string
	// Architecture and Platform are compared with requirements; empty means this host's.
	Architecture, Platform string
	// UnprivilegedUser names the account for cases that must not run as root.
	UnprivilegedUser string
	// Strategy names the kill strategy for this system.
	Strategy string
	// Parallelism is how many cases may run at once; 0 means that it was not set.
	Parallelism int
	// ExecEnvs are the execution environments that are allowed.
	ExecEnvs []string
	// Variables maps "SUITE.NAME" to the value of test_suites.SUITE.NAME.
	Variables map[string]string
	// Warnings name the keys that were ignored, each with its file and line.
	Warnings []string

	// strategyIsForThisSystem means that a key such as strategy.linux set Strategy.
	strategyIsForThisSystem bool
	// noFiles says that the user asked for no configuration file at all.
	noFiles bool
}

// LoadConfig reads a kyua.conf. If file is empty it reads the first that exists
// of ~/.kyua/kyua.conf and kyua.conf in $KYUA_CONFDIR or /etc/kyua. If file is
// "none" it reads nothing, and [Suite.Configure] will not either.
// With an error, only File is set in the result: it names the file at fault.
func LoadConfig(ctx context.Context, file string) (*Config, error) {
	read := textfile.Read
	switch file {
	case "none":
		return &Config{noFiles: true}, nil
	case "":
		if file, read = findConfig(), textfile.ReadRegular; file == "" {
			return &Config{}, nil
		}
	}
	text, err := read(file)
	if err != nil {
		return &Config{File: file}, err
	}
	machine := protocol.ThisMachine()
	result, err := luafile.Config(ctx, file, text, map[string][]byte{
		"architecture": []byte(machine.Architecture),
		"platform":     []byte(machine.Platform),
	})
	if err != nil {
		return &Config{File: file}, err
	}
	c := &Config{File: file}
	for _, setting := range result.Settings {
		if err := c.Set(string(setting.Key), string(setting.Value)); err != nil {
			return &Config{File: file}, fmt.Errorf("%s: %w", setting.Position, err)
		}
	}
	for _, ignored := range result.Ignored {
		top, _, _ := strings.Cut(string(ignored.Key), ".")
		hint := cmp.Or(suggest.Hint(top, luafile.ConfigKeys()), "; atfrun's own settings go in atfrun.toml")
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: the key %q is ignored%s", ignored.Position, ignored.Key, hint))
	}
	return c, nil
}

func findConfig() string {
	for _, dir := range slices.Backward(configDirs("KYUA_CONFDIR", "kyua")) {
		if file := filepath.Join(dir, "kyua.conf"); exists(file) {
			return file
		}
	}
	return ""
}

// configDirs returns the system's directory for a tool's configuration, and then the user's.
func configDirs(variable, tool string) []string {
	var dirs []string
	// On Windows /etc is not an absolute path, and any user could create it.
	if system := os.Getenv(variable); system != "" || filepath.IsAbs("/etc") {
		dirs = append(dirs, cmp.Or(system, "/etc/"+tool))
	}
	profile, _ := os.UserHomeDir()
	if home := cmp.Or(os.Getenv("HOME"), profile); home != "" {
		dirs = append(dirs, filepath.Join(home, "."+tool))
	}
	return dirs
}

// Set assigns to a key of kyua.conf, such as "parallelism" or
// "test_suites.SUITE.NAME". Like kyua, it ignores a key that it does not know.
func (c *Config) Set(key, value string) error {
	if slices.Contains(strings.Split(key, "."), "") {
		return kyuaError("Empty component in key '" + key + "'")
	}
	var err error
	switch top, rest, _ := strings.Cut(key, "."); {
	case key == "architecture":
		c.Architecture = value
	case key == "platform":
		c.Platform = value
	case key == "execenvs":
		c.ExecEnvs = strings.Fields(value)
	case key == "parallelism":
		err = c.setParallelism(value)
	case key == "unprivileged_user":
		return c.setUser(value)
	case top == "strategy":
		err = c.setStrategy(rest, value)
	case key == "test_suites":
		err = kyuaError("Type mismatch")
	case top == "test_suites":
		if c.Variables == nil {
			c.Variables = map[string]string{}
		}
		c.Variables[rest] = value
	}
	if err != nil {
		return kyuaError(fmt.Sprintf("Invalid value for property '%s': %v", key, err))
	}
	return nil
}

// A kyuaError has kyua's exact wording, including its capital letter.
type kyuaError string

func (e kyuaError) Error() string { return string(e) }

func (c *Config) setParallelism(value string) error {
	jobs, err := strconv.ParseInt(value, 10, 32)
	switch {
	case err != nil:
		return kyuaError("Failed to convert string value '" + value + "' to the node's type")
	case jobs < 1:
		return kyuaError("Must be a positive integer")
	}
	c.Parallelism = int(jobs)
	return nil
}

func (c *Config) setUser(value string) error {
	if os.Geteuid() < 0 {
		return nil // Windows has no such accounts, and the file may serve other systems too.
	}
	user, err := account.Lookup(value)
	if err != nil {
		if _, err := strconv.Atoi(value); err == nil {
			return kyuaError("Cannot find user with UID " + value)
		}
		return kyuaError("Cannot find user with name '" + value + "'")
	}
	c.UnprivilegedUser = user.Name
	return nil
}

func (c *Config) setStrategy(system, value string) error {
	systems := []string{"default", "linux", "darwin", "macos", "freebsd", "netbsd", "openbsd", "windows"}
	switch {
	case system == "" || system == "default":
		if !c.strategyIsForThisSystem {
			c.Strategy = value
		}
	case !slices.Contains(systems, system):
		return fmt.Errorf("unknown system %q: want one of %s", system, strings.Join(systems, ", "))
	case strings.Replace(system, "macos", "darwin", 1) == runtime.GOOS:
		c.Strategy, c.strategyIsForThisSystem = value, true
	}
	return nil
}
