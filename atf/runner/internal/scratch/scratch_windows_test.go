package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestTemporaryDirectoryBehindAJunction(t *testing.T) {
	dir := t.TempDir()
	succeed(t, os.MkdirAll(filepath.Join(dir, `target\tmp`), 0o755))
	testenv.LinkDir(t, filepath.Join(dir, "link"), filepath.Join(dir, "target"))
	t.Setenv(tempVariable, filepath.Join(dir, `link\tmp`))
	area := openArea(t)
	c := caseIn(t, area, 1)
	if made := readNames(filepath.Join(dir, `target\tmp`)); len(made) != 1 || !exists(c.WorkDir()) {
		t.Errorf("the target has %q", made)
	}
	removeAll(t, c)
	if succeed(t, area.Close()); exists(area.path) {
		t.Error("the area is left")
	}
}

func TestRemovalFollowsNoJunction(t *testing.T) {
	c, outsideFile := caseBeside(t)
	link := filepath.Join(c.WorkDir(), "out")
	testenv.LinkDir(t, link, filepath.Dir(outsideFile))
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
