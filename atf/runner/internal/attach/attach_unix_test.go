//go:build unix

package attach

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/atf/internal/account"
)

func TestNoLinkIsFollowed(t *testing.T) {
	s, top := newSearch(t, "secrets/key.log", "work/real/in.txt")
	for link, target := range map[string]string{"file.log": top + "/secrets/key.log", "inside.log": "real/in.txt", "dir": "../secrets", "near": "real"} {
		must(t, os.Symlink(target, top+"/work/"+link))
	}
	must(t, syscall.Mkfifo(top+"/work/pipe.log", 0o666))
	s.Globs = []string{"**/*.log", "*/key.log", "dir/key.log", "near/*", "pipe.log/x", top + "/work/dir/sub/*"}
	expect(t, s.Run(Found{}),
		"not attached: file.log, since it is a symbolic link", "not attached: inside.log, since it is a symbolic link",
		"not attached: pipe.log, since it is not a regular file",
		"not attached: what is under dir, since it is a link", "not attached: what is under near, since it is a link",
		"not attached: what is under "+top+"/work/dir, since it is a link")

	must(t, os.RemoveAll(s.WorkDir))
	must(t, os.Symlink("secrets", s.WorkDir))
	s.Globs = []string{"*"}
	expect(t, s.Run(Found{}), "not attached: what is under ., since it is a link")
}

func TestTheSuiteMayLieBehindALink(t *testing.T) {
	s, top := newSearch(t, "disk/build/t/a.log", "disk/logs/b.log")
	must(t, os.Symlink("disk", top+"/home"))
	s.StartDir, s.Globs = top+"/home/build/t", []string{"*.log", top + "/home/logs/b.log"}
	expect(t, s.Run(Found{}), top+"/home/build/t/a.log=disk/build/t/a.log", top+"/home/logs/b.log=disk/logs/b.log")
}

func TestOnlyTheOwnersFilesAreRead(t *testing.T) {
	s, _ := newSearch(t, "work/a")
	s.Globs, s.Owner = []string{"*"}, &account.Account{UID: uint32(os.Geteuid())}
	expect(t, s.Run(Found{}), "a=work/a")
	s.Owner.UID++
	expect(t, s.Run(Found{}), "not attached: a, since it belongs to another user")
}

// A daemon of the case still runs during the search that comes before the cleanup.
func TestEntriesThatChangeMeanwhile(t *testing.T) {
	s, top := newSearch(t, "work/secret/f", "work/plain/f", "work/file")
	s.Globs = []string{"x", "x/f"}
	work := top + "/work/"
	must(t, os.Symlink("secret", work+"to-dir"))
	must(t, os.Symlink("secret/f", work+"to-file"))
	must(t, syscall.Mkfifo(work+"pipe", 0o666))
	var stop atomic.Bool
	var changer sync.WaitGroup
	defer changer.Wait()
	defer stop.Store(true)
	changer.Go(func() {
		for !stop.Load() {
			for _, name := range []string{"plain", "to-dir", "file", "to-file", "plain", "pipe", "file", "pipe"} {
				_, _ = os.Rename(work+name, work+"x"), os.Rename(work+"x", work+name)
			}
		}
	})
	for range 3000 {
		for _, file := range s.Run(Found{}).Files {
			if strings.Contains(string(file.Content.Head), "secret") {
				t.Fatalf("%s was read through a link", file.Name)
			}
		}
	}
}
