// This program uses package killtree to run a command for at most a second, and
// then to end all that it started. From the top of the repository:
//
//	go run ./examples/killtree sh -c '(sleep 60 &); sleep 60'
//
// The first sleep is an orphan, which exec.CommandContext would leave running.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/atfrun/atfrun/killtree"
)

func main() {
	// First in main: this lets the program be its own supervisor, which adopts
	// orphans, and ends the tree even if this process is killed.
	killtree.Init()

	if len(os.Args) < 2 {
		log.Fatal("usage: killtree COMMAND [ARGUMENT...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(name string, args []string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr

	// Most programs need only killtree.Run, with exec.CommandContext. This one shows
	// the steps, for a program that decides by itself when the tree ends.
	tree, err := killtree.Start(cmd, killtree.Auto)
	if err != nil {
		return err
	}
	defer tree.Close()

	select {
	case <-tree.Done():
		fmt.Println("the command has exited")
	case <-time.After(time.Second):
		fmt.Println("time is up")
	}

	report, err := tree.Kill()
	for _, p := range report.Killed {
		fmt.Printf("killed %s (pid %d)\n", p.Name, p.PID)
	}
	for _, p := range report.Survivors {
		fmt.Printf("could not end %s (pid %d): %s\n", p.Name, p.PID, p.Cause)
	}
	fmt.Printf("strategy %s took %s\n", tree.Strategy(), report.Elapsed)
	return err
}
