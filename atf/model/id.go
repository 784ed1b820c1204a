package model

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// A CaseID names a case within a suite.
type CaseID struct {
	Program string
	Name    string
}

// String returns the form "dir/program:case".
func (id CaseID) String() string { return id.Program + ":" + id.Name }

// Compare orders cases by program and then by name, bytewise.
func (id CaseID) Compare(other CaseID) int {
	if order := strings.Compare(id.Program, other.Program); order != 0 {
		return order
	}
	return strings.Compare(id.Name, other.Name)
}

// storedID adds the bytes of a part that is not UTF-8. JSON text would lose them,
// and a later run could not find the case again.
type storedID struct {
	Program      string `json:"program"`
	Name         string `json:"name"`
	ProgramBytes []byte `json:"program_base64,omitempty"`
	NameBytes    []byte `json:"name_base64,omitempty"`
}

// MarshalJSON implements [json.Marshaler]. It keeps every byte of the ID.
func (id CaseID) MarshalJSON() ([]byte, error) {
	stored := storedID{Program: id.Program, Name: id.Name}
	if !utf8.ValidString(id.Program) {
		stored.ProgramBytes = []byte(id.Program)
	}
	if !utf8.ValidString(id.Name) {
		stored.NameBytes = []byte(id.Name)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (id *CaseID) UnmarshalJSON(data []byte) error {
	var stored storedID
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*id = CaseID{Program: cmp.Or(string(stored.ProgramBytes), stored.Program), Name: cmp.Or(string(stored.NameBytes), stored.Name)}
	return nil
}
