// Package ere tells whether a line contains a match of a POSIX extended
// regular expression.
//
// It reads patterns as glibc does in the C locale: a character is a byte, and
// back-references, \< \> \b \B \w \W \s \S \` and \' work. Two forms that glibc
// refuses have the meaning that the BSDs give them: [[:<:]] and [[:>:]] are
// word boundaries, and a { that starts no count is an ordinary character.
//
// Go's regexp will not do: it has no back-references and no one-sided word
// boundaries, and it reads \d, [\w] and bytes above 127 differently.
package ere

import "errors"

// ErrTooCostly means that a search with back-references was given up.
var ErrTooCostly = errors.New("its back-references allow too many ways to match; anchor or simplify the pattern")

// A Regexp is a compiled pattern. It is not safe for concurrent use.
type Regexp struct {
	automaton *automaton
	search    *search // nil without back-references
}

// Compile parses a pattern.
func Compile(pattern string) (*Regexp, error) {
	tree, err := parse(pattern)
	if err != nil {
		return nil, err
	}
	prog, err := compile(tree)
	if err != nil {
		return nil, err
	}
	re := &Regexp{automaton: newAutomaton(prog)}
	if prog.hasBackrefs {
		re.search = newSearch(prog)
	}
	return re, nil
}

// Match reports whether any part of line matches. Without back-references it takes
// time linear in the line and cannot fail. With them, all calls share a budget of
// steps that grows linearly with the input, and exceeding it gives ErrTooCostly.
func (re *Regexp) Match(line []byte) (bool, error) {
	// The automaton lets a back-reference match anything, so its "no" is final.
	possible := re.automaton.match(line)
	if !possible || re.search == nil {
		return possible, nil
	}
	return re.search.match(line)
}
