package capture

import (
	"bytes"
	"os"
	"testing"
)

func TestLongOutputKeepsItsEnds(t *testing.T) {
	for _, size := range []int{0, 1, 2 * keptAtEachEnd, 2*keptAtEachEnd + 1, 3 * keptAtEachEnd} {
		dir := t.TempDir()
		file, err := New(dir, nil)
		if err != nil {
			t.Fatal(err)
		}
		written := make([]byte, size)
		for i := range written {
			written[i] = byte(i % 251)
		}
		var followed bytes.Buffer
		follower := Follow(Copy{file, &followed})
		if _, err := file.OS().Write(written); err != nil {
			t.Fatal(err)
		}
		if follower.Stop(); !bytes.Equal(followed.Bytes(), written) {
			t.Errorf("size %d: followed %d bytes", size, followed.Len())
		}
		got := file.Output()
		if got.Size() != int64(size) || got.Omitted != int64(max(0, size-2*keptAtEachEnd)) ||
			!bytes.HasPrefix(written, got.Head) || !bytes.HasSuffix(written, got.Tail) {
			t.Errorf("size %d: kept %d and %d, omitted %d", size, len(got.Head), len(got.Tail), got.Omitted)
		}
		file.Close()
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("size %d: left %v", size, left)
		}
	}
}
