package report

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// attachmentLines name a result's files.
func attachmentLines(r *model.Result, limits textLimits) []line {
	var lines []line
	for _, a := range r.Attachments {
		lines = append(lines, labelled("attached", limits.clip(text.Line(a.Name))+" ("+attachedSize(a.Content)+")"))
	}
	return lines
}

// attachedSize says how large a file was, and how much of it is left if that is not all.
func attachedSize(content model.Output) string {
	size := text.Bytes(uint64(content.Size()))
	switch kept := content.Size() - content.Omitted; {
	case content.Omitted == 0:
		return size
	case kept == 0:
		return size + ", of which nothing is here"
	default:
		return size + ", cut to " + text.Bytes(uint64(kept)) + " from its two ends"
	}
}

func isText(content model.Output) bool {
	return bytes.IndexByte(content.Head[:min(len(content.Head), 8<<10)], 0) < 0
}

// safeFileName returns a name to save an attachment under, after a prefix. It is plain on
// every system, and its extension is one that no browser, web server or desktop runs.
func safeFileName(prefix string, a model.Attachment) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, path.Base(a.Name))
	name = name[max(len(name)-100, 0):]
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	if !slices.Contains([]string{".log", ".txt", ".json", ".png", ".jpg", ".jpeg", ".gif", ".gz", ".tar", ".zip", ".pcap"}, strings.ToLower(extension)) {
		stem, extension = name, choose(isText(a.Content), ".txt", ".bin")
	}
	// Some servers act on every extension of a name, not just the last.
	return prefix + "-" + strings.ReplaceAll(stem, ".", "_") + extension
}

type jsonAttachment struct {
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Omitted int64  `json:"omitted,omitempty"`
}

func jsonAttachments(r *model.Result) (all []jsonAttachment) {
	for _, a := range r.Attachments {
		all = append(all, jsonAttachment{a.Name, a.Content.Size(), a.Content.Omitted})
	}
	return all
}

// WriteJUnit is [Run.Write] for [JUnit], with the attached files within reach of a CI
// system. It calls save with each file, under a name that is safe and unique, and puts the
// path that save returns into the case's output as [[ATTACHMENT|path]].
func (r *Run) WriteJUnit(w io.Writer, save func(name string, content []byte) (path string)) error {
	out, count := newBuffer(w), 0
	err := r.writeJUnit(out, func(a model.Attachment) string {
		count++
		return save(safeFileName(fmt.Sprint(count), a), joinOutput(a.Content))
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// attachmentMarks saves the files of a case's attempts, and returns a line for each. Those
// of the last attempt come first, since GitLab shows only one.
func (w junitWriter) attachmentMarks(e *entry) (string, error) {
	var marks strings.Builder
	for try, attempt := range slices.Backward(e.attempts) {
		if w.save == nil || len(attempt.Attached) == 0 {
			continue
		}
		r, err := e.loadAttempt(try)
		if err != nil {
			return "", err
		}
		for _, a := range r.Attachments {
			marks.WriteString("[[ATTACHMENT|" + text.Line(w.save(a)) + "]]\n")
		}
	}
	return marks.String(), nil
}

// A page holds this much of the attached files, and shows this much of one as text.
const (
	attachedInPage     = 24 << 20
	maxAttachmentShown = 128 << 10
)

// A pageFile is an attachment. The page shows Text, and offers Data only as a download.
type pageFile struct {
	Name   string `json:"name"`
	Size   string `json:"size"`
	SaveAs string `json:"save_as"`
	Text   string `json:"text,omitempty"`
	Data   []byte `json:"data,omitempty"`
}

// attachmentAllowance returns the most bytes of one file that the page has room for.
func (r *Run) attachmentAllowance() int {
	var sizes []int32
	for _, e := range r.entries {
		for _, attempt := range e.attempts {
			sizes = append(sizes, attempt.Attached...)
		}
	}
	return fairShare(sizes, attachedInPage)
}

func pageFiles(r *model.Result, allowance int) (files []pageFile) {
	for _, a := range r.Attachments {
		content := shorten(a.Content, allowance)
		file := pageFile{Name: text.Line(a.Name), Size: attachedSize(content), SaveAs: safeFileName("attached", a), Data: joinOutput(content)}
		if isText(content) {
			file.Text = text.Block(string(joinOutput(shorten(content, maxAttachmentShown))))
		}
		files = append(files, file)
	}
	return files
}
