package manual

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

const fishPreamble = `# fish completion for atfrun

function __atfrun_in
    set -l word (commandline -opc)[2]
    contains -- "$word" %s; or set word test
    test $word = $argv[1]
end

function __atfrun_cases
    if string match -qr '^[./]' -- (commandline -ct)
        __fish_complete_path (commandline -ct)
        return
    end
    set -l words (commandline -opc)
    set -l suite
    for flag in -k --kyuafile --build-root
        set -l i (contains -i -- $flag $words); and set -a suite $flag $words[(math $i + 1)]
    end
    $words[1] list $suite 2>/dev/null
end

complete -c atfrun -f
`

// Fish returns the completion script for fish.
func Fish(app *kong.Node) string {
	var (
		names []string
		b     strings.Builder
	)
	for _, command := range commands(app) {
		names = append(names, command.Name)
		fmt.Fprintf(&b, "\ncomplete -c atfrun -n 'test (count (commandline -opc)) = 1' -a %s -d %s\n",
			command.Name, singleQuoted(firstSentence(command.Help)))
		within := "complete -c atfrun -n '__atfrun_in " + command.Name + "'"
		for _, flag := range flags(command) {
			b.WriteString(within + " -l " + flag.Name)
			if flag.Short != 0 {
				b.WriteString(" -s " + string(flag.Short))
			}
			if takesValue(flag) {
				b.WriteString(" -r " + fishOffer(flag.Value))
			}
			b.WriteString(" -d " + singleQuoted(firstSentence(flag.Help)) + "\n")
		}
		for _, arg := range command.Positional {
			b.WriteString(within + " -n 'test (count (commandline -opc)) -gt 1' " + fishOffer(arg) + "\n")
		}
	}
	return fmt.Sprintf(fishPreamble, strings.Join(names, " ")) + b.String()
}

func fishOffer(v *kong.Value) string {
	switch kind, words := completion(v); {
	case kind == completeFile:
		return "-F"
	case kind == completeDir:
		return "-f -a '(__fish_complete_directories)'"
	case kind == completeCase:
		return "-f -a '(__atfrun_cases)'"
	case kind == completeCommand:
		return "-F -a '(__fish_complete_command)'"
	case len(words) > 0:
		return "-f -a '" + strings.Join(words, " ") + "'"
	}
	return "-f"
}
