/*
 * floor JOBS PROGRAM...
 *
 * The least that a runner could do for the cases c0 to c99 of each program: a
 * new directory, two output files, a spawn, a wait and the removal. It lists
 * nothing, sets no deadline, reads no result and keeps no record.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CASES_EACH 100

static void
work(char **programs, int count, int first, int step)
{
	static const char *const leavings[] = { "work", "stdout", "stderr", "result" };
	posix_spawn_file_actions_t setup;
	char home[] = "floor-XXXXXX", name[8];

	if (mkdtemp(home) == NULL || chdir(home) == -1)
		err(1, "%s", home);
	posix_spawn_file_actions_init(&setup);
	for (int fd = 1; fd <= 2; fd++)
		posix_spawn_file_actions_addopen(&setup, fd, leavings[fd], O_CREAT | O_WRONLY | O_APPEND, 0600);
	posix_spawn_file_actions_addchdir_np(&setup, "work");

	for (int n = first; n < count * CASES_EACH; n += step) {
		char *argv[] = { programs[n / CASES_EACH], "-r../result", name, NULL };
		int status;

		sprintf(name, "c%d", n % CASES_EACH);
		if (mkdir("work", 0755) == -1 || posix_spawn(NULL, argv[0], &setup, NULL, argv, environ) != 0 ||
		    wait(&status) == -1 || status != 0)
			errx(1, "%s:%s did not pass", argv[0], name);
		if (rmdir(leavings[0]) | unlink(leavings[1]) | unlink(leavings[2]) | unlink(leavings[3]))
			err(1, "removing");
	}
	exit(chdir("..") | rmdir(home));
}

int
main(int argc, char **argv)
{
	int jobs = argc > 2 ? atoi(argv[1]) : 0, status, worst = 0;

	if (jobs < 1 || getenv("TMPDIR") == NULL || chdir(getenv("TMPDIR")) == -1)
		errx(2, "usage: TMPDIR=DIR floor JOBS PROGRAM...");
	putenv("__RUNNING_INSIDE_ATF_RUN=internal-yes-value");
	for (int job = 0; job < jobs; job++)
		if (fork() == 0)
			work(argv + 2, argc - 2, job, jobs);
	while (wait(&status) != -1)
		worst |= status;
	return worst != 0;
}
