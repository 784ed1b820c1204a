//go:build unix

package killtree_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/atfrun/atfrun/killtree"
)

// cmd.Output would wait a minute for sleep, which holds the pipe.
func ExampleOutput() {
	output, err := killtree.Output(exec.Command("sh", "-c", "echo a; sleep 60 &"))
	fmt.Printf("%q %v\n", output, err)
	// Output: "a\n" <nil>
}

func ExampleRun() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "sleep 60 & exit 3")
	fmt.Println(killtree.Run(cmd)) // sleep is gone too
	// Output: exit status 3
}

func ExampleOptions() {
	options := killtree.Options{
		Grace:      5 * time.Second,
		KillOnExit: true,
		OnEnd:      func(report killtree.Report) { fmt.Println(len(report.Killed), "killed") },
	}
	cmd := exec.Command("sh", "-c", "echo a; sleep 60 &")
	stdout, _ := cmd.StdoutPipe()
	tree, err := options.Start(cmd, killtree.Auto)
	if err != nil {
		log.Fatal(err)
	}
	_, _ = io.Copy(os.Stdout, stdout)
	fmt.Println(tree.Wait())
	// Output:
	// a
	// 1 killed
	// <nil>
}

// A plain CommandContext would kill only the shell, and the reader would then
// wait a minute for sleep to let go of the pipe.
func ExampleStart() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "sleep 60 & echo started; wait")
	stdout, _ := cmd.StdoutPipe()
	tree, err := killtree.Start(cmd, killtree.Auto)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer tree.Close()

	output := bufio.NewReader(stdout)
	line, _ := output.ReadString('\n')
	fmt.Print(line)
	cancel()
	_, _ = io.Copy(io.Discard, output)
	fmt.Println(tree.Wait())
	// Output:
	// started
	// signal: killed
}

func ExampleTree_Leftovers() {
	tree, err := killtree.Start(exec.Command("sh", "-c", "sleep 60 &"), killtree.Auto)
	if err != nil {
		log.Fatal(err)
	}
	<-tree.Done()
	leftovers, _ := tree.Leftovers()
	for _, p := range leftovers {
		argv, _ := p.Argv()
		fmt.Println("left behind:", argv)
	}
	report, _ := tree.Kill()
	fmt.Println(len(report.Killed), "killed,", len(report.Survivors), "survived;", tree.Wait())
	// Output:
	// left behind: [sleep 60]
	// 1 killed, 0 survived; <nil>
}

// Whether or not the kernel enforces a limit, the caller asks and ends the tree.
func ExampleTree_SetLimits() {
	tree, err := killtree.Start(exec.Command("sh", "-c", "sleep 60 & sleep 60 & sleep 60 & wait"), killtree.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer tree.Close()
	tree.SetLimits(killtree.Limits{Processes: 3})
	for range time.Tick(100 * time.Millisecond) {
		if usage, err := tree.Usage(); err != nil || usage.OverProcesses {
			break
		}
	}
	report, _ := tree.Kill()
	fmt.Println(len(report.Killed), "killed")
	// Output: 4 killed
}

// The program must have called Init.
func ExampleSupervisor() {
	slot, err := killtree.NewSupervisor(killtree.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer slot.Close()
	for _, script := range []string{"exit 3", "sleep 60 &"} {
		child, err := slot.Start(exec.Command("sh", "-c", script))
		if err != nil {
			fmt.Println(err)
			continue
		}
		status, _ := child.Wait()
		report, _ := slot.Kill()
		fmt.Printf("%s: status %d, %d killed\n", script, status.ExitStatus(), len(report.Killed))
	}
	// Output:
	// exit 3: status 3, 0 killed
	// sleep 60 &: status 0, 1 killed
}
