package suite

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/internal/shebang"
)

var extensions = []string{".exe", ".cmd", ".bat", ".ps1"}

func hasExtension(path string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// executable returns the file that a program's path stands for. "t.exe" comes
// before "t", which in a shared directory is another system's build.
func executable(path string) string {
	if hasExtension(path) {
		return path
	}
	for _, extension := range extensions {
		if info, err := os.Stat(path + extension); err == nil && !info.IsDir() {
			return path + extension
		}
	}
	return path
}

// runnable reports whether an Atffile's glob may match the file. Windows has no execute bit.
func runnable(path string, info fs.FileInfo) bool {
	if info.IsDir() || hasExtension(path) {
		return true
	}
	head, _ := shebang.Head(path) // what cannot be read is no script
	return executable(path) == path && shebang.Parse(textfile.Decode(head)).Script
}
