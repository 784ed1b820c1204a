//go:build !linux

package explain

import "github.com/atfrun/atfrun/atf/model"

func checkOutput(int) model.CheckOutput { return model.CheckOutput{} }
