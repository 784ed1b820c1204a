/* What a case may assume, however the runner was started. */
#include <sys/resource.h>
#include <sys/stat.h>

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <atf-c.h>

#define CASE(name) ATF_TC_WITHOUT_HEAD(name); ATF_TC_BODY(name, tc)

static bool
same_file(const char *a, const char *b)
{
	struct stat x, y;

	return a != NULL && stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

CASE(passed_environment)
{
	ATF_CHECK(same_file(getenv("HOME"), "."));
	ATF_CHECK(same_file(getenv("TMPDIR"), "."));
	ATF_CHECK_STREQ("UTC", getenv("TZ"));
	ATF_CHECK_STREQ("kept", getenv("LANGUAGE"));
	ATF_CHECK_STREQ("internal-yes-value", getenv("__RUNNING_INSIDE_ATF_RUN"));
	ATF_CHECK(getenv("LANG") == NULL && getenv("LC_ALL") == NULL && getenv("LC_TIME") == NULL);
}

CASE(passed_directory)
{
	DIR *dir = opendir(".");
	int entries = 0;

	while (readdir(dir) != NULL)
		entries++;
	ATF_CHECK_EQ(2, entries);
}

CASE(passed_umask)
{
	ATF_CHECK_EQ(022, umask(0));
}

CASE(passed_signals)
{
	struct sigaction action;
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (int number = 1; number < 32; number++) {
		if (sigaction(number, NULL, &action) == 0)
			ATF_CHECK_MSG(action.sa_handler == SIG_DFL, "signal %d is ignored", number);
		ATF_CHECK_MSG(!sigismember(&blocked, number), "signal %d is blocked", number);
	}
}

CASE(passed_session)
{
	ATF_CHECK_EQ(getpid(), getpgrp());
	ATF_CHECK_EQ(getpid(), getsid(0));
	ATF_CHECK_EQ(-1, open("/dev/tty", O_RDONLY));
}

CASE(passed_core_limit)
{
	struct rlimit limit;

	ATF_REQUIRE(getrlimit(RLIMIT_CORE, &limit) == 0);
	ATF_CHECK_EQ(limit.rlim_max, limit.rlim_cur);
}

CASE(passed_output)
{
	struct stat info;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		ATF_CHECK(fstat(fd, &info) == 0 && S_ISREG(info.st_mode));
		ATF_CHECK((fcntl(fd, F_GETFL) & (O_APPEND | O_NONBLOCK)) == O_APPEND);
	}
}

CASE(input)
{
	struct stat info;

	ATF_REQUIRE(fstat(STDIN_FILENO, &info) == 0);
	atf_tc_skip(S_ISCHR(info.st_mode) ? "null" : "inherited");
}

ATF_TP_ADD_TCS(tp)
{
	ATF_TP_ADD_TC(tp, passed_environment);
	ATF_TP_ADD_TC(tp, passed_directory);
	ATF_TP_ADD_TC(tp, passed_umask);
	ATF_TP_ADD_TC(tp, passed_signals);
	ATF_TP_ADD_TC(tp, passed_session);
	ATF_TP_ADD_TC(tp, passed_core_limit);
	ATF_TP_ADD_TC(tp, passed_output);
	ATF_TP_ADD_TC(tp, input);
	return atf_no_error();
}
