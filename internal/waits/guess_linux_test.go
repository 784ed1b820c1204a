package waits

import (
	"os"
	"testing"
)

// Yama's scope is the whole machine's, so its refusal is imitated.
func TestScenesWithoutSystemCalls(t *testing.T) {
	if _, err := os.Stat("/proc/self/wchan"); err != nil {
		t.Skip("this kernel does not name the function in which a thread sleeps")
	}
	defer func(name string) { memoryFile = name }(memoryFile)
	memoryFile = "/refused"
	playScenes(t, func(s scene) string { return s.yama })
}
