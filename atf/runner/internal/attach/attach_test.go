package attach

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSearch makes the files, which hold their own names, in a directory that has "work" in it.
func newSearch(t *testing.T, files ...string) (search Search, top string) {
	t.Helper()
	top = t.TempDir()
	must(t, os.Mkdir(filepath.Join(top, "work"), 0o777))
	for _, name := range files {
		path := filepath.Join(top, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(name), 0o666))
	}
	return Search{WorkDir: filepath.Join(top, "work"), Program: filepath.Join(top, "program")}, filepath.ToSlash(top)
}

// expect takes "NAME=CONTENT" for each file, and then the problems.
func expect(t *testing.T, found Found, want ...string) {
	t.Helper()
	var got []string
	for _, file := range found.Files {
		got = append(got, fmt.Sprintf("%s=%s", file.Name, file.Content.Head))
	}
	if got = append(got, found.Problems...); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestWhereGlobsLook(t *testing.T) {
	s, top := newSearch(t, "work/a.log", "work/a.txt", "work/d.log/b.log", "result.log", "s[1]/start/a.log", "s[1]/up.log", "other/c.out")
	s.Globs = []string{"./*.log", "**/*.{log,none}", "../*.log", "missing/x", top + "/other/c.out"}
	expect(t, s.Run(Found{}), "a.log=work/a.log", "d.log/b.log=work/d.log/b.log", top+"/other/c.out=other/c.out")

	s.Globs, s.StartDir = []string{"*.log", "../*.log"}, filepath.Join(top, "s[1]", "start")
	expect(t, s.Run(Found{}), "a.log=work/a.log", top+"/s[1]/start/a.log=s[1]/start/a.log", top+"/s[1]/up.log=s[1]/up.log")
}

func TestTheCleanupCannotLoseAFile(t *testing.T) {
	s, _ := newSearch(t, "work/appended", "work/emptied", "work/removed", "work/rewritten", "work/same")
	s.Globs = []string{"*"}
	before := s.Run(Found{})
	must(t, os.Remove(filepath.Join(s.WorkDir, "removed")))
	for name, content := range map[string]string{"appended": "work/appended, more", "emptied": "", "new": "new", "rewritten": "something much longer"} {
		must(t, os.WriteFile(filepath.Join(s.WorkDir, name), []byte(content), 0o666))
	}
	expect(t, s.Run(before), "appended=work/appended, more", "emptied=work/emptied", "removed=work/removed", "rewritten=work/rewritten",
		"same=work/same", "new=new", "rewritten (after the cleanup)=something much longer")
}

func TestLimitsOnSize(t *testing.T) {
	s, _ := newSearch(t)
	s.Globs = []string{"*"}
	content := slices.Concat([]byte("start"), make([]byte, maxFileSize), []byte("end"))
	for i := range maxTotal/maxFileSize + 1 {
		must(t, os.WriteFile(filepath.Join(s.WorkDir, fmt.Sprint(i)), content, 0o666))
	}
	found := s.Run(s.Run(Found{}))
	if found.Size() != maxTotal || len(found.Problems) != 1 {
		t.Fatalf("kept %d bytes, with the problems %q", found.Size(), found.Problems)
	}
	for _, file := range found.Files {
		if c := file.Content; c.Omitted != 8 || !bytes.HasPrefix(c.Head, []byte("start")) || !bytes.HasSuffix(c.Tail, []byte("end")) {
			t.Errorf("%s lacks an end, or omits %d bytes", file.Name, c.Omitted)
		}
	}
}

func TestLimitsOnNumber(t *testing.T) {
	var names []string
	for i := range maxFiles + 1 {
		names = append(names, fmt.Sprint("work/", i))
	}
	s, _ := newSearch(t, names...)
	s.Globs = []string{"*"}
	if found := s.Run(Found{}); len(found.Files) != maxFiles || !strings.Contains(fmt.Sprint(found.Problems), "more files match") {
		t.Errorf("kept %d files, with the problems %q", len(found.Files), found.Problems)
	}

	dir := directory{top: filepath.Dir(s.WorkDir), below: "work", budget: &budget{lookups: 10}}
	read := 0
	for range 10 {
		entries, _ := dir.ReadDir(".")
		read += len(entries)
	}
	if read == 0 || read > 10 || !dir.cut {
		t.Errorf("read %d names with 10 lookups; cut: %v", read, dir.cut)
	}
}

func TestHardLinksAreRefused(t *testing.T) {
	s, top := newSearch(t, "secret")
	s.Globs = []string{"*"}
	must(t, os.Link(top+"/secret", top+"/work/a.log"))
	expect(t, s.Run(Found{}), "not attached: a.log, since it is a hard link")
}
