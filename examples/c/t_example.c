/*
 * A test program in C, using ATF's own library (libatf-dev on Debian; part of
 * the system on NetBSD and FreeBSD). From this directory:
 *
 *	cc -o t_example t_example.c -latf-c && atfrun test
 */
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <atf-c.h>

/* A failed CHECK lets the case go on; a failed REQUIRE ends it. */
ATF_TC_WITHOUT_HEAD(formats);
ATF_TC_BODY(formats, tc)
{
	char text[8];

	ATF_CHECK_EQ(5, snprintf(text, sizeof(text), "%05d", 42));
	ATF_REQUIRE_STREQ("00042", text);
}

/* The head holds metadata. Run by root, this case is skipped unless an
 * unprivileged user is configured. */
ATF_TC(denied);
ATF_TC_HEAD(denied, tc)
{
	atf_tc_set_md_var(tc, "descr", "A file of mode 0 cannot be read");
	atf_tc_set_md_var(tc, "require.user", "unprivileged");
}
ATF_TC_BODY(denied, tc)
{
	/* Each case starts in an empty directory of its own. */
	ATF_REQUIRE(open("secret", O_CREAT | O_WRONLY, 0) != -1);
	ATF_REQUIRE_ERRNO(EACCES, open("secret", O_RDONLY) == -1);
}

/* Each case is a process, so it can test code that dies. */
ATF_TC_WITHOUT_HEAD(broken_pipe);
ATF_TC_BODY(broken_pipe, tc)
{
	int ends[2];

	ATF_REQUIRE(pipe(ends) == 0);
	close(ends[0]);
	atf_tc_expect_signal(SIGPIPE, "nobody reads the pipe");
	ATF_REQUIRE(write(ends[1], "x", 1) == -1);
}

/* At the deadline the body is killed, and so is the child that left its session. */
ATF_TC(waits_too_long);
ATF_TC_HEAD(waits_too_long, tc)
{
	atf_tc_set_md_var(tc, "timeout", "2");
}
ATF_TC_BODY(waits_too_long, tc)
{
	pid_t child = fork();

	ATF_REQUIRE(child != -1);
	if (child == 0) {
		setsid();
		sleep(30);
		_exit(EXIT_SUCCESS);
	}
	atf_tc_expect_timeout("the child outlasts the deadline");
	waitpid(child, NULL, 0);
}

ATF_TP_ADD_TCS(tp)
{
	ATF_TP_ADD_TC(tp, formats);
	ATF_TP_ADD_TC(tp, denied);
	ATF_TP_ADD_TC(tp, broken_pipe);
	ATF_TP_ADD_TC(tp, waits_too_long);
	return atf_no_error();
}
