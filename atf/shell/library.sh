# shellcheck shell=sh disable=SC2034,SC2086,SC2154,SC2016,SC2119,SC2120,SC2317
#
# The atf-sh library. The shell evaluates it with $0 set to the test program.
# library.go first defines Atf_Check, Atf_Shell, __atf_own_check and the
# functions __atf_check and __atf_lean_check. It drops whole-line comments and
# indentation, since the shell reads this for every case.
#
# It shares the shell with a program that may set -e, -u or -C, change IFS,
# PATH or directory, and define functions named echo or test. So private names
# start with __atf_, builtins are reached through "command", and nothing here
# forks but atf_check and atf_require_kmod.

Prog_Name=${0##*/}
case $0 in
*/*) Source_Dir=${0%/*} __atf_program=$0 ;;
*) Source_Dir=. __atf_program=./$0 ;;
esac
Source_Dir=${Source_Dir:-/}
Test_Case=

__atf_cases=       # registered names, each after a space
__atf_number=0     # of heads run; keeps each case's properties apart
__atf_properties=  # that the current head has set, each after a space
__atf_in_head=
__atf_results=
__atf_expected=pass
__atf_expected_reason=

# ---- Helpers

# The Korn shells have no printf of their own, and echo may read escapes.
case ${KSH_VERSION-} in
'') __atf_print() { command printf '%s\n' "$1"; } ;;
*) __atf_print() { command print -r -- "$1"; } ;;
esac

# Sets __atf_text to the arguments, joined by spaces whatever IFS is.
__atf_join() {
	__atf_text=
	for __atf_word in "$@"; do
		__atf_text="$__atf_text $__atf_word"
	done
	__atf_text=${__atf_text# }
}

# Sets __atf_key to $1, made fit to end a variable's name.
__atf_make_key() {
	__atf_key=$1
	while :; do
		case $__atf_key in
		*[!A-Za-z0-9_]*) __atf_key=${__atf_key%%[!A-Za-z0-9_]*}_${__atf_key#*[!A-Za-z0-9_]} ;;
		*) return 0 ;;
		esac
	done
}

# Prints a value split and globbed, as ATF's getters do: suites rely on that to
# write a property over several lines.
__atf_print_words() {
	__atf_join $1
	__atf_print "$__atf_text"
}

__atf_error() {
	__atf_print "$Prog_Name: ERROR: $2" >&2
	exit "$1"
}

__atf_usage_error() {
	__atf_error 1 "$1
$Prog_Name: Usage: $Prog_Name [-r FILE] [-s DIR] [-v NAME=VALUE]... -l | CASE[:cleanup]"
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

atf_add_test_case() {
	__atf_cases="$__atf_cases $1"
}

atf_set() {
	case $__atf_in_head in
	'') __atf_error 128 "atf_set called from the test case's body" ;;
	esac
	__atf_properties="$__atf_properties $1"
	__atf_make_key "$1"
	shift
	__atf_join "$@"
	eval "__atf_property_${__atf_number}_$__atf_key=\$__atf_text"
}

# Sets __atf_value to a property of the current case.
__atf_property() {
	__atf_make_key "$1"
	eval "__atf_value=\${__atf_property_${__atf_number}_$__atf_key-}"
}

atf_get() {
	__atf_property "${1-}"
	__atf_print_words "$__atf_value"
}

atf_get_srcdir() {
	__atf_print "$Source_Dir"
}

# Makes $1 the current case, and runs its head.
__atf_select() {
	Test_Case=$1 __atf_number=$((__atf_number + 1)) __atf_properties='' __atf_in_head=true
	__atf_make_key "$1"
	eval "__atf_property_${__atf_number}_ident=\$1 __atf_has_cleanup=\${__atf_cleanup_$__atf_key-}"
	case $__atf_has_cleanup in true) atf_set has.cleanup true ;; esac
	"$1_head"
	__atf_in_head=
}

# ---- Configuration

atf_config_has() {
	__atf_make_key "${1-}"
	eval "__atf_value=\${__atf_config_$__atf_key+set}"
	case $__atf_value in '') return 1 ;; esac
}

atf_config_get() {
	case $# in
	1 | 2) ;;
	*) __atf_error 1 "Incorrect number of parameters for atf_config_get" ;;
	esac
	if atf_config_has "$1"; then
		eval "__atf_value=\$__atf_config_$__atf_key"
	else
		case $# in 1) __atf_error 1 "Could not find configuration variable \`$1'" ;; esac
		__atf_value=$2
	fi
	__atf_print_words "$__atf_value"
}

# ---- Results

# The embedded shell knows neither "set -C" nor ">|".
__atf_write_result() {
	case ${__atf_results:+file}:$- in
	:*) __atf_print "$1" ;;
	*C*) __atf_print "$1" >|"$__atf_results" ;;
	*) __atf_print "$1" >"$__atf_results" ;;
	esac || __atf_error 128 "Cannot create results file '$__atf_results'"
}

# Ends the case with exit code $1 and result $2.
__atf_finish() {
	__atf_write_result "$2"
	exit "$1"
}

# Leaves in place the result that atf_expect_exit and its like have written.
__atf_refuse() {
	__atf_error 128 "$1 was called while the case expects its $__atf_expected"
}

atf_pass() {
	case $__atf_expected in
	pass) __atf_finish 0 passed ;;
	fail) __atf_finish 1 "failed: Test case was expecting a failure but got a pass instead" ;;
	skip) __atf_expect pass ;;
	*) __atf_refuse atf_pass ;;
	esac
}

atf_fail() {
	__atf_join "$@"
	case $__atf_expected in
	pass | skip) __atf_finish 1 "failed: $__atf_text" ;;
	fail) atf_expected_failure "$__atf_text" ;;
	*) __atf_refuse "atf_fail ($__atf_text)" ;;
	esac
}

atf_expected_failure() {
	__atf_join "$@"
	__atf_finish 0 "expected_failure: $__atf_expected_reason: $__atf_text"
}

atf_skip() {
	__atf_join "$@"
	__atf_finish 0 "skipped: $__atf_text"
}

# ---- Expectations

# Fails the case if an expectation is pending, and otherwise starts the one
# named by $1. The rest is its reason, which is left in __atf_text.
__atf_expect() {
	case $__atf_expected in
	pass)
		__atf_expected=$1
		shift
		__atf_join "$@"
		return 0
		;;
	fail) __atf_finish 1 "failed: Test case was expecting a failure but none were raised" ;;
	skip) __atf_text="be skipped" ;;
	exit) __atf_text="exit cleanly" ;;
	signal) __atf_text="receive a termination signal" ;;
	death) __atf_text="terminate abruptly" ;;
	timeout) __atf_text=hang ;;
	esac
	__atf_finish 1 "failed: Test case was expected to $__atf_text but it continued execution"
}

# Expects an exit or a signal ($1) with the number $2, or with any if that is -1.
__atf_expect_number() {
	case ${2:--1} in
	-1) __atf_result=expected_$1 ;;
	*) __atf_result="expected_$1($2)" ;;
	esac
	__atf_value=$1
	shift $(($# < 2 ? 1 : 2))
	__atf_expect "$__atf_value" "$@"
	__atf_write_result "$__atf_result: $__atf_text"
}

atf_expect_pass() {
	__atf_expect pass
	__atf_expected_reason=
}

atf_expect_fail() {
	__atf_expect fail "$@"
	__atf_expected_reason=$__atf_text
}

atf_expect_skip() { __atf_expect skip; }

atf_expect_exit() { __atf_expect_number exit "$@"; }

atf_expect_signal() { __atf_expect_number signal "$@"; }

atf_expect_death() {
	__atf_expect death "$@"
	__atf_write_result "expected_death: $__atf_text"
}

atf_expect_timeout() {
	__atf_expect timeout "$@"
	__atf_write_result "expected_timeout: $__atf_text"
}

# ---- Checks and requirements

atf_check() {
	case $Atf_Check${GOMAXPROCS+ } in
	"$__atf_own_check") __atf_lean_check "$@" ;;
	"$__atf_own_check ") __atf_check "$@" ;;
	*) $Atf_Check "$@" ;;
	esac || __atf_check_failed "$@"
}

# The reason is fixed, so the check is named beside atf-check's explanation.
__atf_check_failed() {
	__atf_value=$Prog_Name
	case ${BASH_VERSION-} in ?*) eval '__atf_value=${BASH_SOURCE[2]##*/}:${BASH_LINENO[1]}' ;; esac
	__atf_join "$@"
	__atf_print "$__atf_value: this check failed: atf_check $__atf_text" >&2
	atf_fail "atf-check failed; see the output of the test for details"
}

# Expands $2 again into the variable $1, splitting it first as ATF does. If its
# quotes spoil the assignment, the variable is left alone. mksh then also leaves
# the function, which is why this is one.
__atf_expand() {
	command eval "$1"=\"$2\"
}

__atf_compare() {
	__atf_left=$1 __atf_right=$2
	__atf_expand __atf_left "$1" || :
	__atf_expand __atf_right "$2" || :
	case $__atf_left in "$__atf_right") return 0 ;; esac
	return 1
}

atf_check_equal() {
	__atf_compare "${1-}" "${2-}" || atf_fail "${1-} != ${2-} ($__atf_left != $__atf_right)"
}

atf_check_not_equal() {
	! __atf_compare "${1-}" "${2-}" || atf_fail "${1-} == ${2-} ($__atf_left == $__atf_right)"
}

# "command -v" would also find functions and builtins.
__atf_in_path() {
	__atf_value=${PATH-}:
	while :; do
		case $__atf_value in '') return 1 ;; esac
		__atf_word=${__atf_value%%:*} __atf_value=${__atf_value#*:}
		command test -x "${__atf_word:-.}/$1" && return 0
	done
}

atf_require_prog() {
	case ${1-} in
	/* | ?:[/\\]*) command test -x "$1" || atf_skip "The required program $1 could not be found" ;;
	*/*) atf_fail "atf_require_prog does not accept relative path names \`$1'" ;;
	*) __atf_in_path "${1-}" || atf_skip "The required program ${1-} could not be found in the PATH" ;;
	esac
}

atf_require_kmod() {
	{ kldstat -q -n "$1" || kldstat -q -m "$1"; } 2>/dev/null ||
		atf_skip "The required kmod $1 is not loaded"
}

# ---- The command line

# Sets __atf_value to $1 as an absolute path, since a case may change directory.
__atf_absolute() {
	case $1 in
	/* | ?:[/\\]* | \\\\* | '') __atf_value=$1 ;;
	*) __atf_value=$PWD/$1 ;;
	esac
}

__atf_option() {
	case $1 in
	r*)
		__atf_absolute "$2"
		__atf_results=$__atf_value
		;;
	s*) Source_Dir=$2 ;;
	v*)
		__atf_make_key "${2%%=*}"
		case $2 in *=*) __atf_value=${2#*=} ;; *) __atf_value= ;; esac
		eval "__atf_config_$__atf_key=\$__atf_value"
		;;
	esac
}

# The program may have changed IFS, so lists of names are not split by it.
__atf_list() {
	__atf_print 'Content-Type: application/X-atf-tp; version="1"
'
	eval "set -- $__atf_cases"
	for __atf_case in "$@"; do
		case $__atf_number in 0) ;; *) __atf_print '' ;; esac
		__atf_select "$__atf_case"
		__atf_block="ident: $__atf_case"
		while :; do
			case $__atf_properties in '') break ;; esac
			__atf_properties=${__atf_properties# }
			__atf_name=${__atf_properties%% *}
			__atf_properties=${__atf_properties#"$__atf_name"}
			case $__atf_name in ident | '') continue ;; esac
			__atf_property "$__atf_name"
			__atf_join $__atf_value
			__atf_block="$__atf_block
$__atf_name: $__atf_text"
		done
		__atf_print "$__atf_block"
	done
}

__atf_run() {
	__atf_case=${1%%:*}
	case $1 in *:*) __atf_part=${1#*:} ;; *) __atf_part=body ;; esac
	case $__atf_part in
	body | cleanup) ;;
	*) __atf_usage_error "Unknown test case part \`$__atf_part'" ;;
	esac
	case "$__atf_cases " in
	*" $__atf_case "*) ;;
	*) __atf_usage_error "Unknown test case \`$1'" ;;
	esac
	case ${__RUNNING_INSIDE_ATF_RUN-} in
	internal-yes-value) ;;
	*)
		__atf_print "$Prog_Name: WARNING: Running a case by hand, outside atfrun or kyua
$Prog_Name: WARNING: It has no work directory and no time limit; 'atfrun debug' gives it both" >&2
		;;
	esac
	__atf_select "$__atf_case"
	case $__atf_part:$__atf_has_cleanup in
	body:*)
		"${__atf_case}_body" ||
			__atf_finish 1 "failed: Test case body returned a non-ok exit code, but this is not allowed"
		__atf_expect pass
		__atf_finish 0 passed
		;;
	cleanup:true)
		"${__atf_case}_cleanup" ||
			__atf_error 128 "The test case cleanup returned a non-ok exit code, but this is not allowed"
		;;
	esac
}

# Reads the options without getopts, whose state belongs to the program.
__atf_main() {
	__atf_listing=
	while :; do
		case ${1-} in
		--)
			shift
			break
			;;
		-l) __atf_listing=true ;;
		-l?*)
			__atf_listing=true __atf_value=-${1#-l}
			shift
			set -- -l "$__atf_value" "$@"
			;;
		-[rsv]?*) __atf_option "${1#-}" "${1#-?}" ;;
		-[rsv])
			case $# in 1) __atf_usage_error "Option $1 requires an argument." ;; esac
			__atf_option "${1#-}" "$2"
			shift
			;;
		-?*) __atf_usage_error "Unknown option $1." ;;
		*) break ;;
		esac
		shift
	done

	__atf_absolute "$Source_Dir"
	Source_Dir=$__atf_value
	command test -f "$Source_Dir/$Prog_Name" ||
		__atf_error 1 "Cannot find the test program in the source directory \`$Source_Dir'"

	atf_init_test_cases
	case $__atf_listing:$# in
	true:0) __atf_list ;;
	true:*) __atf_usage_error "Cannot provide test case names with -l" ;;
	:0) __atf_usage_error "Must provide a test case name" ;;
	:1) __atf_run "$1" ;;
	*) __atf_usage_error "Cannot provide more than one test case name" ;;
	esac
	exit 0
}

# The program replaces this one.
atf_init_test_cases() {
	__atf_error 1 "The program does not define atf_init_test_cases, or has a syntax error before it"
}
