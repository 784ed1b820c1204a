package report

import (
	"bytes"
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
