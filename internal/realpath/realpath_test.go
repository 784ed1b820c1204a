package realpath

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestWithoutVerbatimPrefix(t *testing.T) {
	for path, want := range map[string]string{
		`\\?\D:\a b`:           `D:\a b`,
		`\\?\UNC\host\share\a`: `\\host\share\a`,
		`\\?\Volume{1234}\a`:   `\\?\Volume{1234}\a`,
		`C:\a`:                 `C:\a`,
	} {
		if got := withoutVerbatimPrefix(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestPathThroughALink(t *testing.T) {
	dir := t.TempDir()
	inner := filepath.Join(dir, "target", "inner")
	if err := os.MkdirAll(inner, 0o755); err != nil {
		t.Fatal(err)
	}
	testenv.LinkDir(t, filepath.Join(dir, "link"), filepath.Dir(inner))
	got, err := Of(filepath.Join(dir, "link", "inner"))
	if err != nil {
		t.Fatal(err)
	}
	// Wine follows its host's link, but leaves it in the name.
	if want, _ := Of(inner); got != want && (!testenv.Wine() || got != filepath.Join(want, `..\..\link\inner`)) {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, err := Of(filepath.Join(dir, "link", "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file is %q, %v", got, err)
	}
}
