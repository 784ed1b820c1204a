package timeout

import (
	"fmt"
	"os"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/guard"
)

// Main refuses: GNU timeout's options are about signals, and Windows has a timeout of its own.
func Main([]string, string) error {
	fmt.Fprintln(os.Stderr, `timeout: atfrun takes this name only on Unix; use "atfrun exec --timeout"`)
	return guard.Failed
}
