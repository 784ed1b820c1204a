package shell_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/atfrun/atfrun/atf/shell"
)

func ExampleLauncher() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	script := filepath.Join(dir, "t_hello")
	err = os.WriteFile(script, []byte(`#! /usr/bin/env atf-sh
atf_test_case hello
hello_body() { atf_check -o inline:'hello\n' echo hello; }
atf_init_test_cases() { atf_add_test_case hello; }
`), 0o755)
	if err != nil {
		fmt.Println(err)
		return
	}

	launch, ok, err := shell.NewLauncher(shell.Auto, dir).Launch(script)
	if !ok {
		fmt.Println("not launched:", err)
		return
	}
	cmd := exec.Cmd{Path: launch.Path, Args: append(launch.Args, "hello"), Env: append(os.Environ(), launch.Env...)}
	out, _ := cmd.Output()
	fmt.Print(string(out))
	// Output:
	// Executing command [ echo hello ]
	// passed
}
