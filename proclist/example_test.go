package proclist_test

import (
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/atfrun/atfrun/proclist"
)

func ExampleFind() {
	me, err := proclist.Find(os.Getpid())
	if err != nil {
		log.Fatal(err)
	}
	argv, err := me.Argv()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(me.Parent == os.Getppid(), slices.Equal(argv, os.Args))
	// Output: true true
}

// This prints everything that descends from the caller's parent.
func ExampleTable_Descendants() {
	table, err := proclist.Snapshot()
	if err != nil {
		log.Fatal(err)
	}
	if parent, ok := table.Find(os.Getppid()); ok {
		for _, p := range table.Descendants(parent) {
			fmt.Println(p)
		}
	}
}

func ExampleProcess_String() {
	p := proclist.Process{ID: proclist.ID{PID: 72}, Name: "sleep", State: proclist.Stopped}
	fmt.Println(p)
	fmt.Println(proclist.Process{ID: proclist.ID{PID: 73}, Name: "two\nlines"})
	// Output:
	// pid 72 "sleep" (stopped)
	// pid 73 "two\nlines"
}

func ExampleMatcher() {
	me, err := proclist.Find(os.Getpid())
	if err != nil {
		log.Fatal(err)
	}
	for _, command := range [][]string{os.Args, {os.Args[0], "--daemon"}} {
		matcher, err := proclist.NewMatcher(command)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(matcher.Match(me.ID))
	}
	// Output:
	// true
	// false
}
