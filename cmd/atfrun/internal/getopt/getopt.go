// Package getopt reads options as kyua and atf-run do. Options end at the first
// word that is not one, short ones may be combined, and long ones abbreviated.
package getopt

import "strings"

// An Option is one that a command takes. It has a Short name, a Long one or both.
type Option struct {
	Short, Long string
	// Argument names the option's value in help. It is empty if there is none.
	Argument string
	Help     string
	// Set is called for each use, with an empty value if the option takes none.
	Set func(value string) error
}

// An Error is a mistake on the command line, in kyua's words.
type Error string

func (e Error) Error() string { return string(e) }

// Parse applies the options at the start of args, and returns the words after them.
func Parse(args []string, options []Option) ([]string, error) {
	p := &parser{args: args, options: options}
	for len(p.args) > 0 && len(p.args[0]) > 1 && p.args[0][0] == '-' {
		word := p.args[0]
		p.args = p.args[1:]
		var err error
		switch {
		case word == "--":
			return p.args, nil
		case word[1] == '-':
			err = p.long(word)
		default:
			err = p.short(word[1:])
		}
		if err != nil {
			return nil, err
		}
	}
	return p.args, nil
}

type parser struct {
	args    []string
	options []Option
}

func (p *parser) long(word string) error {
	name, value, hasValue := strings.Cut(word[2:], "=")
	var matches []Option
	for _, option := range p.options {
		if option.Long == name && name != "" {
			matches = []Option{option}
			break
		}
		if strings.HasPrefix(option.Long, name) && name != "" {
			matches = append(matches, option)
		}
	}
	if len(matches) != 1 {
		return Error("Unknown option " + word)
	}
	if hasValue && matches[0].Argument == "" {
		return Error("Unknown option " + matches[0].shortest())
	}
	return p.apply(matches[0], value, hasValue)
}

func (p *parser) short(letters string) error {
	for letters != "" {
		option, ok := p.byLetter(letters[:1])
		if !ok {
			return Error("Unknown option -" + letters[:1])
		}
		if letters = letters[1:]; option.Argument != "" {
			return p.apply(option, letters, letters != "")
		}
		if err := p.apply(option, "", false); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) byLetter(letter string) (Option, bool) {
	for _, option := range p.options {
		if option.Short == letter {
			return option, true
		}
	}
	return Option{}, false
}

func (p *parser) apply(option Option, value string, hasValue bool) error {
	if option.Argument != "" && !hasValue {
		if len(p.args) == 0 {
			return Error("Missing required argument for option " + option.shortest())
		}
		value, p.args = p.args[0], p.args[1:]
	}
	if err := option.Set(value); err != nil {
		return Error("Invalid argument '" + value + "' for option " + option.longest() + ": " + err.Error())
	}
	return nil
}

func (o Option) shortest() string {
	if o.Short != "" {
		return "-" + o.Short
	}
	return "--" + o.Long
}

func (o Option) longest() string {
	if o.Long != "" {
		return "--" + o.Long
	}
	return "-" + o.Short
}

// Synopsis returns the option as help shows it: "-k file, --kyuafile=file".
func (o Option) Synopsis() string {
	var forms []string
	if o.Short != "" {
		forms = append(forms, strings.TrimSpace("-"+o.Short+" "+o.Argument))
	}
	if o.Long != "" {
		forms = append(forms, strings.TrimSuffix("--"+o.Long+"="+o.Argument, "="))
	}
	return strings.Join(forms, ", ")
}

// Flag returns a Set that turns *into on.
func Flag(into *bool) func(string) error {
	return func(string) error {
		*into = true
		return nil
	}
}

// Text returns a Set that stores the value in *into.
func Text(into *string) func(string) error {
	return func(value string) error {
		*into = value
		return nil
	}
}
