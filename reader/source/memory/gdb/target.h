/* A target behind a GDB server: halted while it is asked, and released afterwards. */
#ifndef READER_SOURCE_MEMORY_GDB_TARGET_H
#define READER_SOURCE_MEMORY_GDB_TARGET_H

#include <string.h>

#include "reader/event/meta.h"
#include "reader/os/connection.h"
#include "reader/os/signals.h"
#include "reader/source/memory/gdb/packet.h"

enum target_state {
	TARGET_HALTED,	/* not by us, so it stays that way */
	TARGET_HELD,	/* halted by us */
	TARGET_RESUMED, /* by us; the server takes nothing now but the interrupt */
	TARGET_FREE,	/* the server reads while it runs */
};

/* Monitor commands that halt and resume the target, and leave the server ready for requests. */
struct run_control {
	const char *status;
	const char *halted; /* what `status` then prints */
	const char *halt;
	const char *resume;
};

/* How to end the session. */
enum leave_by {
	LEAVE_BY_CLOSE,
	LEAVE_BY_DETACH,	  /* the server takes "D" in any state, and changes nothing */
	LEAVE_BY_HALT_AND_DETACH, /* it takes "D" only from a halted target, and resumes that */
};

struct gdb_target {
	struct meta *meta;
	struct gdb_link link;
	struct serial_settings port_settings; /* to put back, if the link is serial */

	/* What the server is like. */
	const char *server_name;
	const char *side_effect; /* of any connection to it, or NULL */
	size_t packet_bytes;
	bool reads_binary;
	bool hides_errors;		   /* it gives zeros for a whole read if any of it fails */
	bool halts_to_read;		   /* even in TARGET_FREE */
	bool resumes_on_leaving;	   /* whatever we do */
	const struct run_control *control; /* NULL: by "c" and the interrupt */
	enum leave_by leave_by;

	/* QEMU's choice of physical addresses outlasts the connection, so it is put back too. */
	bool has_physical;
	bool wants_physical;
	bool was_physical;
	bool is_physical;

	enum target_state state;
	uint64_t resumed_ns;
	bool defers_signals;
	struct signal_mask mask; /* the thread's own, while signals are deferred */
	char printed[512];	 /* the start of the last monitor command's output */
};

/* Halts the target if the server needs that, and leaves the reply in the link. */
int gdb_ask(struct gdb_target *target, const char *request, struct tb_error *error);

/* Likewise for a command of the server's monitor, whose output goes to `printed`. */
int gdb_monitor(struct gdb_target *target, const char *command, struct tb_error *error);

/* Halts it even if the server does not need that. */
int gdb_halt(struct gdb_target *target, struct tb_error *error);

/* Lets it run on, if we halted it. A failure gives a warning, and fails the next request. */
void gdb_release(struct gdb_target *target);

/* After a failure: releases the target, adds to the message if that fails too, returns `status`. */
int gdb_fail(struct gdb_target *target, int status, struct tb_error *error);

/* For connecting and leaving. */

void gdb_set_state(struct gdb_target *target, enum target_state state);

/* Sets TARGET_HALTED, and warns of `reason` and of the state that the target will be left in. */
void gdb_leave_halted(struct gdb_target *target, const char *reason);

/* As gdb_ask() and gdb_monitor(), but with no regard to the target's state or to a late reply. */
int gdb_exchange(struct gdb_target *target, const char *request, struct tb_error *error);
int gdb_command(struct gdb_target *target, const char *command, struct tb_error *error);

/* As gdb_poll(), but passes over output. */
int gdb_next_packet(struct gdb_target *target, int wait_ms, struct tb_error *error);

/*
 * A stop reply came in place of the answer. Either the answer follows, or someone had resumed the
 * target, and the server took the request for an interrupt.
 */
int gdb_ask_after_stop(struct gdb_target *target, const char *request, struct tb_error *error);

/* Fails if the timeout has ever passed. */
int gdb_check_timeout(const struct gdb_target *target, struct tb_error *error);

/* The signal of a stop reply, or -1 for any other packet. */
static inline int gdb_stop_signal(const struct gdb_link *link)
{
	return link->reply[0] == 'S' || link->reply[0] == 'T' ? hex_byte(link->reply + 1) : -1;
}

/* Whether the reply says that the server has no target, or no longer. */
static inline bool gdb_has_no_target(const struct gdb_link *link)
{
	return (link->reply[0] == 'W' || link->reply[0] == 'X') && hex_byte(link->reply + 1) >= 0;
}

#endif
