package suite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func wantInterface(t *testing.T, path string, want model.Interface) {
	t.Helper()
	s, err := FromPrograms([]string{path}, nil)
	must(t, err)
	wantEqual(t, "interface of "+path, s.Programs[0].Interface, want)
}

func TestFromPrograms(t *testing.T) {
	dir := tree{"sub/t": script}.enter(t)
	s, err := FromPrograms([]string{"./sub/t", filepath.Join(dir, "sub", "t"), "absent", "../outside"}, new(model.TAP))
	must(t, err)
	wantEqual(t, "programs", programIDs(s.Programs), "sub/t absent ../outside")
	wantEqual(t, "first", s.Programs[0], &model.Program{ID: "sub/t", Path: filepath.Join(dir, "sub", "t"), Suite: "default", Interface: model.TAP})
	_, err = FromPrograms([]string{"sub"}, nil)
	wantError(t, err, "sub is a directory")
}

func TestInterfaceFromContent(t *testing.T) {
	symbol := "\x00atf_tp_main\x00"
	tree{".libs/t": symbol}.enter(t)
	for content, want := range map[string]model.Interface{
		"#! /usr/bin/atf-sh -s/bin/bash\n":                     model.ATF,
		"\ufeff#!/usr/bin/env atf-sh\r\n":                      model.ATF,
		"#!/usr/bin/env -S A=b atf-sh\n":                       model.ATF,
		"#!/usr/bin/env -S atfrun sh\n":                        model.ATF,
		"#!/bin/sh\n# t - temporary wrapper script for .libs/": model.ATF,
		strings.Repeat("x", 256<<10-5) + symbol:                model.ATF,
		"#!/bin/sh\natf-sh other\n":                            model.Plain,
		"#!/bin/echo atf-sh\n":                                 model.Plain,
		"":                                                     model.Plain,
	} {
		tree{"t": content}.write(t, ".")
		wantInterface(t, "t", want)
	}
	// This binary links the protocol's header and the search for it.
	self, err := os.Executable()
	must(t, err)
	wantInterface(t, self, model.Plain)
}

func build(t *testing.T, tool string, args ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "t.exe")
	args = append([]string{args[0], "-o", binary}, args[1:]...)
	if output, err := exec.Command(testenv.Peer(t, tool), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", tool, args, err, output)
	}
	return binary
}

func TestInterfaceOfStrippedBinaries(t *testing.T) {
	t.Run("Go", func(t *testing.T) {
		wantInterface(t, build(t, "go", "build", "-ldflags=-s -w", "../../examples/go"), model.ATF)
	})
	if _, err := os.Stat("/usr/include/atf-c.h"); err != nil {
		testenv.Missing(t, "ATF's headers are not installed")
	}
	tree{
		"t.c":     "#include <atf-c.h>\nATF_TP_ADD_TCS(tp) { return atf_no_error(); }",
		"t.cc":    "#include <atf-c++.hpp>\nATF_INIT_TEST_CASES(tcs) {}",
		"own.c":   "#include <stdio.h>\n" + `int main(void) { puts("Content-Type: application/X-atf-tp; version=\"1\"\n"); printf("ident: %d\n", 1); }`,
		"plain.c": "int main(void) { return 0; }",
	}.enter(t)
	wantInterface(t, build(t, "cc", "-s", "t.c", "-latf-c"), model.ATF)
	// Debian has no static libraries; this prints a listing from the strings that they hold.
	wantInterface(t, build(t, "cc", "-s", "own.c"), model.ATF)
	wantInterface(t, build(t, "c++", "-s", "t.cc", "-latf-c++"), model.ATF)
	wantInterface(t, build(t, "cc", "-s", "plain.c"), model.Plain)
}
