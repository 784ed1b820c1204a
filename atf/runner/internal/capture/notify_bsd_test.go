//go:build netbsd || freebsd

package capture

import (
	"testing"
	"time"
)

func TestTheKernelTellsOfWrites(t *testing.T) {
	files, stop := []*File{newFile(t), newFile(t)}, make(chan struct{})
	defer close(stop)
	written := notifyOfWrites(files, stop)
	for i, file := range files {
		_, _ = file.OS().WriteString("x")
		select {
		case <-written:
		case <-time.After(time.Minute):
			t.Fatalf("no notice for file %d", i)
		}
	}
}
