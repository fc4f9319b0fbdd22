/*
 * Requests, halting and resuming.
 *
 * While there is a change to undo, the signals that would end or stop this process are blocked, and
 * a reply that misses the timeout is still awaited, since a server takes one request at a time.
 */
#include "reader/source/memory/gdb/target.h"

#include <string.h>

#include "reader/base/text.h"
#include "reader/os/monotonic.h"

#define LEAST_RUN_NS (20 * NS_PER_MS) /* between two halts, so that the target gets on */
#define SWALLOWED_MS 500
#define GRACE_MS 10000
#define MAX_OUTPUT_PACKETS 10000u /* in front of one reply */
#define INTERRUPT '\003'
#define LEFT_HALTED "the target may be left halted; resume it with a debugger"

static void guard_changes(struct gdb_target *target)
{
	bool changed = target->state == TARGET_HELD || target->is_physical != target->was_physical;

	if (changed && !target->defers_signals)
		signals_block_ending(&target->mask);
	else if (!changed && target->defers_signals)
		signals_restore(&target->mask);
	target->defers_signals = changed;
	target->link.grace_ms = changed ? GRACE_MS : 0;
}

void gdb_set_state(struct gdb_target *target, enum target_state state)
{
	target->state = state;
	guard_changes(target);
}

void gdb_leave_halted(struct gdb_target *target, const char *reason)
{
	gdb_set_state(target, TARGET_HALTED);
	if (target->resumes_on_leaving)
		meta_warn(target->meta, "%s, but %s resumes it when tbuf disconnects", reason,
			  target->server_name);
	else
		meta_warn(target->meta, "%s, and is left halted", reason);
}

static void add_hex_text(struct text *text, const char *hex)
{
	for (; text && hex_byte(hex) >= 0; hex += 2)
		text_char(text, (char)hex_byte(hex));
}

/* A server may send output at any time. It goes to `output`, unless that is NULL. */
static int next_reply(struct gdb_link *link, int wait_ms, struct text *output,
		      struct tb_error *error)
{
	for (unsigned int count = 0; count < MAX_OUTPUT_PACKETS; count++) {
		int got = gdb_poll(link, wait_ms, error);

		if (got <= 0 || link->reply[0] != 'O' || !strcmp(link->reply, "OK"))
			return got;
		add_hex_text(output, link->reply + 1);
	}
	link->broken = true;
	return error_set(error, TB_E_SYSTEM, "%s: the server prints and never answers", link->path);
}

int gdb_next_packet(struct gdb_target *target, int wait_ms, struct tb_error *error)
{
	struct gdb_link *link = &target->link;
	int got = next_reply(link, wait_ms, NULL, error);

	if (got <= 0 || !gdb_has_no_target(link))
		return got;
	link->broken = true;
	gdb_set_state(target, TARGET_HALTED);
	return error_set(error, TB_E_SYSTEM, "%s: the target has exited", link->path);
}

int gdb_exchange(struct gdb_target *target, const char *request, struct tb_error *error)
{
	int status = gdb_send(&target->link, request, error);

	if (!status)
		status = next_reply(&target->link, GDB_MUST_COME, NULL, error);
	return status < 0 ? status : TB_OK;
}

int gdb_command(struct gdb_target *target, const char *command, struct tb_error *error)
{
	struct text output = text_in(target->printed, sizeof(target->printed));
	struct gdb_link *link = &target->link;
	char buffer[GDB_REQUEST_BYTES];
	struct text request = text_in(buffer, sizeof(buffer));
	int status;

	text_add(&request, "qRcmd,");
	while (*command)
		text_printf(&request, "%02x", (uint8_t)*command++);
	status = gdb_send(link, text_string(&request), error);
	if (!status)
		status = next_reply(link, GDB_MUST_COME, &output, error);

	/* The reply itself may be the output. An error, such as "E01", has an odd length. */
	if (status > 0 && link->reply_size % 2 == 0)
		add_hex_text(&output, link->reply);
	text_string(&output);
	return status < 0 ? status : TB_OK;
}

int gdb_check_timeout(const struct gdb_target *target, struct tb_error *error)
{
	const struct gdb_link *link = &target->link;

	if (!link->late)
		return TB_OK;
	return error_set(error, TB_E_SYSTEM,
			 "%s: the server took over %d s to answer; --timeout waits longer",
			 link->path, link->timeout_ms / 1000);
}

/* A target that someone else has halted is theirs to resume, so the state then stays as it is. */
static int halt_by_monitor(struct gdb_target *target, struct tb_error *error)
{
	int status = gdb_command(target, target->control->status, error);

	if (status || strstr(target->printed, target->control->halted))
		return status;
	gdb_set_state(target, TARGET_HELD);
	return gdb_command(target, target->control->halt, error);
}

static int halt_by_interrupt(struct gdb_target *target, struct tb_error *error)
{
	int got = gdb_next_packet(target, 0, error);

	if (got > 0) {
		gdb_leave_halted(target, "the target has stopped by itself");
	} else if (!got) {
		gdb_set_state(target, TARGET_HELD);
		got = gdb_send_byte(&target->link, INTERRUPT, error);
		if (!got)
			got = gdb_next_packet(target, GDB_MUST_COME, error);
	}
	return got < 0 ? got : TB_OK;
}

int gdb_halt(struct gdb_target *target, struct tb_error *error)
{
	uint64_t ran_ns = monotonic_ns() - target->resumed_ns;

	if (target->state == TARGET_HALTED || target->state == TARGET_HELD)
		return TB_OK;
	if (ran_ns < LEAST_RUN_NS)
		sleep_ns(LEAST_RUN_NS - ran_ns);
	return target->control ? halt_by_monitor(target, error) : halt_by_interrupt(target, error);
}

static int set_physical(struct gdb_target *target, bool physical, struct tb_error *error)
{
	int status;

	if (physical == target->is_physical)
		return TB_OK;

	target->is_physical = physical;
	if (physical != target->was_physical)
		guard_changes(target);
	status =
		gdb_exchange(target, physical ? "Qqemu.PhyMemMode:1" : "Qqemu.PhyMemMode:0", error);
	guard_changes(target);
	return status;
}

/* Over a broken link the requests still go out. Returns false if the target may still be held. */
static bool undo_changes(struct gdb_target *target)
{
	struct gdb_link *link = &target->link;
	int status;

	set_physical(target, target->was_physical, NULL);
	if (target->state != TARGET_HELD)
		return true;

	if (target->control) {
		status = gdb_command(target, target->control->resume, NULL);
	} else {
		status = gdb_send(link, "c", NULL);
		if (!status)
			status = gdb_await_acknowledgement(link, NULL);
	}
	target->resumed_ns = monotonic_ns();
	gdb_set_state(target, target->control ? TARGET_FREE : TARGET_RESUMED);
	return !status && !link->broken && !(target->control && link->reply[0] == 'E');
}

void gdb_release(struct gdb_target *target)
{
	if (!undo_changes(target))
		meta_warn(target->meta, "the server did not confirm the resume, so " LEFT_HALTED);
}

int gdb_fail(struct gdb_target *target, int status, struct tb_error *error)
{
	if (!error)
		gdb_release(target);
	else if (!undo_changes(target))
		error_write(error, status, "%s; " LEFT_HALTED, error->message);
	return status;
}

int gdb_ask_after_stop(struct gdb_target *target, const char *request, struct tb_error *error)
{
	struct gdb_link *link = &target->link;
	int got = gdb_next_packet(target, link->acknowledged ? GDB_MUST_COME : SWALLOWED_MS, error);

	if (!got && link->acknowledged)
		got = gdb_next_packet(target, GDB_MUST_COME, error);
	if (got)
		return got < 0 ? got : TB_OK;

	gdb_set_state(target, TARGET_HELD);
	return gdb_exchange(target, request, error);
}

/* Brings the server into a state in which it takes a request. */
static int prepare(struct gdb_target *target, bool may_release, struct tb_error *error)
{
	bool halted = target->state == TARGET_HELD || target->state == TARGET_RESUMED;
	int status = gdb_check_timeout(target, error);

	if (!status && may_release && target->defers_signals &&
	    signals_ending_is_pending(&target->mask))
		gdb_release(target);
	if (!status && (halted || target->halts_to_read))
		status = gdb_halt(target, error);
	return status;
}

int gdb_ask(struct gdb_target *target, const char *request, struct tb_error *error)
{
	/* A write depends on the read before it, so the target must not run in between. */
	int status = prepare(target, request[0] != 'M', error);

	if (!status)
		status = set_physical(target, target->wants_physical, error);
	if (!status)
		status = gdb_send(&target->link, request, error);
	if (!status)
		status = gdb_next_packet(target, GDB_MUST_COME, error);
	if (status > 0 && gdb_stop_signal(&target->link) >= 0)
		status = gdb_ask_after_stop(target, request, error);
	return status < 0 ? status : TB_OK;
}

int gdb_monitor(struct gdb_target *target, const char *command, struct tb_error *error)
{
	int status = prepare(target, true, error);

	return status ? status : gdb_command(target, command, error);
}
