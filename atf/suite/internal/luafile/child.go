package luafile

import (
	"bufio"
	"bytes"
	"context"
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

func serve(stdin io.Reader, stdout io.Writer) error {
	// Collect in good time, so that garbage does not count against the limit.
	debug.SetMemoryLimit(maxMemory + maxMemory/8)
	// Assigning to t[n] makes an array of n elements for any n below this.
	lua.MaxArrayIndex = 4 * maxResults

	in := decoder{in: bufio.NewReader(stdin)}
	req := in.request()
	if in.err != nil {
		return in.err
	}
	// The parent keeps the pipe open for as long as it lives.
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, in.in)
		cancel()
	}()

	out := encoder{bufio.NewWriter(stdout)}
	out.reply(watch(ctx, req))
	return out.Flush()
}

type child struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
	stderr bytes.Buffer
}

func startChild(ctx context.Context) (*child, error) {
	argv, err := helper.Argv(helper.Lua)
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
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
	out := encoder{bufio.NewWriter(c.stdin)}
	out.request(req)
	_ = out.Flush() // A child that is gone shows as a missing reply.
	in := decoder{in: bufio.NewReader(c.stdout)}
	result, err := in.reply()
	if in.err == nil {
		_ = c.cmd.Process.Kill() // It has nothing more to say, and may be slow to go.
	}
	_ = c.stdin.Close()
	ending := c.cmd.Wait()

	switch complaint, _, _ := strings.Cut(c.stderr.String(), "\n"); {
	case in.err == nil:
		return result, err
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case strings.Contains(complaint, "memory") || strings.Contains(complaint, "VirtualAlloc"):
		return Result{}, fmt.Errorf("%s: %s", req.path, outOfMemory())
	default:
		return Result{}, fmt.Errorf("%s: the process evaluating it ended early (%s)", req.path,
			strings.TrimSpace(fmt.Sprint(ending, " ", complaint)))
	}
}
