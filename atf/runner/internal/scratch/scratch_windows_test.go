package scratch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// linkDir makes a junction. Wine has none, but shows a symbolic link of its host
// as the same kind of thing.
func linkDir(t *testing.T, link, target string) {
	t.Helper()
	if !testenv.Wine() {
		succeed(t, exec.Command("cmd", "/c", "mklink", "/j", link, target).Run())
		return
	}
	relative, err := filepath.Rel(filepath.Dir(link), target)
	succeed(t, err)
	onHost(t, link, "ln", "-s", filepath.ToSlash(relative))
	t.Cleanup(func() { onHost(t, link, "rm") })
}

// onHost has a program of Wine's host make or remove path.
func onHost(t *testing.T, path string, argv ...string) {
	t.Helper()
	existed := exists(path)
	// The error says only that Wine has no handle to give for such a program.
	_, _ = os.StartProcess(`Z:\bin\`+argv[0], append(argv, filepath.Base(path)),
		&os.ProcAttr{Dir: filepath.Dir(path), Files: []*os.File{nil, nil, nil}})
	for deadline := time.Now().Add(30 * time.Second); exists(path) == existed; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Skipf("this Wine cannot run %s", argv[0])
		}
	}
}

func TestRemovalFollowsNoJunction(t *testing.T) {
	c, outsideFile := caseBeside(t)
	link := filepath.Join(c.WorkDir(), "out")
	linkDir(t, link, filepath.Dir(outsideFile))
	if !exists(filepath.Join(link, "precious")) {
		t.Fatal("the junction leads nowhere")
	}
	if _, err := c.Remove(); err != nil && !testenv.Wine() { // Wine cannot remove the link itself
		t.Error(err)
	}
}

func TestRemovalOfAwkwardFiles(t *testing.T) {
	c, _ := caseBeside(t)
	work := verbatim(c.WorkDir())
	deep := work + strings.Repeat(`\`+strings.Repeat("d", 100), 4)
	succeed(t, os.MkdirAll(deep, 0o755), os.WriteFile(deep+`\read-only`, nil, 0o400), os.Chmod(deep, 0o500))
	for _, name := range []string{"nul", "con.txt", "dot.", "space ", "é世"} {
		succeed(t, os.WriteFile(work+`\`+name, nil, 0o600))
	}
	if names := c.List(); len(names) != 6 {
		t.Errorf("the directory has %q", names)
	}
	removeAll(t, c)
}

func TestRemovalOfADirectoryThatDeniesItsOwner(t *testing.T) {
	if testenv.Wine() {
		t.Skip("Wine has its host's permissions, and no access control lists")
	}
	c, _ := caseBeside(t)
	closed := filepath.Join(c.WorkDir(), "closed")
	succeed(t, os.Mkdir(closed, 0o755), os.WriteFile(filepath.Join(closed, "file"), nil, 0o600))
	rights, err := windows.SecurityDescriptorFromString("D:P")
	succeed(t, err)
	nobody, _, err := rights.DACL()
	succeed(t, err, windows.SetNamedSecurityInfo(closed, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, nobody, nil))
	removeAll(t, c)
}

func TestRemovalNamesAFileThatIsStillOpen(t *testing.T) {
	c, _ := caseBeside(t)
	held, err := os.Create(filepath.Join(c.WorkDir(), "held"))
	succeed(t, err)
	_, err = c.Remove()
	if held.Close(); err == nil || !strings.Contains(err.Error(), "remove "+held.Name()) {
		t.Errorf("got %v", err)
	}
	removeAll(t, c)
}

func TestResultMustBeARegularFile(t *testing.T) {
	c, _ := caseBeside(t)
	if _, err := c.ReadResult(10); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with none: %v", err)
	}
	succeed(t, os.WriteFile(c.ResultFile(), []byte("passed\r\n"), 0o600))
	if got, err := c.ReadResult(10); string(got) != "passed\r\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	succeed(t, os.Remove(c.ResultFile()), os.Mkdir(c.ResultFile(), 0o755))
	if _, err := c.ReadResult(10); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with a directory: %v", err)
	}
}

func TestOnlyAnUnlockedAreaIsRemoved(t *testing.T) {
	t.Setenv(tempVariable, t.TempDir())
	live, dead := openArea(t), openArea(t)
	liveCase, deadCase := caseIn(t, live, 0), caseIn(t, dead, 0)
	dead.background.Wait()
	succeed(t, dead.lock.Close()) // as the death of its run does
	dead.lock = nil
	openArea(t).background.Wait()
	if !exists(liveCase.WorkDir()) || exists(deadCase.WorkDir()) || exists(dead.path) {
		t.Errorf("the live area is there: %v; the dead one: %v", exists(liveCase.WorkDir()), exists(dead.path))
	}
}
