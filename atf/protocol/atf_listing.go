package protocol

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

const listingHeader = `Content-Type: application/X-atf-tp; version="1"`

// An atfListing reads a header and then blocks of properties, one for each case.
type atfListing struct {
	*listing
	// shared caches metadata, keyed by the text of its properties, because generated
	// cases mostly have the same ones.
	shared map[string]*model.Metadata
	// unknown holds the properties that already have a warning.
	unknown map[string]bool
}

func (l *listing) readATF() (problem string) {
	asATFRun := l.program.Dialect == model.ATFRun
	if line, ok := l.nextATF(); asATFRun && !ok && line == "" {
		return "1: " + unexpected(endToken, "a header name")
	} else if !ok || line != listingHeader {
		return fmt.Sprintf("Invalid header for test case list; expecting Content-Type for application/X-atf-tp version 1, got '%s'", excerpt(line))
	}
	if line, ok := l.nextATF(); !ok || line != "" {
		return fmt.Sprintf("Invalid header for test case list; expecting a blank line, got '%s'", excerpt(line))
	}
	blocks := atfListing{listing: l, shared: map[string]*model.Metadata{}, unknown: map[string]bool{}}
	if asATFRun {
		return (&atfRunListing{atfListing: blocks, number: 2}).readBlocks()
	}
	for problem == "" {
		line, ok := l.nextATF()
		if !ok {
			break
		}
		problem = blocks.readBlock(line)
	}
	return problem
}

// nextATF returns the next line and whether it is whole. kyua drops a last line
// that has no newline, so a suite's verdicts depend on that.
func (l *listing) nextATF() (line string, ok bool) {
	if !l.next() {
		return "", false
	}
	line = string(l.lines.text)
	if l.crlf {
		line = strings.TrimSuffix(line, "\r")
	}
	if l.lines.unterminated {
		l.warnings.add(fmt.Sprintf("the listing's last line, %q, has no newline and is ignored", excerpt(line)))
	}
	return line, !l.lines.unterminated
}

func (l *atfListing) readBlock(first string) (problem string) {
	ident, problem := l.split(first)
	switch {
	case problem != "":
		return problem
	case ident.Name != "ident" || ident.Value == "":
		return "Invalid test case definition; must be preceeded by the identifier"
	}
	metadata, problem := l.readMetadata()
	if problem != "" || l.add(ident.Value, metadata) {
		return problem
	}
	l.warnings.add(fmt.Sprintf("test case %q is listed twice; the first stands", excerpt(ident.Value)))
	return ""
}

func (l *atfListing) split(line string) (property model.Property, problem string) {
	name, value, ok := strings.Cut(line, ": ")
	if !ok {
		return property, "Invalid property line; expecting line of the form 'name: value'"
	}
	return model.Property{Name: name, Value: value}, ""
}

// maxProperties is the most properties that one case may have.
const maxProperties = 10_000

// readMetadata reads the rest of a block.
func (l *atfListing) readMetadata() (metadata *model.Metadata, problem string) {
	var properties []model.Property
	for line, ok := l.nextATF(); ok && line != ""; line, ok = l.nextATF() {
		property, problem := l.split(line)
		if problem != "" {
			return nil, problem
		}
		if len(properties) == maxProperties {
			return nil, tooManyProperties()
		}
		properties = append(properties, property)
	}
	return l.metadataOf(properties)
}

func tooManyProperties() string {
	return fmt.Sprintf("Test case has more than %d properties", maxProperties)
}

// metadataOf calls apply once for all the cases that have the same properties.
func (l *atfListing) metadataOf(properties []model.Property) (metadata *model.Metadata, problem string) {
	var text strings.Builder
	for _, property := range properties {
		text.WriteString(property.Name + ": " + property.Value + "\n")
	}
	if metadata = l.shared[text.String()]; metadata == nil {
		metadata, problem = l.apply(properties)
		l.shared[text.String()] = metadata
	}
	return metadata, problem
}

// apply returns the program's metadata, overridden by a case's properties.
func (l *atfListing) apply(properties []model.Property) (_ *model.Metadata, problem string) {
	// Of several faults, kyua reports a repetition, or else the first by name.
	slices.SortFunc(properties, func(a, b model.Property) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(properties); i++ {
		if properties[i].Name == properties[i-1].Name {
			return nil, "Duplicate value for property " + excerpt(properties[i].Name)
		}
	}
	metadata := l.program.Metadata
	custom := map[string]string{}
	maps.Copy(custom, metadata.Custom)
	for _, property := range properties {
		if name, ok := strings.CutPrefix(property.Name, "X-"); ok && name != "" {
			custom[name] = property.Value
			metadata.Custom = custom
		} else if problem := l.set(&metadata, property); problem != "" {
			return nil, problem
		}
	}
	return &metadata, ""
}

func (l *atfListing) set(metadata *model.Metadata, property model.Property) (problem string) {
	switch property.Name {
	case "use.fs": // Obsolete, but still all over NetBSD's suites.
		return ""
	case "ident": // Two blocks ran together; a warning would lose a case.
		return "Unknown test case metadata property 'ident'"
	}
	if l.program.Dialect == model.ATFRun && setAsATFRun(metadata, property) {
		return ""
	}
	name := kyuafileName(property.Name)
	err := metadata.Set(name, property.Value)
	switch {
	case err == nil:
	case !errors.Is(err, model.ErrUnknownProperty):
		return fmt.Sprintf("Invalid value for property '%s': %s", name, excerpt(err.Error()))
	case !l.unknown[property.Name]:
		l.unknown[property.Name] = true
		l.warnings.add(fmt.Sprintf("unknown test case metadata property %q is ignored (your own start with X-)", excerpt(property.Name)))
	}
	return ""
}

// kyuafileName returns what a Kyuafile calls a listing's property, or "".
func kyuafileName(name string) string {
	switch name {
	case "descr":
		return "description"
	case "timeout", "execenv":
		return name
	case "has.cleanup", "is.exclusive", "execenv.jail.params":
		return strings.ReplaceAll(name, ".", "_")
	case "require.arch":
		return "allowed_architectures"
	case "require.machine":
		return "allowed_platforms"
	case "require.config":
		return "required_configs"
	case "require.diskspace":
		return "required_disk_space"
	case "require.progs":
		return "required_programs"
	case "require.files", "require.kmods", "require.memory", "require.user":
		return "required_" + strings.TrimPrefix(name, "require.")
	}
	return ""
}
