// Package enum turns small enumerations into their names and back. The names
// are given as a list that is indexed by value.
package enum

import (
	"fmt"
	"slices"
	"strings"
)

// Name returns the name of value, or its type and number if it has none.
func Name[E ~uint8](names []string, value E) string {
	if int(value) >= len(names) {
		return fmt.Sprintf("%T(%d)", value, uint8(value))
	}
	return names[value]
}

// Marshal returns the name of value. It refuses one that [Parse] could not read back.
func Marshal[E ~uint8](names []string, value E) ([]byte, error) {
	if int(value) >= len(names) {
		return nil, fmt.Errorf("%s has no name", Name(names, value))
	}
	return []byte(names[value]), nil
}

// Parse stores in *into the value that text names. what names the type in the error.
func Parse[E ~uint8](into *E, what string, names []string, text []byte) error {
	index := slices.Index(names, string(text))
	if index < 0 {
		choices := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
		return fmt.Errorf("unknown %s %.80q: want one of %s", what, text, strings.Join(choices, ", "))
	}
	*into = E(index)
	return nil
}
