// Package setting is what package driver and the command share about settings:
// how they are declared, how their values are written as text, and the error
// for one that makes no sense.
//
// A setting is a field of driver.Settings. Its tags are those of kong, which
// parses the command line (name, short, placeholder, help, group, sep and xor),
// the tag complete of package manual, and these:
//
//	commands  the commands that have the setting as a flag
//	syntax    the type of this package that reads and writes the value, if the
//	          field's own type does not
//	rerun     puts the setting in the command that runs a case again; with
//	          "secret", a stored run has only what comes before the value's "="
package setting

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// An Error says that a setting makes no sense, whatever the suite and the machine.
type Error struct{ error }

// Errorf returns an [Error].
func Errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

func (e Error) Unwrap() error { return e.error }

// A Field is one setting, and its value.
type Field struct {
	reflect.StructField
	Value reflect.Value
}

// Fields returns the settings of a struct, in the order of their declaration.
func Fields[S any](settings *S) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for declared, value := range reflect.ValueOf(settings).Elem().Fields() {
			if !yield(Field{declared, value}) {
				return
			}
		}
	}
}

// IsFlagOf reports whether the command has the setting as a flag.
func (f Field) IsFlagOf(command string) bool {
	return slices.Contains(strings.Fields(f.Tag.Get("commands")), command)
}

// TextType returns the type that reads the setting from text. It and the field's
// own type can be converted to each other.
func (f Field) TextType() reflect.Type {
	switch syntax := f.Tag.Get("syntax"); syntax {
	case "":
		return f.Type
	case "duration":
		return reflect.TypeFor[*Duration]()
	case "size":
		return reflect.TypeFor[*Size]()
	case "count":
		return reflect.TypeFor[*Count]()
	case "jobs":
		return reflect.TypeFor[*Jobs]()
	case "shard":
		return reflect.TypeFor[*Shard]()
	default:
		panic("setting " + f.Name + " has the unknown syntax " + syntax)
	}
}

// Flag returns the shortest spelling of the setting's flag.
func (f Field) Flag() string {
	if short := f.Tag.Get("short"); short != "" {
		return "-" + short
	}
	return "--" + f.Tag.Get("name")
}

// Texts returns the value as it is written on a command line: nothing if it was
// not given, and one text for each element of a list.
func (f Field) Texts() []string {
	if f.Value.IsZero() {
		return nil
	}
	if list, ok := reflect.TypeAssert[[]string](f.Value); ok {
		return list
	}
	return []string{fmt.Sprint(reflect.Indirect(f.Value.Convert(f.TextType())))}
}

// Or returns the value of a setting if it was given, and otherwise fallback.
func Or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
