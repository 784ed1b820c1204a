package model

import (
	"fmt"
	"slices"
	"strings"
)

// An enumeration's names are indexed by value. Only the names are ever stored.

func enumName[E ~uint8](names []string, value E) string {
	if int(value) >= len(names) {
		return fmt.Sprintf("%T(%d)", value, uint8(value))
	}
	return names[value]
}

func parseEnum[E ~uint8](into *E, what string, names []string, text []byte) error {
	index := slices.Index(names, string(text))
	if index < 0 {
		choices := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
		return fmt.Errorf("unknown %s %q: want one of %s", what, text, strings.Join(choices, ", "))
	}
	*into = E(index)
	return nil
}
