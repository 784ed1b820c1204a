# shellcheck shell=sh disable=SC2016,SC2034,SC2086,SC2154,SC2317
#
# The atf-sh library. The shell evaluates it with $0 set to the test program.
# library.go first defines Atf_Check, Atf_Shell, __atf_own_check,
# __atf_rare_code and the functions __atf_check and __atf_lean_check.
#
# It shares the shell with a program that may set -e, -u or -C, change IFS,
# PATH or directory, and define functions named echo or test. So private names
# start with __atf_, and builtins are reached through "command".
#
# No assignment may read another of the same command: in the sh of NetBSD and
# FreeBSD, "a=1 b=$a" gives b the old value of a.
#
# The shell parses this file for every case, so keep it small. Whole-line comments
# and indentation cost nothing, since library.go drops them. What a passing case
# seldom needs is in rare.sh. Nothing in this file forks but atf_check.

Prog_Name=${0##*/}
case $0 in
*/*) Source_Dir=${0%/*} __atf_program=$0 ;;
*) Source_Dir=. __atf_program=./$0 ;;
esac
Source_Dir=${Source_Dir:-/} Test_Case=''

# The registered names, each after a space.
__atf_cases=
# How many heads have run. A property of the last is in __atf_NUMBER_KEY.
__atf_number=0
# Code that lists the properties which that head has set.
__atf_lines=
# How often atf_set was called. Each call keeps its name in __atf_COUNT.
__atf_count=0
__atf_in_head='' __atf_results='' __atf_expected=pass __atf_reason=''

# ---- Helpers

# Calls a function of rare.sh.
__atf_rare() {
	eval "$__atf_rare_code"
	__atf_rare_code=
	"$@"
}

# The Korn shells have no printf of their own, and echo may read escapes.
case ${KSH_VERSION-} in
'') __atf_print() { command printf '%s\n' "$1"; } ;;
*) __atf_print() { command print -r -- "$1"; } ;;
esac

# Sets __atf_text to the arguments, joined by spaces whatever IFS is.
__atf_join() {
	case ${IFS-} in " "*) __atf_text="$*" ;; *) __atf_rare __atf_join_slowly "$@" ;; esac
}

# Values are passed here unquoted, to be split and globbed as ATF's are: suites
# rely on that to write a property over several lines.
__atf_print_words() {
	__atf_join "$@"
	__atf_print "$__atf_text"
}

# Sets __atf_key to $1, with "_" for each character that a variable's name cannot hold.
__atf_make_key() {
	case $1 in
	*.*) __atf_make_key "${1%%.*}_${1#*.}" ;;
	*[!A-Za-z0-9_]*) __atf_make_key "${1%%[!A-Za-z0-9_]*}_${1#*[!A-Za-z0-9_]}" ;;
	*) __atf_key=$1 ;;
	esac
}

# Sets __atf_value to $1 as an absolute path, since a case may change directory.
__atf_absolute() {
	case $1 in
	/* | ?:[/\\]* | \\\\* | '') __atf_value=$1 ;;
	*) __atf_value=$PWD/$1 ;;
	esac
}

# ---- Cases and their properties

atf_test_case() {
	eval "$1_head(){ :;};$1_body(){ __atf_no_body;};$1_cleanup(){ :;}"
	case ${2-} in cleanup) __atf_declare_cleanup "$1" ;; esac
}

__atf_no_body() { atf_fail "Test case not implemented"; }

__atf_declare_cleanup() {
	__atf_make_key "$1"
	eval "__atf_cleanup_$__atf_key=true"
}

atf_add_test_case() { __atf_cases="$__atf_cases $1"; }

atf_set() {
	case $__atf_in_head in '') __atf_rare __atf_misplaced_set ;; esac
	__atf_make_key "$1"
	__atf_name=$1 __atf_key=__atf_${__atf_number}_$__atf_key __atf_count=$((__atf_count + 1))
	shift
	__atf_join "$@"
	eval "__atf_$__atf_count=\$__atf_name $__atf_key=\$__atf_text"
	__atf_lines="$__atf_lines __atf_line \"\$__atf_$__atf_count\" \$$__atf_key;"
}

atf_get() {
	__atf_make_key "${1-}"
	eval "__atf_print_words \${__atf_${__atf_number}_$__atf_key-}"
}

atf_get_srcdir() { __atf_print "$Source_Dir"; }

# Makes $1 the current case, and runs its head.
__atf_select() {
	Test_Case=$1 __atf_number=$((__atf_number + 1)) __atf_lines='' __atf_in_head=true
	__atf_make_key "$1"
	eval "__atf_${__atf_number}_ident=\$1 __atf_has_cleanup=\${__atf_cleanup_$__atf_key-}"
	case $__atf_has_cleanup in true) atf_set has.cleanup true ;; esac
	"$1_head"
	__atf_in_head=
}

# ---- Configuration

atf_config_has() {
	__atf_make_key "${1-}"
	eval "command test -n \"\${__atf_config_$__atf_key+set}\""
}

atf_config_get() {
	atf_config_has "${1-}" && __atf_value=y || __atf_value=
	case $#$__atf_value:${2-} in
	[12]y:*) eval "__atf_print_words \$__atf_config_$__atf_key" ;;
	2:*[\$\`\'\"\\~]*) __atf_rare __atf_expand_default "$@" ;;
	2:*) __atf_print_words $2 ;;
	*) __atf_rare __atf_bad_config_get "$@" ;;
	esac
}

# ---- Results, expectations and requirements

# The embedded shell knows neither "set -C" nor ">|". FreeBSD's sh exits if the
# redirection of a function fails, but not if that of a group does.
__atf_write_result() {
	case ${__atf_results:+file}:$- in
	:*) __atf_print "$1" ;;
	*C*) { __atf_print "$1"; } >|"$__atf_results" ;;
	*) { __atf_print "$1"; } >"$__atf_results" ;;
	esac || __atf_rare __atf_no_results
}

atf_pass() { __atf_rare __atf_pass; }
atf_fail() { __atf_rare __atf_fail "$@"; }
atf_skip() { __atf_rare __atf_skip "$@"; }
atf_expected_failure() { __atf_rare __atf_expected_failure "$@"; }
atf_expect_pass() { __atf_rare __atf_expect pass; }
atf_expect_fail() { __atf_rare __atf_expect fail "$@"; }
atf_expect_skip() { __atf_rare __atf_expect skip; }
atf_expect_death() { __atf_rare __atf_expect death "$@"; }
atf_expect_timeout() { __atf_rare __atf_expect timeout "$@"; }
atf_expect_exit() { __atf_rare __atf_expect exit "$@"; }
atf_expect_signal() { __atf_rare __atf_expect signal "$@"; }
atf_require_prog() { __atf_rare __atf_require_prog "${1-}"; }
atf_require_kmod() { __atf_rare __atf_require_kmod "${1-}"; }

# ---- Checks

atf_check() {
	case $Atf_Check${GOMAXPROCS+ } in
	"$__atf_own_check") __atf_lean_check "$@" ;;
	"$__atf_own_check ") __atf_check "$@" ;;
	*) $Atf_Check "$@" ;;
	esac || __atf_rare __atf_check_failed "$@"
}

# These expand one value again, splitting it first as ATF does. Both get all the
# arguments, so that a $1 in a value, as in a password hash, means the same on each
# side. If a value's quotes break the assignment, the variable is left alone. mksh
# then also leaves the function, which is why these are functions.
__atf_expand_left() {
	__atf_return "$__atf_status"
	command eval __atf_left=\"${1-}\"
}
__atf_expand_right() { command eval __atf_right=\"${2-}\"; }

# Puts back the caller's $?, for '$?' as the first value.
__atf_return() { return "$1"; }

__atf_compare() {
	__atf_status=$? __atf_left=${1-} __atf_right=${2-}
	__atf_expand_left "$@" || :
	__atf_expand_right "$@" || :
	case $__atf_left in "$__atf_right") ;; *) return 1 ;; esac
}

atf_check_equal() { __atf_compare "$@" || __atf_rare __atf_mismatch != "$@"; }
atf_check_not_equal() { ! __atf_compare "$@" || __atf_rare __atf_mismatch '==' "$@"; }

# ---- The command line

# Takes a word that starts with -r, -s or -v, and that option's value.
__atf_option() {
	case $1 in
	-r*)
		__atf_absolute "$2"
		__atf_results=$__atf_value
		;;
	-s*) Source_Dir=$2 ;;
	*)
		__atf_make_key "${2%%=*}"
		case $2 in *=*) __atf_value=${2#*=} ;; *) __atf_value= ;; esac
		eval "__atf_config_$__atf_key=\$__atf_value"
		;;
	esac
}

# As in ATF, a program may call this, or replace it with its own.
main() { __atf_main "$@"; }

# Reads the options without getopts, whose state belongs to the program. Runners
# glue each value to its flag and name one case; other forms are rare.
__atf_main() {
	while :; do
		case ${1-} in -[rsv]?*) __atf_option "$1" "${1#-?}" ;; *) break ;; esac
		shift
	done
	case $#:${1-} in 1:[!-]*) __atf_run "$1" ;; *) __atf_rare __atf_general_main "$@" ;; esac
}

__atf_initialise() {
	__atf_absolute "$Source_Dir"
	Source_Dir=$__atf_value
	command test -f "$Source_Dir/$Prog_Name" || __atf_rare __atf_no_source
	atf_init_test_cases
}

# The program replaces this one.
atf_init_test_cases() { __atf_rare __atf_no_init; }

# Runs CASE[:PART], and exits.
__atf_run() {
	__atf_initialise
	__atf_case=${1%%:*}
	case "$__atf_cases " in *" $__atf_case "*) ;; *) __atf_rare __atf_unknown case "$1" ;; esac
	case $1 in
	"$__atf_case" | "$__atf_case:body") __atf_part=body ;;
	"$__atf_case:cleanup") __atf_part=cleanup ;;
	*) __atf_rare __atf_unknown "case part" "${1#*:}" ;;
	esac
	case ${__RUNNING_INSIDE_ATF_RUN-} in internal-yes-value) ;; *) __atf_rare __atf_warn ;; esac
	__atf_select "$__atf_case"
	case $__atf_part:$__atf_has_cleanup in
	body:*)
		"${__atf_case}_body" || __atf_rare __atf_bad_body
		case $__atf_expected in pass) __atf_write_result passed ;; *) __atf_rare __atf_unmet ;; esac
		;;
	*:true) "${__atf_case}_cleanup" || __atf_rare __atf_bad_cleanup ;;
	esac
	exit 0
}
