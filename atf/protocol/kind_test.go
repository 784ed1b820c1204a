package protocol

import (
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestEveryInterfaceHasAKind(t *testing.T) {
	for _, each := range model.Interfaces() {
		if int(each) >= len(kinds) || kinds[each] == nil {
			t.Errorf("%v has no row", each)
		}
	}
}

func TestAnUnknownKindNeverPasses(t *testing.T) {
	c := model.Case{Program: &model.Program{Interface: 200}, Name: model.MainCase}
	if got := Judge(c, Evidence{}); got.Verdict != model.Broken {
		t.Errorf("an exit status of 0 gave %+v", got)
	}
}
