//go:build linux || darwin

package kernel

import "testing"

func TestOwnPipesPassTheirCheck(t *testing.T) {
	if err := checkOwnPipes(); err != nil {
		t.Error(err)
	}
}
