package testenv

import (
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Archive returns the files of a txtar archive, by name.
func Archive(t testing.TB, path string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}
