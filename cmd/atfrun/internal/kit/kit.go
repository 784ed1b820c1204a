package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const surveyPart = "survey"

// A kit is the folder, made ready to run.
type kit struct {
	options
	dir string
	// Programs are run from copies in temp. Tests put their paths on #! lines and run
	// them as other users, and the kit's own path may contain a space or be private.
	temp   string
	atfrun string
}

func openKit(dir string, o options) (k *kit, err error) {
	k = &kit{options: o, dir: dir}
	if k.results != "" {
		err = os.MkdirAll(k.results, 0o755)
	} else if k.results = filepath.Join(dir, time.Now().Format("results-20060102-150405")); os.Mkdir(k.results, 0o755) != nil {
		k.results, err = os.MkdirTemp("", "atfrun-results") // the kit is read-only, or another user's
	}
	if err != nil {
		return nil, err
	}
	if k.temp, err = os.MkdirTemp("", "kit"); err != nil {
		return nil, err
	}
	if k.temp, err = filepath.Abs(k.temp); err == nil {
		err = os.Chmod(k.temp, 0o755)
	}
	if err == nil {
		k.atfrun, err = k.install("atfrun")
	}
	if err != nil {
		k.close()
		return nil, err
	}
	return k, nil
}

func (k *kit) close() { _ = os.RemoveAll(k.temp) }

// install copies one of the kit's programs, and returns the path of the copy.
func (k *kit) install(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(k.dir, name))
	if err != nil {
		return "", err
	}
	target := filepath.Join(k.temp, path.Base(name))
	if runtime.GOOS == "windows" {
		target += ".exe"
	}
	return target, errors.Join(os.WriteFile(target, content, 0o755), os.Chmod(target, 0o755)) // whatever the umask
}

func (k *kit) runPart(ctx context.Context, part string) []result {
	if part == surveyPart {
		return []result{
			k.survey(ctx, "strategies-"+k.name+".txt", "strategies"),
			k.survey(ctx, "probe-"+k.name+".json", "probe", "--json"),
			k.survey(ctx, "matrix-"+k.name+".json", "probe", "--json", "matrix"),
			k.survey(ctx, "bench-"+k.name+".json", "bench", "--json"),
		}
	}
	return k.test(ctx, part)
}

func (k *kit) test(ctx context.Context, pkg string) []result {
	binary, err := k.install("tests/" + pkg + ".test")
	if err != nil {
		return []result{{part: pkg, verdict: failed, text: err.Error()}}
	}
	defer os.Remove(binary)
	argv := append([]string{binary, "-test.v=test2json", "-test.paniconexit0", "-test.timeout=" + k.timeout.String()}, k.testFlags...)
	logFile := filepath.Join(k.results, strings.ReplaceAll(pkg, "/", "-")+".log")
	// Let the binary's own timeout expire first, because it names the test that hangs.
	exitErr := k.execute(ctx, k.timeout+k.timeout/10, filepath.Join(k.dir, "src", pkg), logFile, logFile, argv)
	log, err := os.ReadFile(logFile)
	if err == nil {
		err = os.WriteFile(logFile, []byte(strings.ReplaceAll(string(log), marker, "")), 0o644)
	}
	results := readLog(pkg, string(log), errors.Join(exitErr, err))
	if len(results) == 0 && !k.filtered {
		return []result{{part: pkg, verdict: failed, text: "it ran no tests"}}
	}
	return results
}

// survey saves what an atfrun command prints.
func (k *kit) survey(ctx context.Context, file string, args ...string) result {
	step, _, _ := strings.Cut(file, "-")
	saved, logFile := filepath.Join(k.results, file), filepath.Join(k.results, "survey-"+step+".log")
	err := k.execute(ctx, k.timeout, k.temp, saved, logFile, append([]string{k.atfrun}, args...))
	if content, _ := os.ReadFile(saved); err == nil && (len(content) == 0 || path.Ext(file) == ".json" && !json.Valid(content)) {
		err = fmt.Errorf("%s is incomplete", file)
	}
	if err != nil {
		log, _ := os.ReadFile(logFile)
		return result{surveyPart, step, failed, err.Error() + "\n" + string(log)}
	}
	return result{surveyPart, step, passed, ""}
}

// execute sends output to files, since what a test leaves behind could hold a pipe open.
func (k *kit) execute(ctx context.Context, limit time.Duration, dir, stdout, stderr string, argv []string) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(limited, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "ATFRUN_TEST_BINARY="+k.atfrun, "ATFRUN_TEST_PROGRAMS="+filepath.Join(k.dir, "programs"))
	cmd.Cancel = func() error {
		if ctx.Err() != nil {
			return cmd.Process.Signal(os.Interrupt)
		}
		return cmd.Process.Signal(syscall.SIGQUIT) // Go then prints where it hangs
	}
	cmd.WaitDelay = min(limit, 10*time.Second)

	out, err := os.Create(stdout)
	if err != nil {
		return err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	if stderr != stdout {
		errFile, err := os.Create(stderr)
		if err != nil {
			return err
		}
		defer errFile.Close()
		cmd.Stderr = errFile
	}
	switch err = cmd.Run(); {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case limited.Err() != nil:
		return fmt.Errorf("still running after %v", limit)
	}
	return err
}
