package jail

import (
	"slices"
	"strconv"
	"strings"
)

const blanks = " \t\n\v\f\r"

// CreateCommand returns the command that makes a jail with a case's parameters.
// The jail may have jails of its own, and stays when it has no process. jail(8)
// refuses a second name, so the parameters cannot replace the name and its mark.
func CreateCommand(name, params string) []string {
	children := "children.max=" + strconv.Itoa(max(0, maxChildren()-1))
	return slices.Concat([]string{"/usr/sbin/jail", "-qc", "name=" + name, children}, splitParams(params), []string{"persist"})
}

// splitParams splits at blanks. A word that starts with a quote runs to the
// matching one, or else to the end.
func splitParams(params string) (words []string) {
	for {
		if params = strings.TrimLeft(params, blanks); params == "" {
			return words
		}
		var word string
		if quote := params[:1]; quote == `"` || quote == "'" {
			word, params, _ = strings.Cut(params[1:], quote)
		} else if end := strings.IndexAny(params, blanks); end >= 0 {
			word, params = params[:end], params[end:]
		} else {
			word, params = params, ""
		}
		if word != "" {
			words = append(words, word)
		}
	}
}
