package resource

import (
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
)

// A Shortage says that a resource ran out while a case ran.
type Shortage struct {
	kind  Kind
	limit string
	// crowded says that other cases ran beside it, and inherited that the resource had run
	// out before it began.
	crowded, inherited bool
	// held and room are 0 unless the case is to blame. culprit is "" unless another one is.
	held, room int64
	culprit    string
}

// Kind returns what ran out.
func (s Shortage) Kind() Kind { return s.kind }

// IsOwnDoing reports whether the case held more of the resource than all else together, the
// runner's job slots included.
func (s Shortage) IsOwnDoing() bool { return s.held > s.room/2 }

// WasCrowded reports whether other cases ran beside the case.
func (s Shortage) WasCrowded() bool { return s.crowded }

// IsSuspect reports whether the case is to blame, or may be since no other is known to be.
func (s Shortage) IsSuspect() bool { return s.held > 0 || s.culprit == "" && !s.inherited }

var wordings = [kindCount]struct{ ranOut, usedUp, remedy string }{
	Processes: {"processes ran out", "used up the processes", ""},
	Memory:    {"memory ran out", "used up the memory", ""},
	Space:     {"the disk of its work directory was full", "filled the disk of the work directories", diskRemedy},
	Files:     {"the disk of its work directory had no inode left", "used up the inodes of the work directories' disk", diskRemedy},
}

const diskRemedy = "free some space, or set TMPDIR"

// String returns a sentence for the case's result.
func (s Shortage) String() string {
	words := wordings[s.kind]
	var text string
	switch {
	case s.held > 0 && (s.kind == Memory || s.kind == Space):
		text = fmt.Sprintf("it %s: it held %v", words.usedUp, model.Size(s.held))
	case s.held > 0:
		text = fmt.Sprintf("it %s: it held %d", words.usedUp, s.held)
	case s.culprit != "":
		text = s.culprit + " " + words.usedUp
	case s.crowded:
		text = words.ranOut + " while it ran beside other cases"
	default:
		text = words.ranOut + " while it ran"
	}
	if note := s.limit + words.remedy; note != "" {
		text += " (" + note + ")"
	}
	return text
}
