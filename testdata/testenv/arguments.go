package testenv

import "math/rand/v2"

// AwkwardArguments returns count words that are made of what shells, command lines and path
// conversions take for their own. One seed always gives the same words.
func AwkwardArguments(seed uint64, count int) []string {
	pieces := []string{
		"a", "b", "a.c", "é", "世", " ", "\t", "\n", `"`, "'", "’", "`", `\`, `\\`, "/", "/foo/d", "//", "C:", `C:\`, ":", ";", "=", ",",
		"*", "?", "[a-c]", "{", "}", "{2,3}", "(", ")", "~", "@", "$", "$HOME", "%OS%", "&", "|", "<", "^", "!", "#", "-", "-r", "--%", "..",
	}
	random := rand.New(rand.NewPCG(seed, 0))
	words := make([]string, count)
	for i := range words {
		for range random.IntN(6) {
			words[i] += pieces[random.IntN(len(pieces))]
		}
	}
	return words
}
