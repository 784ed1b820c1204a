package atf_test

import (
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/atfrun/atfrun/atf"
)

// This is the main function of a test program.
func ExampleMain() {
	atf.Main(atf.Case{
		Name:     "mounts",
		Timeout:  10 * time.Second,
		Requires: atf.Requirements{User: atf.Root, Programs: []string{"mount"}},
		Body: func(t *atf.T) {
			if err := os.Mkdir("mnt", 0o755); err != nil {
				t.Fatal(err)
			}
			t.Check(exec.Command("mount", "-t", "tmpfs", "tmpfs", "mnt"), atf.Want{})
			t.Check(exec.Command("mount"), atf.Want{Stdout: atf.Matches(`/mnt .*tmpfs`)})
		},
		Cleanup: func(t *atf.T) {
			t.Check(exec.Command("umount", "mnt"), atf.Want{Code: atf.AnyCode, Stderr: atf.Anything()})
		},
	})
}

func ExampleEquals() {
	fmt.Println("stdout", atf.Equals("apple\npear\n")("apple\npeach\n"))
	// Output: stdout line 2 is "peach\n", want "pear\n"
}
