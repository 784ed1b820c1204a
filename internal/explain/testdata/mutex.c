/* Hangs for two minutes. With an argument, it keeps adding to that file. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *withdraw(void *unused) {
	pthread_mutex_lock(&lock); /* line 9 */
	return unused;
}

int main(int argc, char **argv) {
	pthread_t thread;
	alarm(120);
	pthread_mutex_lock(&lock);
	pthread_create(&thread, NULL, withdraw, NULL);
	if (argc > 1) {
		int fd = open(argv[1], O_WRONLY | O_CREAT, 0666);
		while (write(fd, ".", 1) == 1)
			usleep(100);
	}
	return pthread_join(thread, NULL);
}
