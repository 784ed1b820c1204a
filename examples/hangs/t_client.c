/* The server answers a request once it has the whole line, and the client forgets the newline. */
#include <sys/socket.h>
#include <arpa/inet.h>
#include <netinet/in.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

static void serve(int listener)
{
	char line[100];
	int fd = accept(listener, NULL, NULL);
	FILE *requests = fdopen(fd, "r");

	while (requests != NULL && fgets(line, sizeof line, requests) != NULL)
		dprintf(fd, "PONG\n");
}

static int ping(const struct sockaddr_in *server)
{
	char reply[100];
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, (const struct sockaddr *)server, sizeof *server) != 0)
		err(1, "connect");
	dprintf(fd, "PING");
	return read(fd, reply, sizeof reply) > 0;
}

int main(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 1) != 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &size) != 0)
		err(1, "listen");
	if (fork() == 0) {
		serve(listener);
		return 0;
	}
	close(listener);
	alarm(60); /* for whoever runs this by hand */
	return !ping(&address);
}
