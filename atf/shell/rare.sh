# shellcheck shell=sh disable=SC2016,SC2034,SC2154
#
# The part of the atf-sh library that is read only when __atf_rare first calls
# for it. The rules at the top of library.sh hold here too. It defines private
# names alone, so that it replaces no function of the program's.

__atf_join_slowly() {
	__atf_text=
	for __atf_word in "$@"; do
		__atf_text="$__atf_text $__atf_word"
	done
	__atf_text=${__atf_text# }
}

# ATF expands the default of atf_config_get again, as the word of ${UNSET-word}. One
# that is no valid word, such as "it's", is printed as it is. Defining a function tells
# the two apart without running it; the subshell is for mksh, which a syntax error ends.
__atf_expand_default() {
	if (eval "__atf_trial() { : \${__atf_unset-$2}; }") 2>/dev/null; then
		eval "__atf_print_words \${__atf_unset-$2}"
	else
		# shellcheck disable=SC2086
		__atf_print_words $2
	fi
}

# ---- Errors

__atf_error() {
	__atf_print "$Prog_Name: ERROR: $2" >&2
	exit "$1"
}

__atf_usage_error() {
	__atf_error 1 "$1
$Prog_Name: Usage: $Prog_Name [-r FILE] [-s DIR] [-v NAME=VALUE]... -l | CASE[:cleanup]"
}

__atf_unknown() { __atf_usage_error "Unknown test $1 \`$2'"; }
__atf_no_source() { __atf_error 1 "Cannot find the test program in the source directory \`$Source_Dir'"; }
__atf_no_init() { __atf_error 1 "The program does not define atf_init_test_cases, or has a syntax error before it"; }
__atf_no_results() { __atf_error 128 "Cannot create results file '$__atf_results'"; }
__atf_misplaced_set() { __atf_error 128 "atf_set called from the test case's body"; }
__atf_bad_cleanup() { __atf_error 128 "The test case cleanup returned a non-ok exit code, but this is not allowed"; }

__atf_bad_config_get() {
	case $# in
	1) __atf_error 1 "Could not find configuration variable \`$1'" ;;
	*) __atf_error 1 "Incorrect number of parameters for atf_config_get" ;;
	esac
}

# Exits with an error, keeping the result that an atf_expect_* function wrote.
__atf_refuse() { __atf_error 128 "$1 was called while the case expects its $__atf_expected"; }

__atf_warn() {
	__atf_print "$Prog_Name: WARNING: Running a case by hand, outside atfrun or kyua
$Prog_Name: WARNING: It has no work directory and no time limit; 'atfrun debug' gives it both" >&2
}

# ---- Results

# Ends the case with exit code $1 and result $2.
__atf_finish() {
	__atf_write_result "$2"
	exit "$1"
}

__atf_pass() {
	case $__atf_expected in
	pass) __atf_finish 0 passed ;;
	fail) __atf_finish 1 "failed: Test case was expecting a failure but got a pass instead" ;;
	skip) __atf_unmet ;;
	*) __atf_refuse atf_pass ;;
	esac
}

__atf_fail() {
	__atf_join "$@"
	case $__atf_expected in
	pass | skip) __atf_finish 1 "failed: $__atf_text" ;;
	fail) __atf_expected_failure "$__atf_text" ;;
	*) __atf_refuse "atf_fail ($__atf_text)" ;;
	esac
}

__atf_expected_failure() {
	__atf_join "$@"
	__atf_finish 0 "expected_failure: $__atf_reason: $__atf_text"
}

__atf_skip() {
	__atf_join "$@"
	__atf_finish 0 "skipped: $__atf_text"
}

__atf_bad_body() { __atf_finish 1 "failed: Test case body returned a non-ok exit code, but this is not allowed"; }

__atf_mismatch() { atf_fail "${2-} $1 ${3-} ($__atf_left $1 $__atf_right)"; }

# The failure's reason is a fixed text, so the check that failed is named on stderr,
# after atf-check's explanation.
__atf_check_failed() {
	__atf_value=$Prog_Name
	case ${BASH_VERSION-} in ?*) eval '__atf_value=${BASH_SOURCE[3]##*/}:${BASH_LINENO[2]}' ;; esac
	__atf_join "$@"
	__atf_print "$__atf_value: this check failed: atf_check $__atf_text" >&2
	atf_fail "atf-check failed; see the output of the test for details"
}

# ---- Expectations

# Fails the case, because what it expected has not happened.
__atf_unmet() {
	case $__atf_expected in
	fail) __atf_finish 1 "failed: Test case was expecting a failure but none were raised" ;;
	skip) __atf_text="be skipped" ;;
	exit) __atf_text="exit cleanly" ;;
	signal) __atf_text="receive a termination signal" ;;
	death) __atf_text="terminate abruptly" ;;
	timeout) __atf_text=hang ;;
	esac
	__atf_finish 1 "failed: Test case was expected to $__atf_text but it continued execution"
}

# Takes the kind of ending, for an exit or a signal its number, and the reason.
__atf_expect() {
	case $__atf_expected in pass) ;; *) __atf_unmet ;; esac
	__atf_expected=$1 __atf_result=expected_$1
	shift
	case $__atf_expected:$#:${1-} in
	*:0:) ;;
	exit:*:-1 | signal:*:-1) shift ;;
	exit:* | signal:*)
		__atf_result="$__atf_result($1)"
		shift
		;;
	esac
	__atf_join "$@"
	case $__atf_expected in
	pass | fail | skip) __atf_reason=$__atf_text ;;
	*) __atf_write_result "$__atf_result: $__atf_text" ;;
	esac
}

# ---- Requirements

# "command -v" would also find functions and builtins. Under set -e, macOS's
# bash 3.2 exits when "command test" fails, even in a condition.
__atf_in_path() {
	__atf_value=${PATH-}:
	while :; do
		case $__atf_value in '') return 1 ;; esac
		__atf_word=${__atf_value%%:*} __atf_value=${__atf_value#*:}
		[ -x "${__atf_word:-.}/$1" ] && return 0
	done
}

__atf_require_prog() {
	case $1 in
	/* | ?:[/\\]*) [ -x "$1" ] || atf_skip "The required program $1 could not be found" ;;
	*/*) atf_fail "atf_require_prog does not accept relative path names \`$1'" ;;
	*) __atf_in_path "$1" || atf_skip "The required program $1 could not be found in the PATH" ;;
	esac
}

__atf_require_kmod() {
	{ kldstat -q -n "$1" || kldstat -q -m "$1"; } 2>/dev/null ||
		atf_skip "The required kmod $1 is not loaded"
}

# ---- The listing, and the whole command line

# Adds the property $1, with the rest as its value, to __atf_block.
__atf_line() {
	case $1 in ident) return 0 ;; esac
	__atf_name=$1
	shift
	__atf_join "$@"
	__atf_block="$__atf_block
$__atf_name: $__atf_text"
}

# The program may have changed IFS, so the names are not split by it.
__atf_list() {
	__atf_initialise
	__atf_print 'Content-Type: application/X-atf-tp; version="1"
'
	eval "set -- $__atf_cases"
	for __atf_case; do
		case $__atf_number in 0) ;; *) __atf_print '' ;; esac
		__atf_select "$__atf_case"
		__atf_block="ident: $__atf_case"
		eval "$__atf_lines"
		__atf_print "$__atf_block"
	done
	exit 0
}

__atf_general_main() {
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
		-[rsv]?*) __atf_option "$1" "${1#-?}" ;;
		-[rsv])
			case $# in 1) __atf_usage_error "Option $1 requires an argument." ;; esac
			__atf_option "$1" "$2"
			shift
			;;
		-?*) __atf_usage_error "Unknown option $1." ;;
		*) break ;;
		esac
		shift
	done
	case $__atf_listing:$# in
	true:0) __atf_list ;;
	true:*) __atf_usage_error "Cannot provide test case names with -l" ;;
	:0) __atf_usage_error "Must provide a test case name" ;;
	:1) __atf_run "$1" ;;
	*) __atf_usage_error "Cannot provide more than one test case name" ;;
	esac
}
