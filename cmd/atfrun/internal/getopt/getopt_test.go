package getopt

import (
	"errors"
	"strings"
	"testing"
)

// trace returns the options that were set and the words that were left, or the error.
func trace(args []string) string {
	var seen []string
	note := func(name string) func(string) error {
		return func(value string) error {
			if value == "bad" {
				return errors.New("no good")
			}
			seen = append(seen, name+"("+value+")")
			return nil
		}
	}
	rest, err := Parse(args, []Option{
		{Short: "k", Long: "file", Argument: "path", Set: note("file")},
		{Long: "file-type", Argument: "type", Set: note("type")},
		{Short: "v", Long: "verbose", Set: note("verbose")},
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(append(seen, rest...), " ")
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"-ka -k b --file=c --file d x": "file(a) file(b) file(c) file(d) x",
		"-vvk -v":                      "verbose() verbose() file(-v)",
		"--verb --file-t= x -v":        "verbose() type() x -v",
		"-- -v":                        "-v",
		"- -v":                         "- -v",
		"--fi=x":                       "Unknown option --fi=x",
		"-vx":                          "Unknown option -x",
		"--verbose=1":                  "Unknown option -v",
		"--file":                       "Missing required argument for option -k",
		"--file-type":                  "Missing required argument for option --file-type",
		"-kbad":                        "Invalid argument 'bad' for option --file: no good",
	} {
		if got := trace(strings.Fields(line)); got != want {
			t.Errorf("%s: got %q; want %q", line, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-vk", "--file=")
	f.Fuzz(func(t *testing.T, first, second string) {
		got := trace([]string{first, second})
		if !strings.HasPrefix(first, "-") && got != first+" "+second {
			t.Errorf("options were read after an operand: %q", got)
		}
	})
}
