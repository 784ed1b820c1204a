package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/internal/setting"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	// An example ends where the shell, or a remark, takes over.
	example := regexp.MustCompile(`(?m)^\s+atfrun ((?:'[^'\n]*'|"[^"\n]*"|.)*?)(  | [|&>]|$)`)
	for _, c := range commands() {
		_, examples, found := strings.Cut(c.grammar.Help(), "Examples:")
		if !found {
			t.Errorf("%s has no examples", c.name)
		}
		for _, match := range example.FindAllStringSubmatch(examples, -1) {
			words, err := setting.Words(match[1])
			if err != nil {
				t.Fatal(err)
			}
			chosen, args := chooseCommand(words)
			parser, err := newParser(chosen)
			if err == nil {
				err = parse(parser, chosen, args)
			}
			if err != nil {
				t.Errorf("atfrun %s: %v", match[1], err)
			}
		}
	}
}

func TestTheManualNamesEveryFlag(t *testing.T) {
	page, err := os.ReadFile("../../docs/running.md")
	if err != nil {
		t.Fatal(err)
	}
	app, err := fullGrammar()
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range app.Children {
		if command.Name == "bench" || command.Name == "probe" {
			continue // each has a page of its own
		}
		for _, flag := range command.Flags {
			spellings := "--" + flag.Name
			if flag.Short != 0 {
				spellings += "|-" + string(flag.Short)
			}
			if !regexp.MustCompile("[` ](" + spellings + ")[` ]").Match(page) {
				t.Errorf("atfrun %s --%s is not in the manual", command.Name, flag.Name)
			}
		}
	}
}

// A flag that is declared anywhere but in the settings would be no key of the project file.
func TestEveryFlagOfTestIsASetting(t *testing.T) {
	parser, err := newParser(commands()[0])
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/project-file.md")
	if err != nil {
		t.Fatal(err)
	}
	isSetting := map[string]bool{}
	for _, field := range setting.WithFrontEnd(&driver.Settings{}, &setting.FrontEnd{}) {
		isSetting[field.Tag.Get("name")] = true
		if field.Tag.Get("file") == "case" && !strings.Contains(string(page), "`"+field.Key()+"`") {
			t.Errorf("the manual does not say that %s is a key of [[cases]]", field.Key())
		}
	}
	for _, flag := range parser.Model.Children[0].Flags {
		if !isSetting[flag.Name] {
			t.Errorf("--%s is in neither driver.Settings nor setting.FrontEnd", flag.Name)
		}
	}
}

// BenchmarkParseExec shows what reflecting on only the chosen command saves.
func BenchmarkParseExec(b *testing.B) {
	args := []string{"exec", "--timeout", "10", "--", "true"}
	chosen, _ := chooseCommand(args)
	for name, table := range map[string][]command{"chosen": {chosen}, "all": commands()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				parser, err := newParser(table...)
				if err == nil {
					_, err = parser.Parse(args)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
