/* A case for each row of the verdict table, and for each way a cleanup counts. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <atf-c.h>

/* The library ends as its result says. Run at exit, these make it end otherwise. */
static void exit_0(void) { _exit(0); }
static void exit_2(void) { _exit(2); }
static void die(void) { raise(SIGKILL); }
static void hang(void) { sleep(30); }

#define CASES(X) \
	X(passed, 300, (void)0) \
	X(skipped, 300, atf_tc_skip("r")) \
	X(failed, 300, atf_tc_fail("r")) \
	X(failed_checks, 300, ATF_CHECK(0); ATF_CHECK(0)) \
	X(expected_failure, 300, atf_tc_expect_fail("r"); atf_tc_fail("s")) \
	X(expected_failure_timeout, 3, atf_tc_expect_timeout("r"); hang()) \
	X(expected_failure_death_exit, 300, atf_tc_expect_death("r"); exit(0)) \
	X(expected_failure_death_signal, 300, atf_tc_expect_death("r"); die()) \
	X(expected_failure_any_exit, 300, atf_tc_expect_exit(-1, "r"); exit(2)) \
	X(expected_failure_exit, 300, atf_tc_expect_exit(2, "r"); exit(2)) \
	X(expected_failure_any_signal, 300, atf_tc_expect_signal(-1, "r"); die()) \
	X(expected_failure_signal, 300, atf_tc_expect_signal(SIGKILL, "r"); die()) \
	X(failed_other_exit, 300, atf_tc_expect_exit(1, "r"); exit(2)) \
	X(failed_other_signal, 300, atf_tc_expect_signal(SIGHUP, "r"); die()) \
	X(broken_timeout, 1, hang()) \
	X(broken_timeout_after_passing, 3, atexit(hang)) \
	X(broken_premature_exit, 300, exit(0)) \
	X(broken_premature_signal, 300, die()) \
	X(broken_premature_core, 300, abort()) \
	X(broken_malformed, 300, atf_tc_fail("a\nb")) \
	X(broken_passed_exit, 300, atexit(exit_2)) \
	X(broken_passed_signal, 300, atexit(die)) \
	X(broken_skipped_exit, 300, atexit(exit_2); atf_tc_skip("r")) \
	X(broken_failed_exit_0, 300, atexit(exit_0); atf_tc_fail("r")) \
	X(broken_failed_exit_2, 300, atexit(exit_2); atf_tc_fail("r")) \
	X(broken_expected_failure_exit, 300, atexit(exit_2); atf_tc_expect_fail("r"); atf_tc_fail("s")) \
	X(broken_signal_for_exit, 300, atf_tc_expect_exit(-1, "r"); die()) \
	X(broken_exit_for_signal, 300, atf_tc_expect_signal(-1, "r"); exit(0)) \
	X(broken_exit_for_timeout, 300, atf_tc_expect_timeout("r"); exit(0)) \
	X(broken_signal_for_timeout, 300, atf_tc_expect_timeout("r"); die())

#define CASES_WITH_CLEANUP(X) \
	X(passed_same_directory, symlink("x", "made"), exit(unlink("made") != 0)) \
	X(broken_cleanup_exit, (void)0, exit(1)) \
	X(broken_cleanup_after_skip, atf_tc_skip("r"), die()) \
	X(failed_despite_cleanup, atf_tc_fail("r"), exit(1))

#define DEFINE(name, timeout, body) \
	ATF_TC(name); \
	ATF_TC_HEAD(name, tc) { atf_tc_set_md_var(tc, "timeout", #timeout); } \
	ATF_TC_BODY(name, tc) { body; }
CASES(DEFINE)

#define DEFINE_WITH_CLEANUP(name, body, cleanup) \
	ATF_TC_WITH_CLEANUP(name); \
	ATF_TC_HEAD(name, tc) {} \
	ATF_TC_BODY(name, tc) { body; } \
	ATF_TC_CLEANUP(name, tc) { cleanup; }
CASES_WITH_CLEANUP(DEFINE_WITH_CLEANUP)

#define ADD(name, ...) ATF_TP_ADD_TC(tp, name);
ATF_TP_ADD_TCS(tp)
{
	CASES(ADD)
	CASES_WITH_CLEANUP(ADD)
	return atf_no_error();
}
