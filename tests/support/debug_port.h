/*
 * A Cortex-M3's JTAG debug port, for OpenOCD's remote_bitbang adapter. It has RAM and the core's
 * debug registers, and executes nothing. openocd.sh starts a real OpenOCD on it.
 */
#ifndef DEBUG_PORT_H
#define DEBUG_PORT_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct debug_port {
	uint8_t *ram;
	uint32_t ram_address;
	size_t ram_bytes;
	void (*on_change)(struct debug_port *port); /* optional: `halted` has changed */

	bool halted;
	volatile sig_atomic_t hits_breakpoint; /* set it, and the core halts by itself */

	/* The core's debug registers. */
	uint32_t dhcsr, dcrdr, demcr, dfsr;

	/* The debug port and its access port. */
	uint32_t ctrl_stat, select, csw, tar, last_read;

	/* The test access port. */
	unsigned int tap_state, instruction, shift_bits;
	uint64_t shifted;
	bool clock;
};

/* Backs the RAM with a file, which others may write meanwhile. Returns false with errno set. */
bool debug_port_map(struct debug_port *port, const char *path, uint32_t address);

/* Serves one adapter on a connected socket, until that leaves. */
void debug_port_serve(struct debug_port *port, int fd);

#endif
