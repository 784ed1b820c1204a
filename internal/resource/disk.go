package resource

import (
	"io/fs"
	"path/filepath"
	"time"
)

// diskRoom is what an ordinary user may still take of a file system.
type diskRoom struct {
	bytes, files int64
	// A file system with no fixed size, or no fixed number of inodes, gives no count.
	countsBytes, countsFiles bool
}

// diskGauges returns two gauges, of which the second uses the first's reading.
//
// They have a margin, since many file systems refuse a write while they still show a
// little room.
func diskGauges(dir string) (space, files gauge) {
	var last diskRoom
	space = gauge{margin: 4 << 20, free: func() (int64, bool) {
		last = readDisk(dir)
		return last.bytes, last.countsBytes
	}}
	files = gauge{margin: 64, free: func() (int64, bool) {
		return last.files, last.countsFiles
	}}
	return space, files
}

// measureLimit bounds the walk of a huge directory.
const measureLimit = 2 * time.Second

// DiskUsage returns what is taken up below dir, or as much of that as it can find in a
// short time. It follows no link and enters no other file system.
func DiskUsage(dir string) (bytes, files int64) {
	deadline := time.Now().Add(measureLimit)
	var top fs.FileInfo
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if time.Now().After(deadline) {
			return filepath.SkipAll
		}
		if err != nil {
			return nil //nolint:nilerr // what cannot be read is not counted
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // it has been removed since
		}
		if top == nil {
			top = info
			return nil
		}
		size, isOwn := sizeOnDisk(info, top)
		if isOwn {
			bytes, files = bytes+size, files+1
		} else if entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
	return bytes, files
}
