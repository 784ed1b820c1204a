package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/runner/internal/attach"
)

const (
	// attachLimit is for a file system that does not answer, such as one that the
	// case has mounted and serves itself.
	attachLimit = 30 * time.Second
	// maxAttachedInRun keeps a run in which everything fails from filling the disk.
	maxAttachedInRun = 1 << 30
)

// findAttachments adds the files that match now to those that matched earlier.
func (e *execution) findAttachments() {
	if len(e.options.Attach)+len(e.program.Attach) == 0 || e.runner.attached.Load() >= maxAttachedInRun {
		return
	}
	search := attach.Search{
		Globs:   slices.Concat(e.program.Attach, e.options.Attach),
		WorkDir: e.files.WorkDir(), StartDir: e.program.Dir, Program: e.program.Path, Owner: e.user,
	}
	ctx, cancel := context.WithTimeout(e.runner.cleanupCtx, max(attachLimit, e.options.limit(attachLimit, nil)))
	defer cancel()
	done := make(chan attach.Found, 1)
	go func(earlier attach.Found) { done <- search.Run(earlier) }(e.attachments)
	select {
	case e.attachments = <-done:
	case <-ctx.Done():
		e.attachments.Problems = append(slices.Clip(e.attachments.Problems), "the search for files to attach did not finish")
	}
}

// attachFiles stores the files with a bad result, once the tree is gone.
func (e *execution) attachFiles() {
	e.findAttachments()
	result, found := e.result, &e.attachments
	result.Attachments, result.Warnings = found.Files, append(result.Warnings, found.Problems...)
	if e.runner.attached.Add(found.Size()) >= maxAttachedInRun {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the run has attached %d GiB of files, and attaches no more", maxAttachedInRun>>30))
	}
}
