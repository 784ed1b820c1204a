//go:build browser

package report

import (
	"fmt"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// Expressions for what the page shows.
const (
	shownNames  = `[...document.querySelectorAll(".case .name")].map(node => node.lastChild.textContent).join(" ")`
	currentName = `document.querySelector(".current[open] .name")?.textContent`
	shownCount  = `document.querySelector("#shown").textContent`
	overflows   = `document.documentElement.scrollWidth > innerWidth`
)

func (b *browser) search(words string) {
	b.t.Helper()
	b.eval("document.activeElement.blur()")
	b.press("/")
	b.eval("document.activeElement.select()")
	b.press(words)
}

func (b *browser) order(by string) {
	b.t.Helper()
	b.eval(`{ const order = document.querySelector("#order"); order.value = "` + by + `"; order.onchange() }`)
}

func TestBrowser(t *testing.T) {
	b := startBrowser(t)
	sample := writeDocument(t, sampleEvents(), HTML)
	step := func(name, page string, test func()) {
		t.Run(name, func(t *testing.T) {
			b.t = t
			b.load(page)
			test()
		})
	}

	step("filters", sample, func() {
		b.expect(shownNames, `"nested __test_cases_list__ deep main shutdown lookup start across_mounts as_root simple"`)
		b.screenshot("sample")
		b.click("#filters .failed")
		b.expect(shownNames, `"nested main"`)
		b.click("#filters .leaked")
		b.expect(shownNames, `"nested main start"`)
		b.click("#filters .failed")
		b.expect(shownCount, `"1 of 10 shown"`)
	})

	step("search", sample, func() {
		for words, want := range map[string]string{
			"T_RENAME": "across_mounts as_root", "root privileges": "as_root", "port 53": "lookup", "localhost:8080": "shutdown", "nowhere": "",
		} {
			b.search(words)
			b.expect(shownNames, `"`+want+`"`)
		}
	})

	step("next failure", sample, func() {
		b.click("#next-failure")
		b.expect(currentName, `"fs/t_mkdir:nested"`)
		b.click(".current a.next")
		b.expect(currentName, `"lib/t_missing:__test_cases_list__"`)
		b.press("nnnn")
		b.expect(currentName, `"fs/t_mkdir:nested"`)
		b.press("p")
		b.expect(currentName, `"net/t_server:shutdown"`)
	})

	step("timeline", sample, func() {
		// Only the hung case runs then, in the second of three slots.
		hung := b.point("canvas", 0.5, 0.6)
		b.drag(hung, hung)
		b.expect(currentName, `"net/t_server:shutdown"`)
		b.drag(b.point("canvas", 0.1, 0.5), b.point("canvas", 0.3, 0.5))
		b.expect(`timeline.view[0] > 100 && timeline.view[1] < 900`, "true")
		b.click("#unzoom")
		b.expect(`timeline.view[0]`, "0")
	})

	step("trees", writeDocument(t, sampleEvents(), HTML)+"#case-8", func() {
		b.expect(currentName, `"net/t_server:shutdown"`)
		b.expect(`[...document.querySelectorAll(".current .tree li li")].map(node =>
			node.parentNode.closest("li").querySelector(".pid").textContent + "-" + node.querySelector(".pid").textContent).join()`,
			`"410-411,411-412,410-415"`)
		const background = `getComputedStyle(document.body).backgroundColor`
		light := b.eval(background)
		b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": "dark"}}})
		b.expect(background+" != "+light, "true")
		b.click("#case-9 summary")
		b.eval("scrollTo(0, 0)")
		b.resize(1280, 1300)
		b.screenshot("dark")
		b.resize(390, 1500)
		b.expect(overflows, "false")
		b.screenshot("narrow")
		b.resize(1280, 900)
		b.call("Emulation.setEmulatedMedia", params{})
	})

	step("a hang", writeDocument(t, eventsOf(1, deadlocked()), HTML), func() {
		b.expect(`[...document.querySelectorAll(".findings div")].map(node => node.textContent.slice(0, 9))`, `["running: ","deadlock:","  \u2022 7 (ba"]`)
		b.expect(`document.querySelector(".notes").innerText.includes("goroutine in <b>\n  at take (bank.go:5)")`, "true")
		b.expect(`new Set([".findings .bad", ".notes .caution", ".notes .faint", ".notes"].map(
			selector => getComputedStyle(document.querySelector(selector)).color)).size`, "4")
		b.screenshot("hang")
	})

	step("usageRankings first", writeDocument(t, hungryRun(), HTML), func() {
		b.order("cpu")
		b.expect(shownNames, `"busy large small idle"`)
		b.order("memory")
		b.expect(shownNames, `"large small busy idle"`)
	})

	step("hostile text", writeDocument(t, eventsFilledWith(hostile), HTML), func() {
		b.eval(`document.querySelectorAll(".case").forEach(row => { row.open = true })`)
		b.expect(`document.querySelectorAll(".body").length`, "5")
		b.expect(`[typeof pwned, document.images.length, document.scripts.length]`, `["undefined",0,1]`)
		b.expect(`document.querySelector("pre.stream").textContent.includes("]]> <script>window.pwned=1</script>")`, "true")
		b.expect(overflows, "false")
		b.screenshot("hostile")
	})

	step("attached files", writeDocument(t, eventsOf(1, withAttachments("t:a")), HTML), func() {
		b.expect(`[...document.querySelectorAll(".file")].map(node => node.querySelector("pre")?.textContent ?? "")`,
			`["start\n[atfrun: 5000 bytes omitted]\nend\n","<script>window.pwned=1</script>",""]`)
		b.screenshot("attached")
		b.eval(`URL.createObjectURL = blob => { window.saved = blob; blob.bytes().then(bytes => { window.bytes = [...bytes] }); return "#" };
			HTMLAnchorElement.prototype.click = function () { window.savedAs = this.download }`)
		b.click(".file + .file + .file button")
		b.expect(`[typeof pwned, saved.type, savedAs, window.bytes]`, `["undefined","application/octet-stream","attached-core.bin",[0,255,1]]`)
	})

	step("incomplete", writeDocument(t, sampleEvents()[:6], HTML), func() {
		b.expect(`document.querySelector("#status").textContent`, `"INCOMPLETE"`)
		b.expect(`document.querySelector("#incomplete").checkVisibility()`, "true")
		b.screenshot("incomplete")
	})

	step("no cases", writeDocument(t, passes(), HTML), func() { b.expect(shownCount, `"0 of 0 shown"`) })

	step("100,000 cases", writeDocument(t, hugeRun(), HTML), func() {
		b.expect(shownCount, `"100000 of 100000 shown"`)
		b.screenshot("huge")
		b.order("name")
		b.press("p")
		b.expect(currentName, `"dir/t_099:case_099977"`)
		b.search("case_05432")
		b.expect(shownCount, `"10 of 100000 shown"`)
	})

	b.t = t
	b.call("Emulation.setScriptExecutionDisabled", params{"value": true})
	step("without scripts", sample, func() {
		b.expect(`document.body.innerText.includes("fs/t_mkdir:nested: failed")`, "true")
	})
}

func deadlocked() model.Result {
	p := process(7, 0, "bank")
	p.Waits = []model.Wait{{Kind: model.WaitMutex}}
	p.Stacks = []model.Stack{{Kind: model.GoroutineStack, In: "<b>", Frames: []model.Frame{{Function: "take", File: "bank.go", Line: 5, Own: true}}}}
	r := resultOf("t:stuck", model.Broken, "Test case timed out")
	r.Hangs = []model.Hang{{
		Tree: model.Census{Processes: []model.Process{p}}, Tests: []string{"TestTake"},
		Deadlocks: []model.Deadlock{{Steps: []model.DeadlockStep{{PID: 7, Wait: p.Waits[0]}}}},
	}}
	return r
}

func hungryRun() []model.Event {
	using := func(name string, cpu time.Duration, memory uint64) model.Result {
		r := resultOf("t:"+name, model.Passed, "")
		r.Usage = model.Usage{CPU: cpu, PeakMemory: memory}
		return r
	}
	return eventsOf(1, using("idle", 0, 0), using("small", time.Second, 2<<20), using("busy", 10*time.Second, 1<<20), using("large", 2*time.Second, 1<<33))
}

func hugeRun() []model.Event {
	results := make([]model.Result, 100_000)
	for i := range results {
		results[i] = resultOf(fmt.Sprintf("dir/t_%03d:case_%06d", i/1000, i), model.Passed, "")
		results[i].Stdout, results[i].Duration = outputOf("some output\n"), time.Duration(i*7919%97)*time.Millisecond
		if i%5000 == 4977 {
			results[i].Outcome = model.Outcome{Verdict: model.Failed, Reason: "one in five thousand"}
		}
	}
	return eventsOf(32, results...)
}
