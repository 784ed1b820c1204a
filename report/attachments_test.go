package report

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
)

func withAttachments(id string) model.Result {
	r := resultOf(id, model.Failed, "on purpose")
	r.Stdout = outputOf("printed by " + id + "\n")
	r.Attachments = []model.Attachment{
		{Name: "logs/server.log", Content: model.Output{Head: []byte("start\n"), Omitted: 5000, Tail: []byte("end\n")}},
		{Name: "../../page.html", Content: outputOf("<script>window.pwned=1</script>")},
		{Name: "core", Content: outputOf("\x00\xff\x01")},
	}
	return r
}

func TestAttachmentsReachEveryReport(t *testing.T) {
	first, second := withAttachments("t:a"), resultOf("t:a", model.Passed, "")
	first.Retried, second.Try, second.Flaky = true, 2, true
	run := open(t, store(t, eventsOf(1, first, second)), store(t, eventsOf(1, withAttachments("u:b"))))

	for _, format := range []Format{Text, TAP, TPS, JUnit} {
		contains(t, document(t, run, format), "attached: logs/server.log (4.9 KiB, cut to 10 B from its two ends)")
	}
	for _, format := range []Format{JSON, Events} {
		contains(t, document(t, run, format), `"attachments":[{"name":"logs/server.log","size":5010,"omitted":5000},{"name":"../../page.html","size":31}`)
	}
	page := document(t, run, HTML)
	contains(t, page, `"save_as":"attached-core.bin","data":"AP8B"`)
	same(t, "the file is markup in the page", false, strings.Contains(page, "<script>window.pwned"))

	var xml strings.Builder
	saved := map[string]string{}
	must(t, run.WriteJUnit(&xml, func(name string, content []byte) string {
		saved[name] = string(content)
		return "/a&b/" + name
	}))
	cut := "start\n[atfrun: 5000 bytes omitted]\nend\n"
	same(t, "the saved files", map[string]string{
		"1-server.log": cut, "2-page_html.txt": "<script>window.pwned=1</script>", "3-core.bin": "\x00\xff\x01",
		"4-server.log": cut, "5-page_html.txt": "<script>window.pwned=1</script>", "6-core.bin": "\x00\xff\x01",
	}, saved)
	contains(t, xml.String(), "</flakyFailure>\n      <system-out>[[ATTACHMENT|/a&amp;b/1-server.log]]\n", "6-core.bin]]\nprinted by u:b\n")
}

func TestSavedNamesAreSafe(t *testing.T) {
	safe := regexp.MustCompile(`^1-[\w-]{0,100}\.(?i:log|txt|json|png|jpe?g|gif|gz|tar|zip|pcap|bin)$`)
	pieces := rapid.SampledFrom([]string{"..", "/", `\`, ".", ".html", ".svg", ".log", ".PNG", "CON", ":", "]]", "\n", "\xff", "é", strings.Repeat("a", 99)})
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOf(pieces).Draw(t, "name"), "")
		if got := safeFileName("1", model.Attachment{Name: name}); !safe.MatchString(got) {
			t.Fatalf("%q is saved as %q", name, got)
		}
	})
}

func TestAPageHoldsOnlySoMuchOfTheFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes 40 MiB")
	}
	r := withAttachments("t:a")
	r.Attachments = append(r.Attachments, model.Attachment{Name: "a", Content: model.Output{Head: make([]byte, 20<<20)}})
	r.Attachments = append(r.Attachments, r.Attachments[3])
	page := document(t, open(t, store(t, eventsOf(1, r))), HTML)
	contains(t, page, `"size":"20.0 MiB, cut to 12.0 MiB from its two ends"`, `"data":"AP8B"`)
	same(t, "the page is within its limit", true, len(page) < attachedInPage*4/3+1<<20)
}

func TestStoredAttachmentsAreNotTrusted(t *testing.T) {
	const whole = `{"name":"core","content":{"offset":56,"head":3}}`
	large := func(offset int) string { return fmt.Sprintf(`{"content":{"offset":%d,"head":%d}}`, offset, 32<<20) }
	for name, forged := range map[string]string{
		"shared bytes":  `{"content":{"offset":0,"head":3}}`,
		"negative size": `{"content":{"offset":56,"head":-3}}`,
		"too many":      strings.Repeat(`{},`, 300) + whole,
		"too large":     large(100) + "," + large(100+32<<20),
	} {
		dir := store(t, eventsOf(1, withAttachments("t:a")))
		path := filepath.Join(dir, journal.EventsFile)
		lines, err := os.ReadFile(path)
		must(t, err)
		contains(t, string(lines), whole)
		must(t, os.WriteFile(path, bytes.Replace(lines, []byte(whole), []byte(forged), 1), 0o600))
		if problems := open(t, dir).Problems(); !strings.Contains(strings.Join(problems, "\n"), "is damaged") {
			t.Errorf("%s: the problems are %q", name, problems)
		}
	}

	dir := store(t, eventsOf(1, withAttachments("t:a")))
	must(t, os.Truncate(filepath.Join(dir, journal.OutputFile), 57))
	contains(t, document(t, open(t, dir), Text), "attached: core (3 B, of which nothing is here)", "is missing or cut short", "printed by t:a")
}
