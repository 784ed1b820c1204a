//go:build unix && !darwin

package kernel

import (
	"errors"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
)

// CheckLineage says that it is unsupported: only macOS remembers an orphan's parent.
func CheckLineage() error { return errors.ErrUnsupported }

// OpenLineage is unsupported too.
func OpenLineage() (_ *evidence.Lineage, stop func(), _ error) {
	return nil, nil, errors.ErrUnsupported
}
