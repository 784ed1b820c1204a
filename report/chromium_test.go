//go:build browser

package report

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// A browser is a headless Chromium with one tab, driven over the pipes of its
// DevTools protocol, where each message is JSON that ends with a NUL.
type browser struct {
	t       *testing.T
	in, out *os.File
	replies *bufio.Reader
	lastID  int
	session string
}

type params = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(), "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	theirIn, in, err := os.Pipe()
	must(t, err)
	out, theirOut, err := os.Pipe()
	must(t, err)
	cmd := exec.Command(testenv.Peer(t, "chromium"), args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	must(t, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		in.Close() // which tells it to quit
		late := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		late.Stop()
		out.Close()
	})

	b := &browser{t: t, in: in, out: out, replies: bufio.NewReader(out)}
	var tab struct{ TargetID, SessionID string }
	must(t, json.Unmarshal(b.call("Target.createTarget", params{"url": "about:blank"}), &tab))
	must(t, json.Unmarshal(b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}), &tab))
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", params{})
	}
	b.resize(1280, 900)
	return b
}

type message struct {
	ID                    int
	Method                string
	Result, Params, Error json.RawMessage
}

// next fails the test if the page threw, or was refused a resource.
func (b *browser) next() (m message) {
	b.t.Helper()
	must(b.t, b.out.SetReadDeadline(time.Now().Add(3*time.Minute)))
	raw, err := b.replies.ReadBytes(0)
	must(b.t, err)
	must(b.t, json.Unmarshal(raw[:len(raw)-1], &m))
	if m.Error != nil || m.Method == "Runtime.exceptionThrown" || m.Method == "Log.entryAdded" {
		b.t.Fatalf("the browser said: %s", raw)
	}
	return m
}

func (b *browser) post(method string, p params) {
	b.t.Helper()
	b.lastID++
	request := params{"id": b.lastID, "method": method, "params": p}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	raw, err := json.Marshal(request)
	must(b.t, err)
	_, err = b.in.Write(append(raw, 0))
	must(b.t, err)
}

func (b *browser) call(method string, p params) json.RawMessage {
	b.t.Helper()
	for b.post(method, p); ; {
		if m := b.next(); m.ID == b.lastID {
			return m.Result
		}
	}
}

func (b *browser) load(path string) {
	b.t.Helper()
	b.post("Page.navigate", params{"url": "file://" + path})
	for b.next().Method != "Page.frameNavigated" {
		continue
	}
	for b.next().Method != "Page.loadEventFired" {
		continue
	}
}

// eval returns the value of a JavaScript expression, as JSON.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	must(b.t, json.Unmarshal(b.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}), &reply))
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return string(reply.Result.Value)
}

// expect waits until an expression has a value.
func (b *browser) expect(expression, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; {
		got := b.eval(expression)
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s\n got %s\nwant %s", expression, got, want)
		}
		b.eval("new Promise(requestAnimationFrame)")
	}
}

// point returns the place that is x and y of the way across and down an element.
func (b *browser) point(selector string, x, y float64) [2]float64 {
	b.t.Helper()
	var box struct{ X, Y, Width, Height float64 }
	must(b.t, json.Unmarshal([]byte(b.eval("{ const node = document.querySelector(`"+selector+"`);"+
		"node.scrollIntoView({block: 'center'}); node.getBoundingClientRect().toJSON() }")), &box))
	return [2]float64{box.X + x*box.Width, box.Y + y*box.Height}
}

func (b *browser) mouse(action string, at [2]float64) {
	b.t.Helper()
	b.call("Input.dispatchMouseEvent", params{"type": action, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
}

func (b *browser) drag(from, to [2]float64) {
	b.t.Helper()
	b.mouse("mousePressed", from)
	b.mouse("mouseMoved", to)
	b.mouse("mouseReleased", to)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	at := b.point(selector, 0.5, 0.5)
	b.drag(at, at)
}

func (b *browser) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": string(key), "text": string(key)})
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": string(key)})
	}
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// screenshot saves what is on the screen in $ATFRUN_TEST_SCREENSHOTS, if that is set.
func (b *browser) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("ATFRUN_TEST_SCREENSHOTS"); dir != "" {
		var shot struct{ Data []byte }
		must(b.t, json.Unmarshal(b.call("Page.captureScreenshot", params{}), &shot))
		must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), shot.Data, 0o666))
	}
}
