package report

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func writeDocument(t *testing.T, events []model.Event, format Format) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report."+format.String())
	must(t, os.WriteFile(path, []byte(document(t, open(t, store(t, events)), format)), 0o600))
	return path
}

func xmllint(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(testenv.Peer(t, "xmllint"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("xmllint %q: %v\n%.2000s", args, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// junit.dtd is stricter than Jenkins's schema. Set ATFRUN_TEST_JUNIT_XSD to a
// copy of the xUnit plugin's junit-10.xsd to check against that as well.
func TestJUnitIsValid(t *testing.T) {
	for name, events := range map[string][]model.Event{
		"sample": sampleEvents(), "cut": sampleEvents()[:6], "empty": passes(), "hostile": eventsFilledWith(hostile),
	} {
		t.Run(name, func(t *testing.T) {
			path := writeDocument(t, events, JUnit)
			xmllint(t, "--noout", "--dtdvalid", filepath.Join("testdata", "junit.dtd"), path)
			same(t, "times that are not plain numbers", "0", xmllint(t, "--xpath", "count(//@time[not(. >= 0)])", path))
			if schema := os.Getenv("ATFRUN_TEST_JUNIT_XSD"); schema != "" {
				xmllint(t, "--noout", "--schema", schema, path)
			}
		})
	}
}

func TestJUnitReadsBack(t *testing.T) {
	r := resultOf("dir/p:<a&b>", model.Failed, "\"]]>\"\n\x00")
	r.Stdout = outputOf("]]> <script>\x00\x1b[2J\xff\ufffe é\ttab\r\nnext")
	// Each NUL takes four bytes to spell, which would pass libxml2's limit for a text.
	r.Stderr = model.Output{Head: make([]byte, 3<<20)}
	path := writeDocument(t, eventsOf(1, r), JUnit)
	same(t, "what was read",
		`dir.p|<a&b>|"]]>"\n\x00|]]> <script>\x00\x1b[2J\xff\ufffe é`+"\ttab\nnext",
		xmllint(t, "--xpath", "concat(//testcase/@classname, '|', //testcase/@name, '|', //failure/@message, '|', //system-out)", path))
}

func TestTAPReadsBack(t *testing.T) {
	const script = `
		use TAP::Parser; use JSON::PP;
		local $/; my $tap = <>; $/ = "\n";
		my $p = TAP::Parser->new({tap => $tap}); $p->run;
		print encode_json({run => 0 + $p->tests_run, failed => 0 + $p->failed, skipped => 0 + $p->skipped,
			known => 0 + $p->todo, errors => join("; ", $p->parse_errors)});`
	type counts struct {
		Run, Failed, Skipped, Known int
		Errors                      string
	}
	perl := testenv.Peer(t, "perl")
	if exec.Command(perl, "-MTAP::Parser", "-MJSON::PP", "-e1").Run() != nil {
		testenv.Missing(t, "perl lacks TAP::Parser or JSON::PP")
	}
	for name, test := range map[string]struct {
		events []model.Event
		want   counts
	}{
		"sample":  {sampleEvents(), counts{Run: 10, Failed: 5, Skipped: 1, Known: 1}},
		"hostile": {eventsFilledWith(hostile), counts{Run: 5, Failed: 2, Skipped: 1, Known: 1}},
		"cut":     {passes("p:a", "p:b")[:4], counts{Run: 2, Failed: 1}},
		"empty":   {passes(), counts{}},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := exec.Command(perl, "-e", script, writeDocument(t, test.events, TAP)).Output()
			must(t, err)
			var got counts
			must(t, json.Unmarshal(out, &got))
			same(t, "TAP::Parser's counts", test.want, got)
		})
	}
}
