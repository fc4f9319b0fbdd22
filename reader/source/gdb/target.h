/* A target behind a GDB server: halted while it is asked, and left as it was found. */
#ifndef READER_SOURCE_GDB_TARGET_H
#define READER_SOURCE_GDB_TARGET_H

#include <signal.h>
#include <string.h>

#include "reader/base/meta.h"
#include "reader/source/gdb/packet.h"

#define GDB_MAX_ASIDES 10000u /* packets of output in front of one reply */

enum target_state {
	TARGET_HALTED,	/* not by us, so it stays that way */
	TARGET_HELD,	/* halted by us */
	TARGET_RESUMED, /* by us; the server takes nothing now but the interrupt */
	TARGET_FREE,	/* the server reads while it runs */
};

struct gdb_target {
	struct meta *meta;
	struct gdb_link link;
	enum target_state state;
	uint64_t resumed_ns;
	sigset_t mask; /* the thread's own, while the target is held */

	size_t packet_bytes;
	bool reads_binary;
};

/* `target` is zeroed. Call gdb_disconnect() even if this fails. */
int gdb_connect(struct gdb_target *target, struct meta *meta, const char *address,
		struct tb_error *error);
void gdb_disconnect(struct gdb_target *target);

/* Halts the target if the server needs that, and leaves the reply in the link. */
int gdb_ask(struct gdb_target *target, const char *request, struct tb_error *error);

/* Halts it even if the server does not need that. */
int gdb_halt(struct gdb_target *target, struct tb_error *error);

/* Lets it run on, if we halted it. A failure shows at the next request. */
void gdb_resume(struct gdb_target *target);

/* For connecting. */

void gdb_set_state(struct gdb_target *target, enum target_state state);

/* Waits for a packet that is not output. As gdb_poll(), but -1 is the link's timeout, and fails. */
int gdb_next_packet(struct gdb_link *link, int wait_ms, struct tb_error *error);

/*
 * A stop reply came in place of the answer. Either the answer follows, or someone had resumed the
 * target, and the server took the request for an interrupt.
 */
int gdb_ask_after_stop(struct gdb_target *target, const char *request, struct tb_error *error);

/* The signal of a stop reply, or -1 for any other packet. */
static inline int gdb_stop_signal(const struct gdb_link *link)
{
	return link->reply[0] == 'S' || link->reply[0] == 'T' ? hex_byte(link->reply + 1) : -1;
}

/* Whether the packet is output from the target, which a server may send at any time. */
static inline bool gdb_is_output(const struct gdb_link *link)
{
	return link->reply[0] == 'O' && strcmp(link->reply, "OK");
}

#endif
