//go:build unix

package suite

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestPipes(t *testing.T) {
	tree{"Kyuafile": "syntax(2) include('pipe')", "K": "syntax(2) dofile('/dev/zero')"}.enter(t)
	must(t, syscall.Mkfifo("pipe", 0o600))
	_, err := Load(t.Context(), ".", Options{})
	wantError(t, err, "Kyuafile:1: cannot include pipe: not a regular file")
	_, err = Load(t.Context(), "K", Options{})
	wantError(t, err, "K:1: cannot open /dev/zero: not a regular file")

	// A pipe that the user names is read.
	written := make(chan error)
	go func() { written <- os.WriteFile("pipe", []byte("syntax(2) parallelism = 1 + 2"), 0) }()
	config, err := LoadConfig(t.Context(), "pipe")
	must(t, err)
	must(t, <-written)
	wantEqual(t, "parallelism", config.Parallelism, 3)
}

func TestUnprivilegedUser(t *testing.T) {
	tree{"Kyuafile": preamble + "atf_test_program{name='t'}", "Atffile": atfSuite + "conf: unprivileged-user = root\ntp: t"}.enter(t)
	var config Config
	wantError(t, config.Set("unprivileged_user", "no one"), "Cannot find user with name 'no one'")
	must(t, config.Set("unprivileged_user", "0"))
	s := mustLoad(t, "Kyuafile", Options{})
	must(t, s.Configure(&config, nil))
	wantEqual(t, "variables", s.Programs[0].Variables, map[string]string{"unprivileged-user": "root", "unprivileged_user": "root"})

	config = Config{}
	must(t, mustLoad(t, "Atffile", Options{}).Configure(&config, nil))
	wantEqual(t, "user from a variable", config.UnprivilegedUser, "root")
}

// A shell's $PWD may lead through a link, and then "$srcdir/.." is another directory to it than under kyua.
func TestSuiteEnteredThroughALink(t *testing.T) {
	top := tree{
		"real/s/Kyuafile": preamble + "atf_test_program{name='t', description=current_kyuafile()}",
		"real/s/Atffile":  atfSuite, "real/s/t": "#!/bin/sh",
	}.enter(t)
	dir, link := filepath.Join(top, "real", "s"), filepath.Join(top, "link")
	symlink(t, dir, link)
	t.Chdir(link)

	s := mustLoad(t, "Kyuafile", Options{})
	wantEqual(t, "root, program and current_kyuafile()",
		[]string{s.Root, s.Programs[0].Path, s.Programs[0].Metadata.Description}, []string{dir, dir + "/t", dir + "/Kyuafile"})

	s = mustLoad(t, "Atffile", Options{Entries: []string{link + "/t"}})
	wantEqual(t, "atf-run's argument", programIDs(s.Programs), "t")
	s, err := FromPrograms([]string{link + "/t", "t"}, nil)
	must(t, err)
	wantEqual(t, "loose programs", programIDs(s.Programs), "t")
}
