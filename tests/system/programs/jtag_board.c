/*
 * jtag_board RAM_FILE ADDRESS: a simulated debug port on loopback. Prints "jtag:127.0.0.1:PORT",
 * and then "halted" or "running" at each change. On SIGUSR1 the core hits a breakpoint.
 */
#include <netinet/tcp.h>
#include <unistd.h>

#include "debug_port.h"
#include "loopback.h"

static struct debug_port port;

static void print_state(struct debug_port *changed)
{
	puts(changed->halted ? "halted" : "running");
}

static void hit_breakpoint(int number)
{
	(void)number;
	port.hits_breakpoint = 1;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = hit_breakpoint, .sa_flags = SA_RESTART };
	char source[SOURCE_BYTES];
	int listener = loopback_open("jtag", source, true);
	int on = 1;
	int fd;

	if (argc != 3 || !debug_port_map(&port, argv[1], (uint32_t)strtoul(argv[2], NULL, 0))) {
		perror("jtag_board RAM_FILE ADDRESS");
		return 2;
	}

	sigaction(SIGUSR1, &action, NULL);
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts(source);
	port.on_change = print_state;
	print_state(&port);

	fd = accept(listener, NULL, NULL);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	debug_port_serve(&port, fd);
	close(fd);
	return 0;
}
