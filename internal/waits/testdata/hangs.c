/* Hangs in the way that its argument names, for two minutes at most. It is in C because
 * Go's runtime always has a thread with a timeout, and so is never proved deadlocked. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/epoll.h>
#endif

#define LIFE 120

static const char *name;
static char buffer[1 << 20];
static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static int meeting[2][2];

static int has(const char *word) { return strstr(name, word) != NULL; }
static void ignore(int signal) { (void)signal; }
static _Noreturn void *doze(void *unused) { (void)unused; sleep(LIFE); exit(0); }

static int must(long result) {
	if (result < 0) {
		perror(name);
		exit(1);
	}
	return (int)result;
}

/* spawn returns 1 in a new child. */
static int spawn(void) {
	int pid = must(fork());
	alarm(LIFE);
	return pid == 0;
}

/* meet returns once sides 0 and 1 have both called it. */
static void meet(int side) {
	char byte = 0;
	must(write(meeting[side][1], &byte, 1));
	must(read(meeting[!side][0], &byte, 1));
}

static void lock(const char *path, int start) {
	int fd = must(open(path, O_RDWR | O_CREAT, 0600)), command = F_SETLKW;
	struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = 10};
#ifdef F_OFD_SETLKW
	if (has("ofd"))
		command = F_OFD_SETLKW;
#endif
	must(has("flock") ? flock(fd, LOCK_EX) : fcntl(fd, command, &range));
}

static void locks(void) {
	int side = spawn();
	lock(side ? "a" : "b", 0);
	meet(side);
	if (has("alarm") && side)
		signal(SIGALRM, ignore);
	if (has("thread") && side)
		pthread_create(&(pthread_t){0}, NULL, doze, NULL);
	lock(side ? "b" : "a", 0);
}

/* The kernel refuses a cycle of POSIX locks alone. Here the holder of the lock waits for a
 * child that wants it, or that wants other bytes of the file, which a sleeper has. */
static void posix(void) {
	lock("a", 0);
	if (spawn()) {
		lock("a", 10);
		meet(1);
		doze(NULL);
	}
	meet(0);
	int pid = must(fork());
	alarm(LIFE);
	if (pid == 0)
		lock("a", has("elsewhere") ? 10 : 0);
	waitpid(pid, NULL, 0);
}

static void fifos(void) {
	must(mkfifo("a", 0600));
	must(mkfifo("b", 0600));
	if (has("sleeper") && spawn())
		doze(NULL);
	if (spawn())
		exit(open("a", O_WRONLY) < 0);
	if (!has("single") && spawn())
		exit(open("b", O_RDONLY) < 0);
	wait(NULL);
}

/* await waits for input, and then exits: a child must not go on with its parent's work. */
static _Noreturn void await(int fd) {
	fd_set set;
	FD_ZERO(&set);
	FD_SET(fd, &set);
	if (has("select"))
		select(fd + 1, &set, NULL, NULL, has("timed") ? &(struct timeval){100, 500000} : NULL);
#ifdef __linux__
	else if (has("epoll")) {
		struct epoll_event event = {.events = EPOLLIN};
		int epoll = must(epoll_create1(0));
		must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
		epoll_wait(epoll, &event, 1, -1);
	}
#endif
	else if (has("poll"))
		poll(&(struct pollfd){fd, POLLIN, 0}, 1, has("timed") ? 100500 : -1);
	else
		must(read(fd, buffer, 1));
	exit(0);
}

static void pipes(void) {
	int ends[2], full = has("full");
	must(pipe(ends));
	if (spawn()) {
		close(ends[!full]);
		if (full)
			must(write(ends[1], buffer, sizeof buffer));
		await(ends[0]);
	}
	close(ends[full]);
	if (has("sleeper") && spawn())
		doze(NULL);
	wait(NULL);
}

static void server(void) {
	struct sockaddr_in tcp = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	struct sockaddr_un local = {.sun_family = AF_UNIX, .sun_path = "sock"};
	struct sockaddr *address = has("unix") ? (struct sockaddr *)&local : (struct sockaddr *)&tcp;
	socklen_t size = has("unix") ? sizeof local : sizeof tcp;
	int listener = must(socket(address->sa_family, SOCK_STREAM, 0));
	must(bind(listener, address, size));
	must(listen(listener, 1));
	must(getsockname(listener, address, &size));
	if (spawn()) {
		close(listener);
		int client = must(socket(address->sa_family, SOCK_STREAM, 0));
		must(connect(client, address, size));
		must(write(client, "hello", 5));
		await(client);
	}
	while (!has("deaf"))
		must(accept(listener, NULL, NULL));
	doze(NULL);
}

static void *take(void *second) {
	int side = second != NULL;
	pthread_mutex_lock(&mutexes[side]);
	meet(side);
	pthread_mutex_lock(&mutexes[!side]);
	return NULL;
}

static void threads(void) {
	pthread_t first, second;
	pthread_create(&first, NULL, take, NULL);
	pthread_create(&second, NULL, take, &first);
	pthread_join(first, NULL);
}

/* Each of a thousand children reads a pipe that only their waiting parent can write. */
static void crowd(void) {
	int ends[2];
	must(pipe(ends));
	for (int i = 1; i < 1000; i++)
		if (spawn()) {
			close(ends[1]);
			await(ends[0]);
		}
	wait(NULL);
}

static void stopped(void) {
	int pid = must(fork());
	if (pid == 0) {
		raise(SIGSTOP);
		return;
	}
	sleep(LIFE - 10);
	kill(pid, SIGKILL); /* no alarm ends a stopped process */
}

int main(int argc, char **argv) {
	name = argv[argc - 1];
	alarm(LIFE);
	for (int fd = 3; fd < 1024; fd++)
		close(fd); /* what is inherited would be among the guesses */
	if (has("locks") || has("posix") || has("mutex")) {
		must(pipe(meeting[0]));
		must(pipe(meeting[1]));
	}
	if (has("locks"))
		locks();
	else if (has("posix"))
		posix();
	else if (has("fifos"))
		fifos();
	else if (has("pipe"))
		pipes();
	else if (has("server"))
		server();
	else if (has("mutex"))
		threads();
	else if (has("crowd"))
		crowd();
	else if (has("stdin"))
		await(0);
	else if (has("busy"))
		for (;;)
			continue;
	else if (has("stopped"))
		stopped();
	return 1;
}
