/* A listening socket of the test's own. */
#ifndef LOOPBACK_H
#define LOOPBACK_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#define SOURCE_BYTES 64

/* Writes "SCHEME:127.0.0.1:PORT". Unless it `listens`, the port is held but refuses. */
static inline int loopback_open(const char *scheme, char source[SOURCE_BYTES], bool listens)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) ||
	    getsockname(fd, (struct sockaddr *)&address, &size) || (listens && listen(fd, 1)))
		abort();
	snprintf(source, SOURCE_BYTES, "%s:127.0.0.1:%u", scheme, ntohs(address.sin_port));
	return fd;
}

#endif
