package model

import (
	"errors"
	"reflect"
	"slices"
	"testing"
)

func TestSetAndPrint(t *testing.T) {
	for _, test := range []struct{ name, value, want string }{
		{"allowed_platforms", "  b a\tc b ", "a\tc b"},
		{"required_files", "/b//./c/ /a /a /. relative", "/ /a /b/c relative"},
		{"required_programs", `sh/ /bin/ls C:/bin/x.exe`, "/bin/ls C:/bin/x.exe sh"},
		{"required_memory", "100", "100"},
		{"required_memory", "1024", "1.00K"},
		{"required_disk_space", "1.5g", "1.50G"},
		{"required_disk_space", "5000T", "5000.00T"},
		{"required_user", "unprivileged", "unprivileged"},
		{"required_kmods", "b a", "a b"},
		{"is_exclusive", "YES", "true"},
		{"timeout", "0", "0"},
		{"timeout", "-1", "4294967295"},
		{"custom.a.b", "", ""},
	} {
		var m Metadata
		err := m.Set(test.name, test.value)
		if got := m.Properties(); err != nil || !slices.Equal(got, []Property{{test.name, test.want}}) {
			t.Errorf("%s = %q gives %q, %v; want %q", test.name, test.value, got, err, test.want)
		}
	}
}

func TestSetRefuses(t *testing.T) {
	for _, test := range []struct{ name, value, want string }{
		{"timeout", "5s", "Invalid time delta 5s"},
		{"timeout", "99999999999", "Invalid time delta 99999999999"},
		{"has_cleanup", "1", "Failed to convert string value '1' to the node's type"},
		{"required_memory", "1GB", "Failed to convert string value '1GB' to the node's type"},
		{"required_memory", "nan", "Failed to convert string value 'nan' to the node's type"},
		{"required_memory", "1e30", "Failed to convert string value '1e30' to the node's type"},
		{"required_user", "me", "Invalid required user value"},
		{"required_files", "./c/.", "Relative path './c' not allowed"},
		{"required_programs", "a/b", "Relative path 'a/b' not allowed"},
	} {
		if err := new(Metadata).Set(test.name, test.value); err == nil || err.Error() != test.want {
			t.Errorf("%s = %q: got %v; want %s", test.name, test.value, err, test.want)
		}
	}
	for _, name := range []string{"descr", "custom", "custom."} {
		if err := new(Metadata).Set(name, "x"); !errors.Is(err, ErrUnknownProperty) {
			t.Errorf("%s: got %v; want ErrUnknownProperty", name, err)
		}
	}
}

func FuzzSet(f *testing.F) {
	f.Add("custom.a", "new")
	f.Add("required_programs", "a //b/")
	f.Add("required_memory", "1.5k")
	f.Add("timeout", "300")
	f.Fuzz(func(t *testing.T, name, value string) {
		fresh := func() Metadata { return Metadata{Custom: map[string]string{"a": "old"}, Programs: []string{"z"}} }
		original := fresh()
		m := original
		err := m.Set(name, value)
		if !reflect.DeepEqual(original, fresh()) || err != nil && !reflect.DeepEqual(m, fresh()) {
			t.Fatalf("changed a copy, or in spite of the error %v", err)
		}
		for _, property := range m.Properties() {
			if err := new(Metadata).Set(property.Name, property.Value); err != nil && property.Value != "16777216.00T" {
				t.Errorf("prints %v, which it cannot read: %v", property, err)
			}
		}
	})
}
