//go:build !linux && !darwin && !windows && !freebsd

package waits

import (
	"context"

	"github.com/atfrun/atfrun/atf/model"
)

func socketsOf(context.Context, int) []model.Socket { return nil }
