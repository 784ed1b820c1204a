package killtree

import (
	"strings"
	"testing"
)

func TestBatchCommandLine(t *testing.T) {
	for arg, want := range map[string]string{
		`-l`:        `-l`,
		`C:\dir\`:   `C:\dir\`,
		``:          `""`,
		`a b`:       `"a b"`,
		`a=b`:       `"a=b"`,
		`a&echo.X`:  `"a&echo.X"`,
		`^|<>()!x!`: `"^|<>()!x!"`,
		`%OS%`:      `"%%cd:~,%OS%%cd:~,%"`,
		`C:\a b\\`:  `"C:\a b\\\\"`,
	} {
		got, err := batchCommandLine(`C:\my dir\t.cmd`, []string{arg, "z"}, true)
		if want = `cmd.exe /e:ON /v:OFF /d /c ""C:\my dir\t.cmd" ` + want + ` z"`; got != want || err != nil {
			t.Errorf("%s: got %s (%v), want %s", arg, got, err, want)
		}
	}
}

func TestBatchCommandLineRefusesWhatCannotStayText(t *testing.T) {
	for _, c := range [][2]string{
		{`t.cmd`, `a"b`}, {`t.cmd`, "a\nb"}, {`t.cmd`, "a\r"}, {`t.cmd`, "\x00"}, {`t.cmd`, "%OS%"},
		{`t.cmd`, strings.Repeat("x", maxBatchLine)},
		{`%OS%.cmd`, ""}, {`a^b.cmd`, ""}, {`a".cmd`, ""}, {`\\?\C:\t.cmd`, ""},
	} {
		if line, err := batchCommandLine(c[0], c[1:], false); err == nil {
			t.Errorf("%.20q: got %.80s", c, line)
		}
	}
}

// FuzzBatchCommandLine reads the line as cmd.exe does: it expands, drops the
// outer quotes, and acts on any operator outside a quoted stretch.
func FuzzBatchCommandLine(f *testing.F) {
	f.Add(`a&b\`, `%OS% | ^`)
	f.Fuzz(func(t *testing.T, first, second string) {
		line, err := batchCommandLine("t.cmd", []string{first, second}, true)
		if err != nil {
			return
		}
		if strings.Contains(strings.ReplaceAll(line, "%%cd:~,%", ""), "%") {
			t.Fatalf("a bare %% in %s", line)
		}
		stretches := strings.Split(line[strings.IndexByte(line, '"')+1:len(line)-1], `"`)
		for i := 0; i < len(stretches); i += 2 {
			if len(stretches)%2 == 0 || strings.ContainsAny(stretches[i], "&|<>^()!%\r\n,;=") {
				t.Fatalf("an operator outside quotes in %s", line)
			}
		}
	})
}
