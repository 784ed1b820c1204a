package shebang

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The same inputs on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestParseFirstLine(t *testing.T) {
	for line, want := range map[string]string{
		"#! /usr/bin/env atf-sh\nmore":       "atf-sh",
		"#!/usr/bin/env\tatf-sh ":            "atf-sh",
		"#!/opt/atf-sh -s/bin/bash":          "/opt/atf-sh -s/bin/bash",
		"#!/usr/bin/env -S atf-sh -s /bin/x": "atf-sh -s /bin/x",
		"#!/usr/bin/env -Satf-sh":            "atf-sh",
		"#!/usr/bin/env -S env A=1 atf-sh":   "atf-sh",
		"#!/bin/sh\rtrue\r":                  "/bin/sh",
		"#!/usr/bin/env":                     "/usr/bin/env",
		"\uFEFF#!/bin/sh\r\n":                "/bin/sh",
		"\n#!/bin/sh":                        "",
		"#!":                                 "",
	} {
		f := Split(Parse(line).Text)
		if got := strings.Join(append([]string{f.Name}, f.Args...), " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestOnlyALineEndIsCRLF(t *testing.T) {
	for head, want := range map[string]bool{"true\r\n": true, "#!/bin/sh\r\n": true, "true # x\ry\n": false, "#!/bin/sh\n\r\n": false} {
		if got := Parse(head).CRLF; got != want {
			t.Errorf("%q: got %v", head, got)
		}
	}
}

// Whatever words env is given in quotes, it gets back.
func TestQuotedWordsComeBack(t *testing.T) {
	word := rapid.StringMatching(`[ -~\t]{0,8}`)
	rapid.Check(t, func(t *rapid.T) {
		variable, args := "A="+word.Draw(t, "value"), rapid.SliceOfN(word, 0, 4).Draw(t, "args")
		line := "#! /usr/bin/env -S"
		for _, each := range append([]string{variable, "sh"}, args...) {
			line += " '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(each) + "'"
		}
		got := Split(Parse(line + "\r\nmore").Text)
		if got.Name != "sh" || !slices.Equal(got.Args, args) || !slices.Equal(got.Env, []string{variable}) || got.Guessed || got.Unsets {
			t.Fatalf("%s gave %+v", line, got)
		}
	})
}

func FuzzParseFirstLine(f *testing.F) {
	f.Add("#!/usr/bin/env -S atf-sh -s x\r\n")
	f.Fuzz(func(t *testing.T, head string) {
		line, _, _ := strings.Cut(head, "\n")
		command := Split(Parse(head).Text)
		if strings.ContainsAny(line, `'"\`) {
			return // env -S makes other words of these
		}
		for _, word := range append(command.Args, command.Name) {
			if !strings.Contains(line, word) || strings.ContainsAny(word, " \t\r") {
				t.Errorf("%q is no word of %q", word, line)
			}
		}
	})
}

func TestArgv(t *testing.T) {
	for line, want := range map[string][]string{
		"#!/bin/sh":                         {"/bin/sh", "script"},
		"#! /usr/bin/awk -v a=b  -f ":       {"/usr/bin/awk", "-v a=b  -f", "script"},
		"#!/usr/bin/env python":             {"python", "script"},
		"#!/usr/bin/env -S python -X 'a b'": {"python", "-X", "a b", "script"},
		"#!/usr/bin/env -S A=1 python":      nil,
		"#!/usr/bin/env -S -i python":       nil,
		"#!/usr/bin/env -S ${A}":            nil,
		"echo":                              nil,
	} {
		if got := Parse(line).Argv("script"); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
