package report

import (
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

func TestNoiseIsLeftOut(t *testing.T) {
	for want, p := range map[string]model.Process{
		"1 /bin/bash ./t_db connect":  {Argv: []string{"/bin/bash", "-c", `eval "$__atf_sh"`, "./t_db", "connect"}, Exe: "/usr/bin/bash"},
		"1 python3 a.py":              {Argv: []string{"python3", "a.py"}, Exe: "/usr/bin/python3.11"},
		"1 go build":                  {Argv: []string{"go", "build"}, Exe: `C:\go\go.exe`},
		"1 sh  (/usr/bin/dash)":       {Argv: []string{"sh"}, Exe: "/usr/bin/dash"},
		"1 a  (/tmp/a (deleted))":     {Argv: []string{"a"}, Exe: "/tmp/a (deleted)"},
		"1 'nginx: worker'":           {Argv: []string{"nginx: worker", ""}},
		"1 worker":                    {Argv: []string{"worker", "", "", "", ""}},
		"1 grep ''":                   {Argv: []string{"grep", ""}},
		"1 [?]":                       {Argv: []string{"", ""}},
		"1 cat  (blocked in nfs_get)": {Argv: []string{"cat"}, State: "blocked", WaitingIn: "nfs_get", Waits: []model.Wait{{Kind: model.WaitRead}}},
		"1 cat":                       {Argv: []string{"cat"}, State: "sleeping", WaitingIn: "pipe_read", Waits: []model.Wait{{Kind: model.WaitRead}}},
	} {
		p.PID = 1
		same(t, "the line", want, DrawTree(model.Census{Processes: []model.Process{p}}, TreeOptions{})[0])
	}
}

func TestWaitsInWords(t *testing.T) {
	server := process(1, 0, "server")
	server.Dir, server.Load = "/work", 97
	server.Waits = []model.Wait{
		{Kind: model.WaitLock, Threads: 1, Thread: 5, Lock: model.LockOFD, Shared: true, Files: []model.WaitedFile{{
			Path: "/work/a\x1b[2J", Holders: model.Parties{First: []model.Party{{PID: 8, Name: "x\ny", Outside: true}, {PID: 9}}, More: 2},
		}}},
		{Kind: model.WaitSleep, Threads: 1, Thread: 6, Remaining: time.Second},
		{Kind: model.WaitFutex, Threads: 3, Thread: 7},
	}
	leak := process(2, 0, "leak")
	leak.Dir = "/work"
	leak.Sockets = []model.Socket{
		{Protocol: model.SocketTCP, Local: "[::]:80", Listening: true}, {Protocol: model.SocketUnix, Local: "/work/s", Listening: true},
	}
	same(t, "the drawing", []string{
		"1 server",
		"   running, busy: using 97% of a processor",
		`   thread 5 waiting for a shared file lock (OFD) on a\x1b[2J, held by 8 (x\ny, outside the tree), 9 and 2 more`,
		"   thread 6 sleeping on a timer, with 1s left; 3 threads waiting on a futex (a lock or condition)",
		"2 leak",
		"   listening on TCP [::]:80, Unix socket s",
		"   in directory /work",
	}, DrawTree(model.Census{Processes: []model.Process{server, leak}}, TreeOptions{}))
}

func TestLongDeadlockIsCut(t *testing.T) {
	long := model.Deadlock{Steps: make([]model.DeadlockStep, 100)}
	lines := DrawHang(model.Hang{Deadlocks: []model.Deadlock{long, long, long}}, TreeOptions{})
	same(t, "the start", true, strings.HasPrefix(lines[1], "  ┌─► "))
	same(t, "the end", []string{"  └── [70 more]", "[2 more deadlocks]"}, lines[31:])
}

func TestTheConsoleLeavesOutGosScheduler(t *testing.T) {
	waits := []model.Wait{
		{Kind: model.WaitChild, Threads: 1, Thread: 5, For: model.Parties{First: []model.Party{{PID: 9}}}},
		{Kind: model.WaitPoll, Threads: 1, Thread: 6, Timeout: time.Second},
		{Kind: model.WaitFutex, Threads: 3, Thread: 7},
	}
	const brief, all = "waiting for child 9\n", "thread 5 waiting for child 9\n" +
		"thread 6 waiting for events, for at most 1s; 3 threads waiting on a futex (a lock or condition)\n"
	own := []model.Frame{{Function: "f", Own: true}}
	for name, c := range map[string]struct {
		process model.Process
		want    string
	}{
		"goroutines":        {model.Process{Stacks: []model.Stack{{Kind: model.GoroutineStack, Frames: own}}}, brief},
		"atf-check":         {model.Process{Argv: []string{"/tmp/tools/atf-check"}}, brief},
		"a supervisor":      {model.Process{Argv: []string{"killtree"}, Exe: "/usr/bin/atfrun"}, brief},
		"hidden goroutines": {model.Process{Stacks: []model.Stack{{Kind: model.GoroutineStack}}}, all},
		"threads":           {model.Process{Stacks: []model.Stack{{Frames: own}}}, all},
	} {
		c.process.Waits = waits
		same(t, name, c.want, plainText(waitNotes(&c.process, consoleLimits)))
		same(t, name+" in full", all, plainText(waitNotes(&c.process, fullReportLimits)))
	}
}

func TestAPollNamesAFileOnceAndCallsNoPipeFull(t *testing.T) {
	socket := model.WaitedFile{Kind: model.FileSocket, FD: 3, Socket: model.Socket{Protocol: model.SocketTCP, Remote: "[::1]:80"}}
	wait := model.Wait{Kind: model.WaitPoll, Files: []model.WaitedFile{socket, socket, {Kind: model.FilePipe, FD: 1, Writing: true}}}
	same(t, "the words", "waiting for events on TCP [::1]:80 (fd 3); or a pipe (fd 1)", waitWords(wait, ""))
}
