package manual

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// The script runs under bash 3.2, which macOS ships, and needs no bash-completion.
// Bash ends a word at ":" and "=", so the script reads the line itself.
const bashScript = `# bash completion for atfrun

_atfrun_offer() { # KIND, or else "" and the words; sets COMPREPLY
    local line
    while IFS= read -r line; do
        [[ $line == "$cur"* ]] && COMPREPLY+=("${line#"${cur%%"${cur##*:}"}"}")
    done < <(
        case $1 in
        file) compgen -f -- "$cur" ;;
        dir) compgen -d -- "$cur" ;;
        command) compgen -c -- "$cur"; compgen -f -- "$cur" ;;
        case) if [[ $cur == [./]* ]]; then compgen -f -- "$cur"
              else "${words[0]}" list "${suite[@]}" 2>/dev/null; fi ;;
        *) shift; printf '%%s\n' "$@" ;;
        esac)
    # Bash then quotes what it inserts: case names come from the suite.
    [[ $1 ]] && compopt -o filenames 2>/dev/null
    return 0
}

_atfrun() {
    local words=() suite=() before=${COMP_LINE:0:COMP_POINT} cur prev command i
    read -ra words <<<"$before"
    [[ $before == *' ' ]] && words+=('')
    cur=${words[${#words[@]}-1]} prev=${words[${#words[@]}-2]}
    [[ $cur == --*=* ]] && prev=${cur%%%%=*} cur=${cur#*=}
    for ((i = 1; i < ${#words[@]} - 2; i++)); do
        case ${words[i]} in -k|--kyuafile|--build-root) suite+=("${words[i]}" "${words[i+1]}") ;; esac
    done
    COMPREPLY=()
    if [[ ${#words[@]} -eq 2 && ${words[1]} != -* ]]; then
        _atfrun_offer '' %s
        [[ ${#COMPREPLY[@]} -gt 0 ]] && return
    fi
    case ${words[1]} in
    %s) command=${words[1]} ;;
    *) command=test ;;
    esac
    case $command in
%s    esac
}

complete -F _atfrun atfrun
`

// Bash returns the completion script for bash.
func Bash(app *kong.Node) string {
	var (
		names []string
		cases strings.Builder
	)
	for _, command := range commands(app) {
		names = append(names, command.Name)
		writeBashCommand(&cases, command)
	}
	return fmt.Sprintf(bashScript, strings.Join(names, " "), strings.Join(names, "|"), cases.String())
}

func writeBashCommand(b *strings.Builder, command *kong.Node) {
	fmt.Fprintf(b, "    %s)\n        case $prev:$cur in\n", command.Name)
	var all []string
	for _, flag := range flags(command) {
		all = append(all, "--"+flag.Name)
		if !takesValue(flag) {
			continue
		}
		pattern := "--" + flag.Name + ":*"
		if flag.Short != 0 {
			pattern += "|-" + string(flag.Short) + ":*"
		}
		fmt.Fprintf(b, "        %s) %s ;;\n", pattern, bashOffer(flag.Value))
	}
	fmt.Fprintf(b, "        *:-*) _atfrun_offer '' %s ;;\n", strings.Join(all, " "))
	if len(command.Positional) > 0 {
		fmt.Fprintf(b, "        *) %s ;;\n", bashOffer(command.Positional[0]))
	}
	b.WriteString("        esac ;;\n")
}

func bashOffer(v *kong.Value) string {
	switch kind, words := completion(v); {
	case kind != "":
		return "_atfrun_offer '" + string(kind) + "'"
	case len(words) > 0:
		return "_atfrun_offer '' " + strings.Join(words, " ")
	}
	return ":"
}
