package report

import (
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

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
