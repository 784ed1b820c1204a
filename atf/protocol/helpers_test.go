package protocol

import (
	"flag"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that the command line can choose others.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func exited(code int) Ending      { return Ending{Exit: model.Exit{Code: code}} }
func signalled(signal int) Ending { return Ending{Exit: model.Exit{Signal: signal}} }

func program(kind model.Interface, dialect model.Dialect) *model.Program {
	return &model.Program{ID: "p", Interface: kind, Dialect: dialect}
}

func caseOf(p *model.Program, name string) model.Case {
	return model.Case{Program: p, Name: name, Metadata: &p.Metadata}
}

// show writes an outcome as the console does, with a line for each detail.
func show(o model.Outcome) string {
	return strings.Join(append([]string{withCause(o.Verdict.String(), o.Reason)}, o.Details...), "\n")
}

func judgeStdout(kind model.Interface, name, stdout string, end Ending) string {
	return show(Judge(caseOf(program(kind, model.Kyua), name), Evidence{Ending: end, Stdout: strings.NewReader(stdout)}))
}

// listed returns the names in a listing, or the reason why there are none.
func listed(p *model.Program, stdout string) string {
	cases, _ := Cases(p, Ending{}, strings.NewReader(stdout), model.Output{})
	return namesOrReason(cases)
}

func namesOrReason(cases []model.Case) string {
	var names []string
	for _, c := range cases {
		if c.ListFailure != nil {
			return c.ListFailure.Reason
		}
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

// repeated returns a stream of text over and over, cut at size, without holding it.
func repeated(text string, size int64) io.Reader {
	return io.LimitReader(&cycle{text: strings.Repeat(text, 1+4096/len(text))}, size)
}

type cycle struct {
	text string
	at   int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.text[c.at:])
	c.at = (c.at + n) % len(c.text)
	return n, nil
}
