package journal

import (
	"errors"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// These bound a result's attachments for the writer and the reader, well above what
// the runner stores. With them the names fit in a line even if the rest is abridged.
const (
	maxAttachments    = 256
	maxAttachedBytes  = 64 << 20
	maxAttachmentName = 1024
)

// A storedAttachment locates a file in the output file, after its result's streams.
type storedAttachment struct {
	Name    string `json:"name"`
	Content span   `json:"content,omitzero"`
}

var errTooMuchAttached = errors.New("it has more attached than a result may")

func checkAttachments(attachments []storedAttachment) error {
	var total int64
	for _, a := range attachments {
		total += int64(a.Content.kept())
	}
	if len(attachments) > maxAttachments || total > maxAttachedBytes {
		return errTooMuchAttached
	}
	return nil
}

// writeAttachments stores the content of the files. One for which there is no room counts as omitted.
func (w *Writer) writeAttachments(attachments []model.Attachment) (stored []storedAttachment, err error) {
	room := maxAttachedBytes
	for _, a := range attachments[:min(len(attachments), maxAttachments)] {
		if len(a.Content.Head)+len(a.Content.Tail) > room {
			a.Content = model.Output{Omitted: a.Content.Size()}
		}
		where, err := w.writeOutput(a.Content)
		if err != nil {
			return nil, err
		}
		room -= int(where.kept())
		stored = append(stored, storedAttachment{text.Clip(a.Name, maxAttachmentName), where})
	}
	return stored, nil
}
