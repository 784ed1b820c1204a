package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// An atfRunListing reads the blocks of a listing by atf-run's rules, and words
// its problems as atf-run does: after the number of the line.
type atfRunListing struct {
	atfListing
	number int
}

// The ends of a line and of the listing, as atf-run names them.
const (
	newlineToken = "<<NEWLINE>>"
	endToken     = "<<EOF>>"
)

func unexpected(token, wanted string) string {
	return fmt.Sprintf("Unexpected token `%s'; expected %s", token, wanted)
}

func (l *atfRunListing) readBlocks() (problem string) {
	for more := true; more; {
		var properties []model.Property
		if properties, more, problem = l.readProperties(); problem != "" {
			return fmt.Sprintf("%d: %s", l.number, problem)
		}
		metadata, problem := l.metadataOf(properties[1:])
		if problem != "" {
			return problem
		}
		if ident := properties[0].Value; !l.add(ident, metadata) {
			return fmt.Sprintf("Duplicate test case %s in test program", excerpt(ident))
		}
	}
	return ""
}

// readProperties reads a block, which begins with ident, and reports whether another follows.
func (l *atfRunListing) readProperties() (properties []model.Property, more bool, problem string) {
	seen := map[string]bool{}
	for {
		l.number++
		line, isWhole := l.nextATF()
		switch isEnd := line == "" && !isWhole; {
		case line == "" && len(properties) > 0:
			return properties, !isEnd, ""
		case isEnd:
			return nil, false, unexpected(endToken, "property name")
		case line == "":
			return nil, false, unexpected(newlineToken, "property name")
		case !isWhole:
			return nil, false, unexpected(endToken, "new line")
		case len(properties) > maxProperties:
			return nil, false, tooManyProperties()
		}
		name, value, hasColon := strings.Cut(line, ":")
		property := model.Property{Name: strings.Trim(name, " \t"), Value: strings.Trim(value, " \t")}
		switch isIdent := property.Name == "ident"; {
		case !hasColon:
			return nil, false, unexpected(newlineToken, "`:'")
		case property.Name == "":
			return nil, false, unexpected(":", "property name, new line or eof")
		case !isIdent && len(properties) == 0:
			return nil, false, "First property of a test case must be 'ident'"
		case isIdent && len(properties) > 0: // atf-run lets this pass, and loses the second case
			return nil, false, unexpected("ident", "an empty line before it")
		}
		if problem := checkAsATFRun(property); problem != "" {
			return nil, false, problem
		}
		if !seen[property.Name] { // the first value stands
			seen[property.Name], properties = true, append(properties, property)
		}
	}
}

// checkAsATFRun makes the checks that cost a program all of its cases. Those of
// the other requirements are made case by case, in [CheckRequirements].
func checkAsATFRun(p model.Property) (problem string) {
	isValid := func() bool { return new(model.Metadata).Set(kyuafileName(p.Name), p.Value) == nil }
	switch {
	case p.Value == "":
		return fmt.Sprintf("The value for '%s' cannot be empty", excerpt(p.Name))
	case p.Name == "ident" && strings.ContainsFunc(p.Value, isNotWordCharacter):
		return fmt.Sprintf("The identifier must match ^[_A-Za-z0-9]+$; was '%s'", excerpt(p.Value))
	case p.Name == "timeout" && (strings.Trim(p.Value, "0123456789") != "" || !isValid()):
		return "The timeout property requires an integer value"
	case p.Name == "require.memory" && (strings.Contains(p.Value, ".") || !isValid()):
		return "The require.memory property requires an integer value representing an amount of bytes"
	case (p.Name == "has.cleanup" || p.Name == "is.exclusive") && !isValid():
		return fmt.Sprintf("The %s property requires a boolean value", p.Name)
	case p.Name == "require.diskspace" && !isValid():
		return "The require.diskspace property requires an amount of bytes"
	}
	return ""
}

func isNotWordCharacter(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

// setAsATFRun records a requirement whose reason depends on how it was written, and
// reports whether the property is one. A bad value is left for [CheckRequirements] to fail the case with.
func setAsATFRun(metadata *model.Metadata, p model.Property) bool {
	written := &metadata.AsWritten
	switch p.Name {
	case "require.arch":
		written.Architectures = p.Value
	case "require.config":
		written.Configs = p.Value
	case "require.files":
		written.Files, metadata.Files = p.Value, slices.Compact(slices.Sorted(slices.Values(splitList(p.Value))))
	case "require.machine":
		written.Platforms = p.Value
	case "require.progs":
		written.Programs, metadata.Programs = p.Value, slices.Compact(slices.Sorted(slices.Values(splitList(p.Value))))
	case "require.user":
		written.User = p.Value
	default:
		return false
	}
	_ = metadata.Set(kyuafileName(p.Name), p.Value)
	return true
}

// splitList splits a list, in which a tab is part of its item.
func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ' ' })
}
