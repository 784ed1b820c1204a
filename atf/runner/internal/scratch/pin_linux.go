package scratch

import "golang.org/x/sys/unix"

// pin keeps the file system from freeing a directory until release is called, once. Freeing
// takes most of a removal's time, and a tenth of a short case's, but nothing need wait for it.
// With O_PATH, a file system that the case has mounted there is not asked, and so cannot block.
func pin(dir string) (release func()) {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	return func() { unix.Close(fd) }
}
