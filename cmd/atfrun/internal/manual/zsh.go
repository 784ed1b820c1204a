package manual

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

const zshScript = `#compdef atfrun

_atfrun_cases() {
    if [[ $PREFIX == [./]* ]]; then _files; return; fi
    local -a suite cases
    local file=${opt_args[-k]:-$opt_args[--kyuafile]} root=$opt_args[--build-root]
    [[ -n $file ]] && suite+=(-k "${(Q)file}")
    [[ -n $root ]] && suite+=(--build-root "${(Q)root}")
    cases=(${(f)"$($program list $suite 2>/dev/null)"})
    compadd -a cases
}

_atfrun() {
    local program=$words[1] command=test
    local -A opt_args
    local -a commands=(
%s    )
    if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
        _describe command commands && return
    elif [[ -n ${commands[(r)${(b)words[2]}:*]} ]]; then
        command=$words[2]
        shift words
        (( CURRENT-- ))
    fi
    case $command in
%s    esac
}

if [[ $funcstack[1] == _atfrun ]]; then _atfrun "$@"; else compdef _atfrun atfrun; fi
`

// Zsh returns the completion script for zsh. It can be sourced, or installed
// as _atfrun.
func Zsh(app *kong.Node) string {
	var names, cases strings.Builder
	for _, command := range commands(app) {
		fmt.Fprintf(&names, "        %s\n", singleQuoted(command.Name+":"+firstSentence(command.Help)))
		fmt.Fprintf(&cases, "    %s) _arguments -s -S", command.Name)
		for _, spec := range zshSpecs(command) {
			fmt.Fprintf(&cases, " \\\n        %s", singleQuoted(spec))
		}
		cases.WriteString(" ;;\n")
	}
	return fmt.Sprintf(zshScript, names.String(), cases.String())
}

func zshSpecs(command *kong.Node) []string {
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace
	var specs []string
	for _, flag := range flags(command) {
		repeat, long, short := "", "", ""
		tail := "[" + escape(firstSentence(flag.Help)) + "]"
		if flag.IsCumulative() {
			repeat = "*"
		}
		if takesValue(flag) {
			long, short = "=", "+"
			tail += ":" + escape(placeholder(flag.Value)) + ":" + zshAction(flag.Value)
		}
		specs = append(specs, repeat+"--"+flag.Name+long+tail)
		if flag.Short != 0 {
			specs = append(specs, repeat+"-"+string(flag.Short)+short+tail)
		}
	}
	for _, arg := range command.Positional {
		prefix := ":"
		switch kind, _ := completion(arg); {
		case kind == completeCommand:
			prefix = "*::"
		case arg.IsCumulative():
			prefix = "*:"
		}
		specs = append(specs, prefix+escape(placeholder(arg))+":"+zshAction(arg))
	}
	return specs
}

func zshAction(v *kong.Value) string {
	switch kind, words := completion(v); {
	case kind == completeFile:
		return "_files"
	case kind == completeDir:
		return "_files -/"
	case kind == completeCase:
		return "_atfrun_cases"
	case kind == completeCommand:
		return "_normal"
	case len(words) > 0:
		return "(" + strings.Join(words, " ") + ")"
	}
	return " "
}

func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
