package suite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/atfrun/atfrun/atf/suite"
)

func Example() {
	dir, err := os.MkdirTemp("", "suite")
	check(err)
	defer os.RemoveAll(dir)
	check(os.WriteFile(filepath.Join(dir, "Kyuafile"), []byte(`
		syntax(2)
		test_suite("demo")
		atf_test_program{name="t_parser", timeout=10}
		tap_test_program{name="t_network"}
		plain_test_program{name="smoke"}
	`), 0o644))

	s, err := suite.Load(context.Background(), dir, suite.Options{})
	check(err)
	filter, err := suite.NewFilter(s, []string{"t_*"}, nil)
	check(err)
	for _, program := range filter.Programs(s.Programs) {
		fmt.Println(program.ID, program.Interface, program.Metadata.Limit())
	}
	// Output:
	// t_parser atf 10s
	// t_network tap 5m0s
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
