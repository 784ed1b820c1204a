package model

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrUnknownProperty is wrapped by the error for a name that no property has.
var ErrUnknownProperty = errors.New("unknown metadata property")

const customPrefix = "custom."

// A Property is one item of [Metadata] as text, spelled as in a Kyuafile.
type Property struct{ Name, Value string }

// Set parses value into the property that a Kyuafile calls name, which may be
// "custom.NAME". It never changes a map or slice that a copy of m shares, and
// leaves m as it was if it fails.
//
// The error for a bad value is worded as kyua words it after "Invalid value
// for property 'NAME': ", since it becomes part of a case's reason.
func (m *Metadata) Set(name, value string) error {
	next := *m
	var err error
	switch name {
	case "allowed_architectures":
		next.Architectures = sortedSet(splitList(value))
	case "allowed_platforms":
		next.Platforms = sortedSet(splitList(value))
	case "description":
		next.Description = value
	case "execenv":
		next.ExecEnv = value
	case "execenv_jail_params":
		next.JailParams = value
	case "has_cleanup":
		next.HasCleanup, err = parseBool(value)
	case "is_exclusive":
		next.Exclusive, err = parseBool(value)
	case "required_configs":
		next.Configs = sortedSet(splitList(value))
	case "required_disk_space":
		next.DiskSpace, err = parseSize(value)
	case "required_files":
		next.Files, err = parsePaths(value)
	case "required_kmods":
		next.KernelModules = sortedSet(splitList(value))
	case "required_memory":
		next.Memory, err = parseSize(value)
	case "required_programs":
		next.Programs, err = parsePaths(value)
	case "required_user":
		if next.User.UnmarshalText([]byte(value)) != nil {
			err = badValue("Invalid required user value")
		}
	case "timeout":
		next.Timeout, err = parseTimeout(value)
	default:
		key, ok := strings.CutPrefix(name, customPrefix)
		if !ok || key == "" {
			return fmt.Errorf("%w %q", ErrUnknownProperty, name)
		}
		next.Custom = make(map[string]string, len(m.Custom)+1)
		maps.Copy(next.Custom, m.Custom)
		next.Custom[key] = value
	}
	if err == nil {
		*m = next
	}
	return err
}

// Properties returns the properties that differ from their defaults, sorted by name.
func (m *Metadata) Properties() []Property {
	defaults := new(Metadata).AllProperties()
	return slices.DeleteFunc(m.AllProperties(), func(p Property) bool { return slices.Contains(defaults, p) })
}

// AllProperties returns the properties with their defaults, sorted by name.
// Those that kyua 0.13 does not know are left out unless they are set.
func (m *Metadata) AllProperties() []Property {
	all := []Property{
		{"allowed_architectures", strings.Join(m.Architectures, " ")},
		{"allowed_platforms", strings.Join(m.Platforms, " ")},
		{"description", m.Description},
		{"has_cleanup", strconv.FormatBool(m.HasCleanup)},
		{"is_exclusive", strconv.FormatBool(m.Exclusive)},
		{"required_configs", strings.Join(m.Configs, " ")},
		{"required_disk_space", m.DiskSpace.String()},
		{"required_files", strings.Join(m.Files, " ")},
		{"required_memory", m.Memory.String()},
		{"required_programs", strings.Join(m.Programs, " ")},
		{"required_user", m.User.String()},
		{"timeout", strconv.FormatInt(int64(m.Limit()/time.Second), 10)},
	}
	for _, newer := range []Property{
		{"execenv", m.ExecEnv},
		{"execenv_jail_params", m.JailParams},
		{"required_kmods", strings.Join(m.KernelModules, " ")},
	} {
		if newer.Value != "" {
			all = append(all, newer)
		}
	}
	for key, value := range m.Custom {
		all = append(all, Property{customPrefix + key, value})
	}
	slices.SortFunc(all, func(a, b Property) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// sizeUnits are the powers of 1024, from the first.
const sizeUnits = "KMGT"

// String returns the size as kyua prints it: "100", "1.50G".
func (s Size) String() string {
	for power := len(sizeUnits); power > 0; power-- {
		if unit := Size(1) << (10 * power); s >= unit {
			return fmt.Sprintf("%.2f%c", float64(s)/float64(unit), sizeUnits[power-1])
		}
	}
	return strconv.FormatUint(uint64(s), 10)
}

// A badValue is an error in kyua's wording, which starts with a capital letter.
type badValue string

func (e badValue) Error() string { return string(e) }

func notConvertible(value string) error {
	return badValue("Failed to convert string value '" + value + "' to the node's type")
}

// parseBool takes atf-run's spellings as well as kyua's.
func parseBool(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes":
		return true, nil
	case "false", "no":
		return false, nil
	}
	return false, notConvertible(value)
}

func parseSize(value string) (Size, error) {
	number, unit := value, Size(1)
	if last := len(value) - 1; last > 0 {
		if i := strings.IndexByte(sizeUnits, value[last]&^('a'-'A')); i >= 0 {
			number, unit = value[:last], 1<<(10*(i+1))
		}
	}
	count, err := strconv.ParseFloat(number, 64)
	bytes := count * float64(unit)
	// ParseFloat also accepts hexadecimal, "inf" and "nan", which are not sizes.
	if err != nil || strings.Trim(number, "0123456789.eE+-") != "" || bytes < 0 || bytes >= math.MaxUint64 {
		return 0, notConvertible(value)
	}
	return Size(bytes), nil
}

// parseTimeout reads seconds as kyua does, into 32 unsigned bits: there a
// timeout of -1 is the longest one, not an error.
func parseTimeout(value string) (*time.Duration, error) {
	seconds, err := strconv.ParseInt(value, 10, 64)
	if err != nil || seconds > math.MaxUint32 || seconds < -math.MaxUint32 {
		return nil, badValue("Invalid time delta " + value)
	}
	return new(time.Duration(uint32(seconds)) * time.Second), nil
}

// splitList splits only at spaces; a tab is part of its item.
func splitList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ' ' })
}

func sortedSet(items []string) []string {
	if len(items) == 0 {
		return nil
	}
	slices.Sort(items)
	return slices.Compact(items)
}

// parsePaths takes absolute paths and bare names.
func parsePaths(value string) ([]string, error) {
	paths := splitList(value)
	for i, path := range paths {
		paths[i] = NormalizePath(path)
	}
	paths = sortedSet(paths)
	for _, path := range paths {
		// Metadata means the same on every system, so a drive letter is absolute here too.
		absolute := path[0] == '/' || strings.HasPrefix(path[1:], ":/") || strings.HasPrefix(path[1:], `:\`)
		if !absolute && strings.Contains(path, "/") {
			return nil, badValue("Relative path '" + path + "' not allowed")
		}
	}
	return paths, nil
}

// NormalizePath returns a path as kyua writes it in IDs and properties: with no
// doubled or trailing slash, and with no "." except a leading one. It keeps "..".
func NormalizePath(path string) string {
	first, rest, hasSlash := strings.Cut(path, "/")
	kept := slices.DeleteFunc(strings.Split(rest, "/"), func(name string) bool { return name == "" || name == "." })
	if !hasSlash || first != "" && len(kept) == 0 {
		return first
	}
	return first + "/" + strings.Join(kept, "/")
}
