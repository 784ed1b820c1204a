package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// workerFlag, as the first argument, tells the binary to run trials.
const workerFlag = "--run-bench-trials"

// A worker is the process that runs the trials. As a separate process it can adopt
// and reap orphans without disturbing the caller, gets no signals from the terminal,
// and can still clean up if the caller gets SIGKILL.
type worker struct {
	cmd      *exec.Cmd
	stdin    io.Closer
	requests *json.Encoder
	replies  *json.Decoder
	stderr   strings.Builder
	unwatch  func() bool
}

type reply struct {
	Sample  sample
	Failure string
}

func startWorker(ctx context.Context, dir string) (*worker, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, to run it again: %w", err)
	}
	w := &worker{cmd: exec.Command(exe, workerFlag, dir)}
	w.cmd.SysProcAttr, w.cmd.Stderr, w.cmd.WaitDelay = detached(), &w.stderr, killLimit
	in, err := w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := w.cmd.StdoutPipe()
	if err == nil {
		err = w.cmd.Start()
	}
	if err != nil {
		in.Close()
		return nil, fmt.Errorf("starting the process that runs the trials: %w", err)
	}
	w.stdin, w.requests, w.replies = in, json.NewEncoder(in), json.NewDecoder(out)
	w.unwatch = context.AfterFunc(ctx, func() { in.Close() })
	return w, nil
}

func (w *worker) try(t trial) (sample, error) {
	var r reply
	if w.requests.Encode(t) != nil || w.replies.Decode(&r) != nil {
		return sample{}, errors.New("the process that runs the trials has ended")
	}
	if r.Failure != "" {
		return sample{}, errors.New(r.Failure)
	}
	return r.Sample, nil
}

func (w *worker) stop() error {
	w.unwatch()
	w.stdin.Close()
	if err := w.cmd.Wait(); err != nil {
		return errors.New(strings.TrimSpace(fmt.Sprintf("the process that runs the trials: %v\n%s", err, &w.stderr)))
	}
	return nil
}

// serve is the worker's main. When its input closes, for any reason, it stops the
// current trial.
func serve(dir string) (status int) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer os.RemoveAll(dir)
	surviveClosedPipes()
	sw, err := newSweeper()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}

	trials := make(chan trial)
	go func() {
		defer close(trials)
		defer cancel()
		for requests := json.NewDecoder(os.Stdin); ; {
			var t trial
			if requests.Decode(&t) != nil {
				return
			}
			trials <- t
		}
	}()
	replies := json.NewEncoder(os.Stdout)
	for t := range trials {
		var r reply
		if r.Sample, err = t.run(ctx, sw, dir); err != nil {
			r.Failure = err.Error()
		}
		if replies.Encode(r) != nil {
			break
		}
	}
	return 0
}
