package text

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestEscaping(t *testing.T) {
	for _, test := range []struct{ in, line, block string }{
		{"plain é 日本 \ufffd", "plain é 日本 \ufffd", "plain é 日本 \ufffd"},
		{"a\tb\r\nc\rd", `a\tb\r\nc\rd`, "a\tb\nc" + `\rd`},
		{"\x1b[1;31m\x1b[Kred\x1b[m", `\x1b[1;31m\x1b[Kred\x1b[m`, "red"},
		{"\x16=== RUN", `\x16=== RUN`, "=== RUN"},
		{"\x1b[2J\x1b[", `\x1b[2J\x1b[`, `\x1b[2J\x1b[`},
		{"\x00\x7f\xff\xed\xa0\x80", `\x00\x7f\xff\xed\xa0\x80`, `\x00\x7f\xff\xed\xa0\x80`},
		{"\u009b\u202e\uffff", `\u009b\u202e\uffff`, `\u009b\u202e\uffff`},
	} {
		if line, block := Line(test.in), Block(test.in); line != test.line || block != test.block {
			t.Errorf("%q: got %q and %q, want %q and %q", test.in, line, block, test.line, test.block)
		}
	}
}

func TestFormatting(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Clip("aéb", 2), "a..."},
		{Clip("aéb", 4), "aéb"},
		{Fit("dir/prog:case", 13), "dir/prog:case"},
		{Fit("dir/prog:case", 6), "…:case"},
		{Fit("日本語", 4), "…語"},
		{Fit("ae\u0301bc", 3), "…bc"},
		{Fit("日本", 0), ""},
		{Duration(12500 * time.Microsecond), "12ms"},
		{Duration(1234 * time.Millisecond), "1.23s"},
		{Duration(300 * time.Second), "5m"},
		{Bytes(1023), "1023 B"},
		{Bytes(1536), "1.5 KiB"},
		{Bytes(1<<64 - 1), "16.0 EiB"},
		{Count(1, "process"), "1 process"},
		{Count(2, "process"), "2 processes"},
		{Command("linux", []string{"A=b", "--x=y", "dir/p:c", "", "a b"}), "'A=b' --x=y dir/p:c '' 'a b'"},
		{Command("windows", []string{"atfrun", "-k", `C:\t\Kyuafile`, "--", "-a.b", "@a", "a,b"}), `atfrun -k C:\t\Kyuafile '--' '-a.b' '@a' 'a,b'`},
		{Command("windows", []string{`C:\a b\x.exe`, "it's ’ $x"}), `& 'C:\a b\x.exe' 'it''s ’’ $x'`},
		{Command("windows", []string{"x", "a\n$b"}), `x "a$([char]0xa)$([char]0x24)b"`},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestShellsReadCommandsBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	printable := []string{"", "a b", "it's", `"\"`, "$(echo run)", "`echo run`", "*", "~", "{a,b}", "#", "a;b|c&d>e", "=ls", "!!", "é日本"}
	controls := []string{"a\nb", "\x1b[2J'\\1", "\xff7", "\u202e!"}
	for shell, words := range map[string][]string{"sh": printable, "bash": slices.Concat(printable, controls)} {
		t.Run(shell, func(t *testing.T) {
			command := Command("linux", append([]string{"printf", `%s\0`}, words...))
			if Line(command) != command {
				t.Errorf("not printable: %q", command)
			}
			out, err := exec.Command(testenv.Peer(t, shell), "-c", command).Output()
			if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
				t.Errorf("%s\ngave %q, %v\nwant %q", command, out, err, want)
			}
		})
	}
}
