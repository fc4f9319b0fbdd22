/* A TCP connection, made within a time limit. */
#include "reader/os/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reader/base/number.h"

#define CONNECT_MS 10000
#define HOST_BYTES 256
#define LAST_PORT 65535

static bool split(const char *address, char host[HOST_BYTES], const char **port)
{
	const char *colon = strrchr(address, ':');
	size_t length = colon ? (size_t)(colon - address) : 0;
	const char *digits;
	uint64_t number;

	if (length > 2 && address[0] == '[' && colon[-1] == ']') {
		address++;
		length -= 2;
	}
	if (!length || length >= HOST_BYTES)
		return false;

	memcpy(host, address, length);
	host[length] = '\0';
	*port = colon + 1;
	digits = *port;
	return scan_decimal(&digits, &number) && !*digits && number && number <= LAST_PORT;
}

/* Returns 0 or an errno. */
static int finish_connecting(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLOUT };
	int ready = poll(&wanted, 1, CONNECT_MS);
	int cause = 0;
	socklen_t size = sizeof(cause);

	if (ready <= 0)
		return ready ? errno : ETIMEDOUT;
	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size) ? errno : cause;
}

/* Returns the descriptor, or -1 with errno set. */
static int connect_to(const struct addrinfo *server)
{
	int fd = socket(server->ai_family, server->ai_socktype, server->ai_protocol);
	int cause = 0;
	int on = 1;

	if (fd < 0)
		return -1;
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));

	if (connect(fd, server->ai_addr, server->ai_addrlen))
		cause = errno == EINPROGRESS ? finish_connecting(fd) : errno;
	if (!cause)
		return fd;
	close(fd);
	errno = cause;
	return -1;
}

int tcp_connect(const char *name, const char *address, const char *advice, struct tb_error *error)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *servers;
	char host[HOST_BYTES];
	const char *port;
	int cause;
	int fd = -1;

	if (!split(address, host, &port))
		return error_set(error, TB_E_USAGE,
				 "%s: give a host and a port from 1 to %d, as in localhost:1234",
				 name, LAST_PORT);

	cause = getaddrinfo(host, port, &hints, &servers);
	if (cause)
		return error_set(error, TB_E_SYSTEM, "%s: cannot find that host: %s", name,
				 gai_strerror(cause));

	for (const struct addrinfo *server = servers; server && fd < 0; server = server->ai_next) {
		fd = connect_to(server);
		if (cause != ECONNREFUSED)
			cause = errno;
	}
	freeaddrinfo(servers);

	if (fd < 0)
		return error_set(error, TB_E_SYSTEM, "%s: cannot connect: %s; %s", name,
				 strerror(cause), advice);
	return fd;
}

ptrdiff_t tcp_send(int fd, const void *bytes, size_t size)
{
	return send(fd, bytes, size, MSG_NOSIGNAL);
}

ptrdiff_t tcp_receive(int fd, void *bytes, size_t size)
{
	return recv(fd, bytes, size, 0);
}

bool tcp_stop_sending(int fd)
{
	return !shutdown(fd, SHUT_WR);
}

int tcp_listen_locally(uint16_t *port, struct tb_error *error)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(*port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(address);
	int status;

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, (struct sockaddr *)&address, size) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, (struct sockaddr *)&address, &size)) {
		*port = ntohs(address.sin_port);
		return fd;
	}

	status = error_errno(error, "cannot listen on port %u of 127.0.0.1", *port);
	if (fd >= 0)
		close(fd);
	return status;
}
