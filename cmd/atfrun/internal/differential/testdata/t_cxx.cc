#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include <atf-c++.hpp>

#define CASE(name) ATF_TEST_CASE_WITHOUT_HEAD(name); ATF_TEST_CASE_BODY(name)

CASE(passed) { ATF_REQUIRE_THROW(std::runtime_error, throw std::runtime_error("boom")); }
CASE(failed) { ATF_REQUIRE_EQ(1, 2); }
CASE(skipped_variable) { skip(get_config_var("word")); }
CASE(expected_failure) { expect_fail("r"); fail("s"); }
CASE(expected_failure_signal) { expect_signal(SIGTERM, "r"); std::raise(SIGTERM); }
CASE(broken_exit) { std::exit(0); }

// The listing is given the variables too.
ATF_TEST_CASE(skipped_by_its_head);
ATF_TEST_CASE_HEAD(skipped_by_its_head) { set_md_var("require.progs", "no-" + get_config_var("word")); }
ATF_TEST_CASE_BODY(skipped_by_its_head) {}

ATF_TEST_CASE_WITH_CLEANUP(broken_cleanup);
ATF_TEST_CASE_HEAD(broken_cleanup) {}
ATF_TEST_CASE_BODY(broken_cleanup) {}
ATF_TEST_CASE_CLEANUP(broken_cleanup) { std::exit(1); }

ATF_INIT_TEST_CASES(tcs)
{
	ATF_ADD_TEST_CASE(tcs, passed);
	ATF_ADD_TEST_CASE(tcs, failed);
	ATF_ADD_TEST_CASE(tcs, skipped_variable);
	ATF_ADD_TEST_CASE(tcs, expected_failure);
	ATF_ADD_TEST_CASE(tcs, expected_failure_signal);
	ATF_ADD_TEST_CASE(tcs, broken_exit);
	ATF_ADD_TEST_CASE(tcs, skipped_by_its_head);
	ATF_ADD_TEST_CASE(tcs, broken_cleanup);
}
