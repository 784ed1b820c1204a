package luafile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/atfrun/atfrun/atf/internal/helper"
)

// Init serves one request and exits if this process was started to do so.
func Init() {
	helper.Serve(helper.Lua, func([]string) int {
		if err := serve(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 2
		}
		return 0
	})
}

// A reply is the child's answer to a request.
type reply struct {
	Result
	// Error is the message of the evaluation's error, or nil.
	Error []byte
}

func serve(stdin io.Reader, stdout io.Writer) error {
	// Collect early, so that garbage does not count against the limit.
	debug.SetMemoryLimit(maxMemory + maxMemory/8)
	// Assigning to t[n] makes an array of n elements for any n below this.
	lua.MaxArrayIndex = 4 * maxResults

	var req request
	if err := json.NewDecoder(stdin).Decode(&req); err != nil {
		return err
	}
	// The parent keeps stdin open, so its end means that the parent has died.
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		cancel()
	}()

	result, err := evaluate(ctx, req)
	answer := reply{Result: result}
	if err != nil {
		answer.Error = []byte(err.Error())
	}
	return json.NewEncoder(stdout).Encode(answer)
}

type child struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
	stderr bytes.Buffer
}

func startChild(ctx context.Context, argv []string) (c *child, err error) {
	c = &child{cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
	c.cmd.Env = append(os.Environ(), "GOTRACEBACK=none")
	c.cmd.Stderr = &c.stderr
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.stdout, err = c.cmd.StdoutPipe(); err != nil {
		return nil, errors.Join(err, c.stdin.Close())
	}
	return c, c.cmd.Start()
}

func (c *child) evaluate(ctx context.Context, req request) (Result, error) {
	_ = json.NewEncoder(c.stdin).Encode(req) // If the child has died, reading the reply fails too.
	var answer reply
	readErr := json.NewDecoder(c.stdout).Decode(&answer)
	if readErr == nil {
		_ = c.cmd.Process.Kill() // Its work is done, and its own exit may be slow.
	}
	_ = c.stdin.Close()
	waitErr := c.cmd.Wait()

	switch {
	case readErr == nil && answer.Error == nil:
		return answer.Result, nil
	case readErr == nil:
		return answer.Result, errors.New(string(answer.Error))
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	}
	// The limit on memory is reported in a reply, so the child died of something
	// else. If the system refused it memory, the Go runtime ran no handler and
	// exited with status 2, as it does after any crash. Only its message tells
	// the two apart, so that is quoted and not interpreted.
	firstLine, _, _ := strings.Cut(c.stderr.String(), "\n")
	return Result{}, fmt.Errorf("%s: the process evaluating it ended early (%s)", req.Path,
		strings.TrimSpace(fmt.Sprint(cmp.Or(waitErr, readErr), " ", firstLine)))
}
