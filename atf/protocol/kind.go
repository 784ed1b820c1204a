package protocol

import "github.com/atfrun/atfrun/atf/model"

// A kind is all that differs between the kinds of test program.
type kind interface {
	// recognises reports whether a file is of this kind. It reads the file, and never runs it.
	recognises(path string) bool
	// listInvocation reports false for a program whose one case is [model.MainCase].
	// With an empty resultFile, the program is asked to list on stdout alone.
	listInvocation(p *model.Program, resultFile string) (Invocation, bool)
	// readListing adds to l the cases that the program printed. It returns the
	// reason why the program is broken, or "".
	readListing(l *listing) (problem string)
	bodyInvocation(c model.Case, resultFile string) Invocation
	judge(c model.Case, e Evidence) (outcome model.Outcome, warnings []string)
	// running returns the tests that stdout shows to be under way.
	running(c model.Case, stdout *lineReader) []string
}

// kinds has a row for each of [model.Interfaces], in the order that [Recognise] asks them.
var kinds = [...]kind{
	model.ATF:        atfKind{},
	model.Plain:      plainKind{},
	model.TAP:        tapKind{},
	model.GoogleTest: googleTestKind{},
	model.GoTest:     goTestKind{},
}

func kindOf(p *model.Program) kind {
	if int(p.Interface) >= len(kinds) {
		return unknownKind{}
	}
	if p.CTest != nil {
		return cTestKind{}
	}
	return kinds[p.Interface]
}

// Recognise tells the kind of the program at path from its content, without
// running it. One that no kind recognises is [model.Plain].
func Recognise(path string) model.Interface {
	for index, k := range kinds {
		if k.recognises(path) {
			return model.Interface(index)
		}
	}
	return model.Plain
}

// unknownKind is for a value that is none of [model.Interfaces].
type unknownKind struct{ plainKind }

func (unknownKind) judge(c model.Case, _ Evidence) (model.Outcome, []string) {
	return broken("Unknown kind of test program: %v", c.Program.Interface), nil
}
