package shapes

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func procFile(pid int, name string) string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return string(text)
}

func TestADeadLeaderLooksLikeAZombie(t *testing.T) {
	p := rootsChild(t, "dead-leader")
	if status := procFile(p.PID, "status"); !strings.Contains(status, "State:\tZ") || p.Threads < 2 {
		t.Errorf("want a zombie with threads, got:\n%s", status)
	}
}

func TestTheMainThreadHasNoChildren(t *testing.T) {
	p := rootsChild(t, "threads")
	if children := procFile(p.PID, "task/"+strconv.Itoa(p.PID)+"/children"); children != "" {
		t.Errorf("the main thread has children %s", children)
	}
}
