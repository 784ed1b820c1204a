package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// TestTutorial follows docs/tutorial.md from top to bottom. A "console" block has
// commands and what they print, a "diff" block is an edit, and any other is a whole
// file. The file is the one that the sentence before the block ends with.
func TestTutorial(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the tutorial uses POSIX tools")
	}
	if runtime.GOOS == "linux" {
		testenv.Peer(t, "bash") // only it tells at which line a case hangs
	}
	t.Parallel()
	page, err := os.ReadFile("../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?:`([^`\n]+)`:\n\n)?```(\\w+)\n((?s:.*?))```\n").FindAllStringSubmatch(string(page), -1)
	if fences := strings.Count(string(page), "```"); len(blocks) == 0 || 2*len(blocks) != fences {
		t.Fatalf("found %d blocks between %d fences", len(blocks), fences)
	}
	r := reader{machine: newMachine(t), home: t.TempDir(), dir: ".."}
	for _, block := range blocks {
		switch file, language, text := filepath.Join(r.dir, block[1]), block[2], block[3]; language {
		case "console":
			for _, step := range strings.Split("\n"+strings.TrimSuffix(text, "\n"), "\n$ ")[1:] {
				command, shown, _ := strings.Cut(step+"\n", "\n")
				r.enter(t, command, shown)
			}
		case "diff":
			applyDiff(t, file, text)
		default:
			save(t, file, text)
		}
	}
}

// A reader sits at a shell, and starts in a clone of the repository.
type reader struct {
	machine
	home, dir string
}

func (r *reader) enter(t *testing.T, command, shown string) {
	t.Helper()
	if dir, found := strings.CutPrefix(command, "cd ~/"); found {
		r.dir = filepath.Join(r.home, dir)
		return
	}
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = r.dir
	if strings.Contains(command, "go install") {
		r.install(t, cmd)
		return
	}
	cmd.Env = []string{"HOME=" + r.home, "PATH=" + r.path}
	printed, err := cmd.CombinedOutput()
	status := 0
	if strings.Contains(shown, "\nFAILED ") {
		status = 1
	}
	if cmd.ProcessState.ExitCode() != status || !outputPattern(shown).Match(printed) {
		t.Fatalf("$ %s\nwant status %d and:\n%s\ngot %v and:\n%s", command, status, shown, err, printed)
	}
}

// install puts atfrun in the reader's PATH. A machine with no Go gets the one built for it.
func (r *reader) install(t *testing.T, goInstall *exec.Cmd) {
	if _, err := exec.LookPath("go"); err == nil {
		goInstall.Env = append(os.Environ(), "GOBIN="+r.path)
		run(t, goInstall)
	} else if err := os.Symlink(testenv.Atfrun(t), filepath.Join(r.path, "atfrun")); err != nil {
		t.Fatal(err)
	}
}

// outputPattern matches what the tutorial shows, with any times and process ids, and with
// anything for "...". What a process waits for is compared on Linux only, as the page says.
func outputPattern(shown string) *regexp.Regexp {
	const (
		waitIndent = "         "
		duration   = `\d[\d.]*m?s\b`
		pid        = `\b\d{3}\b`
	)
	varying := regexp.MustCompile(`\.\.\.|(?:\[|in |over after )` + duration + `|(?:^ +|by )` + pid)
	if runtime.GOOS != "linux" { // elsewhere a script's process is named after its shell
		shown = strings.ReplaceAll(shown, "process: greetd", "process: ...")
	}
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if strings.TrimSpace(line) == "..." || runtime.GOOS != "linux" && strings.HasPrefix(line, waitIndent) {
			pattern.WriteString(`(?:.*\n)*`)
			continue
		}
		pieces := varying.Split(line, -1)
		for i, piece := range pieces {
			pieces[i] = regexp.QuoteMeta(piece)
		}
		pattern.WriteString(strings.Join(pieces, ".*"))
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`)
}

func applyDiff(t *testing.T, file, diff string) {
	t.Helper()
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text, err := os.ReadFile(file)
	if err != nil || strings.Count(string(text), before) != 1 {
		t.Fatalf("%s must have these lines once (%v):\n%s", file, err, before)
	}
	save(t, file, strings.Replace(string(text), before, after, 1))
}

func save(t *testing.T, file, text string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(file), 0o777)
	if err == nil {
		err = os.WriteFile(file, []byte(text), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
}
