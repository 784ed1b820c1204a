package jail

import (
	"fmt"
	"hash/fnv"
	"path/filepath"
	"strings"
)

const (
	namePrefix = "kyua"
	// maxNameLength is the kernel's limit, in bytes.
	maxNameLength = 255
)

// Name returns the name of the jail in which a slot runs a program's case. It is
// kyua's name followed by the slot's mark, so that a case can run in two slots at
// once and no unrelated jail has the name. A slot's path ends in its number.
func Name(program, caseName, slot string) string {
	mark := slotMark(slot)
	middle := []byte(program + "_" + caseName)
	middle = middle[max(0, len(namePrefix)+len(middle)+len(mark)-maxNameLength):]
	for i, c := range middle {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') {
			middle[i] = '_'
		}
	}
	return namePrefix + string(middle) + mark
}

func slotMark(slot string) string { return runMark(filepath.Dir(slot)) + filepath.Base(slot) }

func runMark(dir string) string {
	hash := fnv.New64a()
	hash.Write([]byte(filepath.Clean(dir)))
	return fmt.Sprintf("_%016x_", hash.Sum64())
}

func isOfSlot(name, slot string) bool {
	return strings.HasPrefix(name, namePrefix) && strings.HasSuffix(name, slotMark(slot))
}

func isOfRun(name, dir string) bool {
	unnumbered := strings.TrimRight(name, "0123456789")
	return unnumbered != name && strings.HasPrefix(name, namePrefix) && strings.HasSuffix(unnumbered, runMark(dir))
}
