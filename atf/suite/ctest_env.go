package suite

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// setEnvironment applies ENVIRONMENT, and then ENVIRONMENT_MODIFICATION.
func (b *cmakeBuild) setEnvironment(p *model.Program, t cTest) error {
	given := variableChanges{"CTEST_INTERACTIVE_DEBUG_MODE": new("1")}
	if b.config != "" {
		given["CMAKE_CONFIG_TYPE"] = &b.config
	}
	for _, entry := range t.environment {
		if name, value, found := cutVariable(entry); found {
			given[name] = &value
		} else {
			given[name] = nil
		}
	}
	changes := maps.Clone(given)
	for _, entry := range t.modifications {
		if !changes.modify(entry, given) {
			// The value is left out, since the reason is stored and it may be a secret.
			operation, _, _ := strings.Cut(entry, ":")
			return fmt.Errorf("ENVIRONMENT_MODIFICATION %q: want NAME=OPERATION:VALUE, with an operation that CMake 3.22 has", operation)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if value := changes[name]; value != nil {
			p.Env = append(p.Env, name+"="+*value)
		} else {
			p.Unset = append(p.Unset, name)
		}
	}
	return nil
}

// variableChanges holds the new values of variables, and nil for those to unset.
type variableChanges map[string]*string

// modify applies one NAME=OPERATION:VALUE, and reports whether it is well formed.
func (c variableChanges) modify(entry string, given variableChanges) bool {
	name, rest, _ := cutVariable(entry)
	operation, value, ok := strings.Cut(rest, ":")
	old := os.Getenv(name)
	if changed, found := c[name]; found {
		old = *cmp.Or(changed, new(""))
	}
	separator := ""
	switch {
	case old != "" && strings.HasPrefix(operation, "path_list_"):
		separator = string(filepath.ListSeparator)
	case old != "" && strings.HasPrefix(operation, "cmake_list_"):
		separator = ";"
	}
	switch operation {
	case "reset":
		delete(c, name)
		if first, found := given[name]; found {
			c[name] = first
		}
	case "set":
		c[name] = &value
	case "unset":
		c[name] = nil
	case "string_append", "path_list_append", "cmake_list_append":
		c[name] = new(old + separator + value)
	case "string_prepend", "path_list_prepend", "cmake_list_prepend":
		c[name] = new(value + separator + old)
	default:
		return false
	}
	return ok
}

func cutVariable(entry string) (name, value string, found bool) {
	name, value, found = strings.Cut(entry, "=")
	if runtime.GOOS == "windows" { // which ignores a name's case
		name = strings.ToUpper(name)
	}
	return name, value, found
}
