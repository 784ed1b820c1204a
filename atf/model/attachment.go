package model

// An Attachment is a file that was stored with a bad result.
type Attachment struct {
	// Name is the file's path, with forward slashes: from the case's work directory, or
	// else absolute. In a stored run it may be any text, so it must not be used as a path.
	Name string `json:"name"`
	// Content is stored beside the journal, not in it. Of a large file, only the start and the end are kept.
	Content Output `json:"-"`
}
