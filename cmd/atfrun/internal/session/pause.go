package session

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// AwaitEnter holds a case before its cleanup, so that the user can look around.
func AwaitEnter(ctx context.Context, workDir string, body model.Outcome) {
	outcome := body.Verdict.String()
	if body.Reason != "" {
		outcome += ": " + body.Reason
	}
	fmt.Fprintf(outlet.Stderr(), "The body is over (%s). Its work directory is\n    %s\nPress Enter to clean up.\n",
		report.Printable(outcome), report.Printable(workDir))
	entered := make(chan struct{})
	go func() {
		defer close(entered)
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n') // the end of input will do too
	}()
	select {
	case <-entered:
	case <-ctx.Done():
	}
}
