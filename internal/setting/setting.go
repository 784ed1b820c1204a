// Package setting is what package driver and the command share about settings:
// how they are declared, how their values are written as text, and the error
// for one that makes no sense.
//
// A setting is a field of driver.Settings or of [FrontEnd]. It is a flag, and a key
// of the project file. Its tags are those of kong, which parses the command line
// (name, short, placeholder, help, group, sep, enum and xor), the tag complete of
// package manual, and these:
//
//	commands  the commands that have the setting as a flag
//	syntax    the type of this package that reads and writes the value, if the
//	          field's own type does not
//	rerun     puts the setting in the command that runs a case again; with
//	          "secret", a stored run has only what comes before the value's "="
//	file      "case" if the project file may also set it for some cases only, and
//	          "no" if it is no key at all
//	environ   a variable of the environment that outranks the project file's key
//	config    a key of kyua.conf that also outranks it, if it is set by -v
//
// In the project file, a value whose placeholder is FILE or DIR is relative to that
// file, as is the program of a COMMAND.
package setting

import (
	"encoding"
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

// Key returns the setting's long name, or "" if the project file cannot set it.
func (f Field) Key() string {
	if f.Tag.Get("file") == "no" {
		return ""
	}
	return f.Tag.Get("name")
}

// Excludes reports whether the two settings cannot both be given.
func (f Field) Excludes(other Field) bool {
	group := f.Tag.Get("xor")
	return group != "" && group == other.Tag.Get("xor") && f.Name != other.Name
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

// Args returns the arguments that give the flag one of its texts.
func (f Field) Args(text string) []string {
	if text == "" || text[0] == '-' || f.Type == reflect.TypeFor[*bool]() {
		return []string{"--" + f.Tag.Get("name") + "=" + text}
	}
	return []string{f.Flag(), text}
}

// Set reads text as the flag does: it is added to a list, and replaces any other value.
func (f Field) Set(text string) error {
	if choices := f.Tag.Get("enum"); choices != "" && !slices.Contains(strings.Split(choices, ","), text) {
		return fmt.Errorf("unknown value %.80q: want one of %s", text, strings.ReplaceAll(choices, ",", ", "))
	}
	switch f.Type.Kind() {
	case reflect.Slice:
		f.Value.Set(reflect.Append(f.Value, reflect.ValueOf(text)))
		return nil
	case reflect.String:
		f.Value.SetString(text)
		return nil
	default:
	}
	value := reflect.New(f.TextType().Elem())
	var err error
	if reader, ok := reflect.TypeAssert[encoding.TextUnmarshaler](value); ok {
		err = reader.UnmarshalText([]byte(text))
	} else if value.Elem().Kind() == reflect.String {
		value.Elem().SetString(text)
	} else if _, err = fmt.Sscan(text, value.Interface()); err != nil {
		err = fmt.Errorf("%.80s is out of range", text)
	}
	if err == nil {
		f.Value.Set(value.Convert(f.Type))
	}
	return err
}

// Or returns the value of a setting if it was given, and otherwise fallback.
func Or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
