package library

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// lifetime is how long a fixture lasts if nothing ends it.
	lifetime = time.Minute
	// noisy is the variable that makes this package's initialiser print.
	noisy = "LIBRARY_TEST_NOISY"
	noise = "hello from init\n"
)

func init() {
	if os.Getenv(noisy) != "" {
		fmt.Print(noise)
		fmt.Fprint(os.Stderr, noise)
	}
}

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "fixture" {
		act(os.Args[2], os.Args[3:])
		return
	}
	killtree.Init()
	m.Run()
}

// fixture returns the command line that has this program play a role.
func fixture(role ...string) (name string, args []string) {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	return self, append([]string{"fixture"}, role...)
}

func act(role string, args []string) {
	switch role {
	case "print":
		fmt.Print("out\n")
		fmt.Fprint(os.Stderr, "err\n")
	case "fail":
		fmt.Print("out\n")
		fmt.Fprint(os.Stderr, strings.Repeat("x", 1<<18), "the reason")
		os.Exit(3)
	case "leave":
		startDaemon(args)
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "stay":
		term := make(chan os.Signal, 1)
		signal.Notify(term, syscall.SIGTERM)
		startDaemon(args)
		select {
		case <-term:
			fmt.Print("tidied up\n")
		case <-time.After(lifetime):
		}
	case "daemon":
		term := make(chan os.Signal, 1)
		if len(args) > 0 && args[0] == "stubborn" {
			signal.Notify(term, syscall.SIGTERM)
		}
		os.Stderr.Close()
		go func() {
			<-term
			fmt.Print("refused\n")
		}()
		time.Sleep(lifetime)
	case "host": // a program that has not called Init
		name, leave := fixture("leave")
		cmd := exec.Command(name, leave...)
		cmd.Stdout = os.Stdout
		if err := (killtree.Options{Strict: args[0] == "strict"}).Run(cmd); err != nil {
			log.Fatal(err)
		}
	}
}

// startDaemon starts a process that keeps only our stdout, and prints its ID once it is ready.
func startDaemon(args []string) {
	name, args := fixture(append([]string{"daemon"}, args...)...)
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Env, cmd.SysProcAttr = os.Stdout, []string{}, detached()
	ready, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, ready)
	p, err := proclist.Find(cmd.Process.Pid)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.PID, p.Start)
}

// command returns a fixture with a context, and the function that ends that context.
func command(t *testing.T, role ...string) (*exec.Cmd, func()) {
	ctx, cancel := context.WithTimeout(t.Context(), lifetime/2)
	t.Cleanup(cancel)
	name, args := fixture(role...)
	cmd := killtree.Command(ctx, name, args...)
	cmd.Env = append(os.Environ(), noisy+"=")
	return cmd, cancel
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// daemonIn reads the line that startDaemon prints. The daemon is killed when the test ends.
func daemonIn(t *testing.T, output string) (id proclist.ID) {
	t.Helper()
	if _, err := fmt.Sscan(output, &id.PID, &id.Start); err != nil {
		t.Fatalf("no daemon is named in %q", output)
	}
	t.Cleanup(func() { _, _ = killtree.Kill(id) }) // in most tests it is gone
	return id
}

func alive(id proclist.ID) bool {
	p, err := proclist.Find(id.PID)
	return err == nil && (p.Start == id.Start || p.Start == 0) && p.State < proclist.Exiting
}

// A running is a fixture whose daemon is ready.
type running struct {
	*killtree.Tree
	daemon proclist.ID
	stdout *bufio.Reader
}

func start(t *testing.T, options killtree.Options, cmd *exec.Cmd) running {
	t.Helper()
	pipe, err := cmd.StdoutPipe()
	check(t, err)
	tree, err := options.Start(cmd, killtree.Auto)
	check(t, err)
	t.Cleanup(func() { _ = tree.Close() })
	stdout := bufio.NewReader(pipe)
	line, _ := stdout.ReadString('\n')
	return running{tree, daemonIn(t, line), stdout}
}

// rest reads stdout to its end, by when the daemon must be gone.
func (r running) rest(t *testing.T) string {
	t.Helper()
	rest, err := io.ReadAll(r.stdout)
	check(t, err)
	_ = r.Close() // Wait has the same error
	if alive(r.daemon) {
		t.Error("the daemon is alive")
	}
	return string(rest)
}

// toFile makes the stream a file, and returns a function that reads it.
func toFile(t *testing.T, stream *io.Writer) func() string {
	file, err := os.CreateTemp(t.TempDir(), "")
	check(t, err)
	t.Cleanup(func() { file.Close() })
	*stream = file
	return func() string {
		content, err := os.ReadFile(file.Name())
		check(t, err)
		return string(content)
	}
}

// needsFullGuarantee skips a test whose daemon is known to escape here.
func needsFullGuarantee(t *testing.T) {
	if strategy, _ := killtree.Auto.Resolve(); strategy&(killtree.Reaper|killtree.Track|killtree.Job|killtree.Cgroup) == 0 {
		t.Skipf("strategy %v loses a daemon that drops its environment", strategy)
	}
}
