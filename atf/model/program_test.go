package model

import "testing"

func TestOnlyRunnableInterfacesParse(t *testing.T) {
	var got Interface
	for _, want := range Interfaces() {
		if err := got.UnmarshalText([]byte(want.String())); err != nil || got != want {
			t.Errorf("%v: got %v, %v", want, got, err)
		}
	}
	if err := got.UnmarshalText([]byte("futuretest")); err == nil {
		t.Errorf("an unknown name was read as %v", got)
	}
}
