package suite

import (
	"path/filepath"
	"testing"
)

func TestExtensionsAndWindowsPaths(t *testing.T) {
	dir := tree{
		"Kyuafile":     `syntax(2) include("sub\\Kyuafile")`,
		"sub/Kyuafile": preamble + `for name in ("a b c d e f.cmd"):gmatch("%S+") do plain_test_program{name=name} end`,
		"sub/a":        "", "sub/a.exe": "", "sub/a.cmd": "", "sub/b.cmd": "", "sub/c.bat": "", "sub/d.ps1": "", "sub/e": "", "sub/f.cmd": "",
	}.enter(t)
	s := mustLoad(t, dir, Options{})
	for i, want := range []string{"a.exe", "b.cmd", "c.bat", "d.ps1", "e", "f.cmd"} {
		wantEqual(t, s.Programs[i].ID, s.Programs[i].Path, filepath.Join(dir, "sub", want))
	}
	for _, pattern := range []string{`sub\a`, `.\sub\a.exe:main`, dir + `\sub\a.exe`, dir + `\sub\a:main`} {
		filter, err := NewFilter(s, []string{pattern}, nil)
		must(t, err)
		wantEqual(t, pattern, programIDs(filter.Programs(s.Programs)), "sub/a")
	}
	program, name := SplitPattern("t:case")
	wantEqual(t, "a one-letter program", []string{program, name}, []string{"t", "case"})
}
