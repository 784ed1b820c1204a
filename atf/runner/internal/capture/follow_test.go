package capture

import (
	"io"
	"runtime"
	"strings"
	"testing"
)

func newFile(t *testing.T) *File {
	t.Helper()
	file, err := New(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(file.Close)
	return file
}

func TestNothingFollowsWithoutAWriter(t *testing.T) {
	if Follow(Copy{From: newFile(t)}) != nil {
		t.Error("there is a follower")
	}
}

func TestEndLinesDoesNotWaitForTheWriter(t *testing.T) {
	file := newFile(t)
	reader, writer := io.Pipe()
	follower := Follow(Copy{file, writer})
	for _, text := range []string{"body", "whole\n", "cleanup"} {
		follower.EndLines()
		_, _ = file.OS().WriteString(text)
	}
	go func() {
		follower.Stop()
		writer.Close()
	}()
	if got, _ := io.ReadAll(reader); string(got) != "body\nwhole\ncleanup" {
		t.Errorf("got %q", got)
	}
}

func TestOutputAfterATruncationIsWhole(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no /dev/stdout to truncate the file through")
	}
	file := newFile(t)
	var out strings.Builder
	stream := followed{Copy: Copy{file, &out}}
	for _, text := range []string{"one\n", "two\n", "a longer line\n", "x\n"} {
		if err := file.OS().Truncate(0); err != nil {
			t.Fatal(err)
		}
		_, _ = file.OS().WriteString(text)
		stream.copyUpTo(file.Size())
	}
	if out.String() != "one\ntwo\na longer line\nx\n" {
		t.Errorf("got %q", &out)
	}
}
