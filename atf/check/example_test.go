package check_test

import (
	"os"

	"github.com/atfrun/atfrun/atf/check"
)

func ExampleMain() {
	os.Exit(check.Main([]string{"-s", "not-exit:0", "-e", "match:missing", "cat", "missing"}))
}
