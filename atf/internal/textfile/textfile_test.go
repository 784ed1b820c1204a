package textfile

import "testing"

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"":                         "",
		"\xff":                     "\xff",
		"caf\xe9\r\nb\r":           "caf\xe9\nb\n",
		"\ufeffcaf\xe9":            "caf\xe9",
		"\xff\xfe":                 "",
		"\xff\xfe\xe9\x00\r\x00":   "é\n",
		"\xfe\xff\xd8\x3d\xde\x00": "\U0001f600",
		"\xfe\xff\x00a\x00":        "a\ufffd",
	} {
		if got := Decode([]byte(data)); got != want {
			t.Errorf("Decode(%q) = %q; want %q", data, got, want)
		}
	}
}
