//go:build freebsd || netbsd

package kernel

import (
	"errors"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
)

// pipesOf is not needed here, where a limit is a mark that programs drop less often.
func pipesOf(int) ([]evidence.PipeEnd, error) { return nil, errors.ErrUnsupported }
