package atfrun

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/report"
)

const hookLimit = time.Minute

// hookScript is given a hook's name, the lines of its default, and the scripts
// that may redefine it. They are not sourced, since a shell cannot read CRLF.
const hookScript = `
atf_hook=$1 atf_default_info=$2
shift 2
atf_tps_writer_info() { atf_key=$1; shift; printf 'info: %s, %s\n' "$atf_key" "$*"; }
default_info_start_hook() { printf %s "$atf_default_info"; }
default_info_end_hook() { printf %s "$atf_default_info"; }
info_start_hook() { default_info_start_hook; }
info_end_hook() { default_info_end_hook; }
atf_source() { eval "$1"; }
for atf_script do atf_source "$atf_script"; done
"$atf_hook"
`

// A hookWriter passes on a tps stream, and lets the user's hooks write the "info:"
// lines at its start and end.
type hookWriter struct {
	out            io.Writer
	files, scripts []string
	// partial is a line that has not ended, and info the lines that are held back.
	partial []byte
	info    strings.Builder
}

func withHooks(out io.Writer) io.WriteCloser {
	files, scripts, err := suite.ATFHooks()
	if err != nil {
		warn(err.Error())
	}
	return &hookWriter{out: out, files: files, scripts: scripts}
}

func (w *hookWriter) Write(p []byte) (int, error) {
	if len(w.files) == 0 {
		return w.out.Write(p)
	}
	w.partial = append(w.partial, p...)
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole == 0 {
		return len(p), nil
	}
	whole += len(w.partial) - len(p)
	var passed []byte
	for line := range bytes.Lines(w.partial[:whole]) {
		switch {
		case bytes.HasPrefix(line, []byte("info: ")):
			w.info.Write(line)
			continue
		case bytes.HasPrefix(line, []byte("tps-count: ")):
			passed = append(passed, w.call("info_start_hook")...)
		}
		passed = append(passed, line...)
	}
	w.partial = w.partial[whole:]
	_, err := w.out.Write(passed)
	return len(p), err
}

// Close calls the last hook.
func (w *hookWriter) Close() error {
	if len(w.files) == 0 {
		return nil
	}
	_, err := io.WriteString(w.out, w.call("info_end_hook"))
	return err
}

// call returns the records that a hook prints. Any other line would make
// atf-report refuse the whole stream, so it becomes a warning.
func (w *hookWriter) call(hook string) string {
	defaults := w.info.String()
	w.info.Reset()
	printed, err := w.runShell(hook, defaults)
	if err != nil {
		warn(fmt.Sprintf("%s in %s: %v", hook, strings.Join(w.files, " or "), err))
		if printed == "" {
			return defaults
		}
	}
	var records strings.Builder
	for line := range strings.Lines(printed) {
		line = report.Printable(strings.TrimRight(line, "\r\n"))
		rest, isInfo := strings.CutPrefix(line, "info: ")
		if key, _, ok := strings.Cut(rest, ", "); isInfo && ok && key != "" && !strings.ContainsAny(key, " ,:") {
			records.WriteString(line + "\n")
		} else {
			warn(fmt.Sprintf("%s printed a line that is not \"info: KEY, VALUE\": %s", hook, line))
		}
	}
	return records.String()
}

func (w *hookWriter) runShell(hook, defaults string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), hookLimit)
	defer cancel()
	var printed strings.Builder
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", hookScript, "atf-run.hooks", hook, defaults}, w.scripts...)...)
	cmd.Stdout, cmd.Stderr = &printed, outlet.Stderr().Paced()
	tree, err := killtree.Start(cmd, killtree.Auto)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	err = tree.Wait()
	return printed.String(), err
}
