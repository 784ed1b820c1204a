package atfreport

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
	"github.com/atfrun/atfrun/report"
)

const xmlStart = `<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE tests-results PUBLIC "-//NetBSD//DTD ATF Tests Results 0.1//EN" "http://www.NetBSD.org/XML/atf/tests-results.dtd">

<tests-results>
`

// xml writes the document that ATF's style sheet turns into HTML. It is all ASCII.
type xml struct {
	out io.Writer
	// isInLine says that an element of output is open.
	isInLine bool
}

func newXML(out io.Writer) format {
	fmt.Fprint(out, xmlStart)
	return &xml{out: out}
}

func (x *xml) record(r *tps.Record) {
	switch r.Kind {
	case tps.Info:
		fmt.Fprintf(x.out, "<info class=\"%s\">%s</info>\n", xmlName(r.Name), xmlValue(r.Text))
	case tps.ProgramStart:
		fmt.Fprintf(x.out, "<tp id=\"%s\">\n", xmlName(r.Name))
	case tps.CaseStart:
		fmt.Fprintf(x.out, "<tc id=\"%s\">\n", xmlName(r.Name))
	case tps.Stdout:
		x.output("so", r)
	case tps.Stderr:
		x.output("se", r)
	case tps.CaseEnd:
		x.result(r.State(), r.Reason)
		fmt.Fprintf(x.out, "<tc-time>%s</tc-time></tc>\n", seconds(r.Duration))
	case tps.ProgramEnd:
		if r.Reason != "" {
			x.result("failed", r.Reason)
		}
		fmt.Fprintf(x.out, "<tp-time>%s</tp-time></tp>\n", seconds(r.Duration))
	default:
	}
}

func (x *xml) output(element string, r *tps.Record) {
	if !x.isInLine {
		fmt.Fprintf(x.out, "<%s>", element)
	}
	_, _ = x.out.Write(xmlText(r.Text))
	if x.isInLine = r.Continues; !x.isInLine {
		fmt.Fprintf(x.out, "</%s>\n", element)
	}
}

func (x *xml) result(state, reason string) {
	if reason == "" {
		fmt.Fprintf(x.out, "<%s />\n", state)
	} else {
		fmt.Fprintf(x.out, "<%s>%s</%[1]s>\n", state, xmlText(reason))
	}
}

func (x *xml) end(problem string) {
	if problem != "" {
		end := tps.Record{Kind: tps.ProgramEnd}
		end.Reason = problem
		x.record(&tps.Record{Kind: tps.ProgramStart, Name: problemProgram})
		x.record(&end)
	}
	fmt.Fprint(x.out, "</tests-results>\n")
}

// xmlText escapes output and reasons as atf-report does. A byte that is not printable
// ASCII becomes the visible text "&#N;", since XML cannot refer to every one.
func xmlText(s string) []byte {
	text := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		switch {
		case c == '&':
			text = append(text, "&amp;"...)
		case c == '<':
			text = append(text, "&lt;"...)
		case c == '>':
			text = append(text, "&gt;"...)
		case c == '\t' || ' ' <= c && c <= '~':
			text = append(text, c)
		default:
			text = append(strconv.AppendUint(append(text, "&amp;#"...), uint64(c), 10), ';')
		}
	}
	return text
}

// xmlValue escapes the value of an info, which atf-report does not escape at all.
func xmlValue(s string) string {
	var value strings.Builder
	for _, r := range report.Printable(s) {
		if r > '~' {
			fmt.Fprintf(&value, "&#%d;", r)
		} else {
			value.Write(xmlText(string(r)))
		}
	}
	return value.String()
}

// xmlName is xmlValue for an attribute.
func xmlName(s string) string { return strings.ReplaceAll(xmlValue(s), `"`, "&quot;") }
