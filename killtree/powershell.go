package killtree

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// powerShellArgs returns the arguments with which PowerShell runs a script with args.
//
// -File reads no argument as code, but it takes whatever begins with a dash and has a colon
// for a parameter and its value, so that -rC:\result arrives as -rC and \result. Then
// -Command is used, with each argument as a string in which nothing is expanded.
func powerShellArgs(script string, args []string) []string {
	options := []string{"-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass"}
	if !slices.ContainsFunc(args, isSplitByMistake) {
		return slices.Concat(options, []string{"-File", script}, args)
	}
	words := []string{"$LASTEXITCODE = 0; &", quoteForPowerShell(script)}
	for _, arg := range args {
		words = append(words, powerShellWord(arg))
	}
	// By itself, -Command would turn every exit code but 0 into 1. $LASTEXITCODE alone will not
	// do, since a script that succeeds leaves in it the code of the last program that it ran.
	const exit = "; if ($?) { exit 0 }; if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1"
	return append(options, "-Command", strings.Join(words, " ")+exit)
}

func isSplitByMistake(arg string) bool {
	const dashes = "-\u2013\u2014\u2015"
	first, _ := utf8.DecodeRuneInString(arg)
	return strings.ContainsRune(dashes, first) && strings.Contains(arg, ":") && !isParameter(arg)
}

// isParameter reports whether arg is -Name or -Name:VALUE, which are meant for the script's
// param block. A colon that a slash follows is that of a drive or a URL.
func isParameter(arg string) bool {
	name, value, hasValue := strings.Cut(arg, ":")
	name, hasDash := strings.CutPrefix(name, "-")
	first, _ := utf8.DecodeRuneInString(name)
	isOther := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return hasDash && unicode.IsLetter(first) && !strings.ContainsFunc(name, isOther) &&
		(!hasValue || value != "" && value[0] != '\\' && value[0] != '/')
}

// powerShellWord leaves a parameter's name bare, so that it binds as it does under -File.
func powerShellWord(arg string) string {
	name, value, hasValue := strings.Cut(arg, ":")
	switch {
	case !isParameter(arg):
		return quoteForPowerShell(arg)
	case !hasValue, strings.EqualFold(value, "$true"), strings.EqualFold(value, "$false"):
		return arg
	}
	return name + ":" + quoteForPowerShell(value)
}

// quoteForPowerShell doubles the typographic single quotes too, since they also end a string.
func quoteForPowerShell(text string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}
