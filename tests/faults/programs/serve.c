/* serve tcp|gdb <FILE: prints a source's name, and serves the file there to each who comes. */
#include <string.h>
#include <unistd.h>

#include "gdb_server.h"

#define MOST_BYTES 65536
#define ADDRESS 0x20000000

static uint8_t bytes[MOST_BYTES];

static void serve_gdb(int listener, size_t size)
{
	static struct gdb_server server;

	server = (struct gdb_server){ .memory = bytes,
				      .address = ADDRESS,
				      .size = size,
				      .packet_size = 4096,
				      .signal = 5,
				      .listener = dup(listener) };
	gdb_server_start(&server);
	gdb_server_end(&server);
}

static void serve_tcp(int listener, size_t size)
{
	int fd = accept(listener, NULL, NULL);

	send(fd, bytes, size, MSG_NOSIGNAL);
	close(fd);
}

int main(int argc, char **argv)
{
	const char *scheme = argv[argc - 1];
	size_t size = fread(bytes, 1, sizeof(bytes), stdin);
	char source[SOURCE_BYTES];
	int listener = loopback_open(scheme, source, true);

	puts(source);
	fflush(stdout);
	for (;;)
		(strcmp(scheme, "gdb") ? serve_tcp : serve_gdb)(listener, size);
}
