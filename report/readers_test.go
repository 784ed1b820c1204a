package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A reading is what a strict consumer of a document makes of it.
type reading struct {
	// results counts what the format has for a case.
	results int
	green   bool
}

// read fails the test unless the document is well formed and safe to print.
func read(t failer, format Format, doc string) reading {
	t.Helper()
	checkPrintable(t, doc)
	return [...]func(failer, string) reading{
		Text: readText, JSON: readJSON, JUnit: readJUnit, TAP: readTAP, HTML: readHTML, TPS: readTPS, Events: readEvents,
	}[format](t, doc)
}

func checkPrintable(t failer, doc string) {
	t.Helper()
	if !utf8.ValidString(doc) {
		t.Fatalf("not UTF-8: %q", doc)
	}
	if at := strings.IndexFunc(doc, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202e'
	}); at >= 0 {
		t.Fatalf("a control character: %q", doc[max(at-40, 0):min(at+40, len(doc))])
	}
}

func linesOf(doc string) []string { return strings.Split(strings.TrimSuffix(doc, "\n"), "\n") }

var resultLinePattern = regexp.MustCompile(`(?m)^\S.*  ->  (passed|failed|broken|skipped|expected_failure)(: .*)?  \[\d+\.\d{3}s\]$`)

func greenWord(results int) string { return choose(results > 0, "PASSED", "EMPTY") }

func readText(_ failer, doc string) reading {
	lines := linesOf(doc)
	results := len(resultLinePattern.FindAllString(doc, -1))
	return reading{results, strings.HasPrefix(lines[len(lines)-1], greenWord(results))}
}

func readJSON(t failer, doc string) reading {
	var parsed struct {
		Complete, Green bool
		Cases           []struct{ Verdict string }
		Unmatched       []string `json:"unmatched_filters"`
	}
	must(t, json.Unmarshal([]byte(doc), &parsed))
	green := parsed.Complete && len(parsed.Unmatched) == 0
	for _, c := range parsed.Cases {
		green = green && c.Verdict != "failed" && c.Verdict != "broken"
	}
	same(t, "green", green, parsed.Green)
	return reading{len(parsed.Cases), green}
}

func readEvents(t failer, doc string) (r reading) {
	for _, line := range linesOf(doc) {
		var event struct {
			Event          string
			Retried, Green bool
		}
		must(t, json.Unmarshal([]byte(line), &event))
		if r.green = event.Green; event.Event == "case_finished" && !event.Retried {
			r.results++
		}
	}
	return r
}

func readJUnit(t failer, doc string) reading {
	type counts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	var root struct {
		counts
		Suites []struct {
			counts
			Cases []struct {
				Failures []string `xml:"failure"`
				Errors   []string `xml:"error"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	must(t, xml.Unmarshal([]byte(doc), &root))
	var all counts
	for _, suite := range root.Suites {
		found := counts{Tests: len(suite.Cases)}
		for _, c := range suite.Cases {
			found.Failures += len(c.Failures)
			found.Errors += len(c.Errors)
		}
		same(t, "a suite's counts", found, suite.counts)
		all = counts{all.Tests + found.Tests, all.Failures + found.Failures, all.Errors + found.Errors}
	}
	same(t, "the root's counts", all, root.counts)
	return reading{all.Tests, all.Failures+all.Errors == 0}
}

var tapPointPattern = regexp.MustCompile(`^(ok|not ok) (\d+) - (?:[^\\#]|\\.)*(?:# (SKIP|TODO)(?: .*)?)?$`)

func readTAP(t failer, doc string) reading {
	lines := linesOf(doc)
	r := reading{green: true}
	for _, line := range lines[2:] {
		if point := tapPointPattern.FindStringSubmatch(line); point != nil {
			r.results++
			same(t, "a point's number", strconv.Itoa(r.results), point[2])
			r.green = r.green && (point[1] == "ok" || point[3] != "")
		} else if !strings.HasPrefix(line, "# ") && !strings.HasPrefix(line, "  ") && !strings.HasPrefix(line, "Bail out! ") {
			t.Fatalf("not TAP: %q", line)
		}
	}
	plan, _, _ := strings.Cut(lines[1], " #")
	same(t, "the head", []string{"TAP version 13", fmt.Sprint("1..", r.results)}, []string{lines[0], plan})
	return r
}

func readHTML(t failer, doc string) reading {
	same(t, "script elements", [2]int{2, 2}, [2]int{strings.Count(doc, "<script"), strings.Count(doc, "</script")})
	for _, outside := range []string{"<img", "<link", "<!--", "url(", "@import"} {
		if strings.Contains(doc, outside) {
			t.Fatalf("the page holds %q", outside)
		}
	}
	_, data, _ := strings.Cut(doc, `id="data">`)
	data, _, _ = strings.Cut(data, "</script>")
	var parsed struct{ Cases [][]pageAttempt }
	must(t, json.Unmarshal([]byte(data), &parsed))
	return reading{len(parsed.Cases), strings.Contains(doc, ">"+greenWord(len(parsed.Cases))+"</span>")}
}

// tpsGrammar holds the records of a tps stream, as atf-report demands them.
var tpsGrammar = func() map[string]*regexp.Regexp {
	const moment, name = `\d+\.\d{6}`, `([^\s,:]+)`
	return map[string]*regexp.Regexp{
		"info":      regexp.MustCompile(`^info: [a-z.]+, .+$`),
		"tps-count": regexp.MustCompile(`^tps-count: (\d+)$`),
		"tp-start":  regexp.MustCompile(`^tp-start: ` + moment + `, ` + name + `, (\d+)$`),
		"tp-end":    regexp.MustCompile(`^tp-end: ` + moment + `, ` + name + `(, .+)?$`),
		"tc-start":  regexp.MustCompile(`^tc-start: ` + moment + `, ` + name + `$`),
		"output":    regexp.MustCompile(`^tc-s[oe]:`),
		"tc-end": regexp.MustCompile(`^tc-end: ` + moment + `, ` + name +
			`, (?:passed|(failed|skipped|expected_(?:failure|death|exit|signal|timeout)), \S.*)$`),
	}
}()

func readTPS(t failer, doc string) reading {
	body, found := strings.CutPrefix(doc, "Content-Type: application/X-atf-tps; version=\"3\"\n\n")
	same(t, "has the header", true, found)
	lines := linesOf(body)
	expect := func(record string) []string {
		if len(lines) == 0 || !tpsGrammar[record].MatchString(lines[0]) {
			t.Fatalf("want %s, %d lines from the end of:\n%s", record, len(lines), doc)
		}
		fields := tpsGrammar[record].FindStringSubmatch(lines[0])
		lines = lines[1:]
		return fields
	}
	skip := func(record string) {
		for len(lines) > 0 && tpsGrammar[record].MatchString(lines[0]) {
			lines = lines[1:]
		}
	}
	r := reading{green: true}
	skip("info")
	for programs, _ := strconv.Atoi(expect("tps-count")[1]); programs > 0; programs-- {
		program := expect("tp-start")
		for cases, _ := strconv.Atoi(program[2]); cases > 0; cases-- {
			start := expect("tc-start")
			skip("output")
			end := expect("tc-end")
			same(t, "the name at tc-end", start[1], end[1])
			r = reading{r.results + 1, r.green && end[2] != "failed"}
		}
		end := expect("tp-end")
		same(t, "the name at tp-end", program[1], end[1])
		r.green = r.green && end[2] == ""
	}
	skip("info")
	same(t, "what follows the last program", []string{}, lines)
	return r
}
