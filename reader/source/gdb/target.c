/*
 * Halting and resuming.
 *
 * While we hold the target, the signals that would end this process wait until it runs again.
 */
#include "reader/source/gdb/target.h"

#include <pthread.h>
#include <string.h>

#include "reader/base/monotonic.h"

#define LEAST_RUN_NS (20 * NS_PER_MS) /* between two halts, so that the target gets on */
#define SWALLOWED_MS 500
#define INTERRUPT '\003'

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

void gdb_set_state(struct gdb_target *target, enum target_state state)
{
	sigset_t ending;

	sigemptyset(&ending);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		sigaddset(&ending, ending_signals[i]);

	if (state == TARGET_HELD && target->state != TARGET_HELD)
		pthread_sigmask(SIG_BLOCK, &ending, &target->mask);
	else if (state != TARGET_HELD && target->state == TARGET_HELD)
		pthread_sigmask(SIG_SETMASK, &target->mask, NULL);
	target->state = state;
}

static bool signal_waits(const struct gdb_target *target)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		if (sigismember(&pending, ending_signals[i]) &&
		    !sigismember(&target->mask, ending_signals[i]))
			return true;
	return false;
}

static int check_alive(struct gdb_link *link, struct tb_error *error)
{
	if ((link->reply[0] != 'W' && link->reply[0] != 'X') || hex_byte(link->reply + 1) < 0)
		return TB_OK;
	link->broken = true;
	return error_set(error, TB_E_SYSTEM, "%s: the target has exited", link->path);
}

int gdb_next_packet(struct gdb_link *link, int wait_ms, struct tb_error *error)
{
	for (unsigned int asides = 0; asides < GDB_MAX_ASIDES; asides++) {
		int got = wait_ms < 0 ? gdb_receive(link, error) : gdb_poll(link, wait_ms, error);

		if (got < 0 || (!got && wait_ms >= 0))
			return got;
		if (!gdb_is_output(link)) {
			got = check_alive(link, error);
			return got ? got : 1;
		}
	}
	link->broken = true;
	return error_set(error, TB_E_SYSTEM, "%s: the server prints and never answers", link->path);
}

int gdb_halt(struct gdb_target *target, struct tb_error *error)
{
	struct gdb_link *link = &target->link;
	uint64_t ran_ns = monotonic_ns() - target->resumed_ns;
	int got;

	if (target->state == TARGET_HALTED || target->state == TARGET_HELD)
		return TB_OK;
	if (ran_ns < LEAST_RUN_NS)
		sleep_ns(LEAST_RUN_NS - ran_ns);

	got = gdb_next_packet(link, 0, error);
	if (got > 0) {
		meta_warn(target->meta, "the target has stopped by itself, and is left halted");
		gdb_set_state(target, TARGET_HALTED);
	} else if (!got) {
		gdb_set_state(target, TARGET_HELD);
		got = gdb_send_byte(link, INTERRUPT, error);
		if (!got)
			got = gdb_next_packet(link, -1, error);
	}
	return got < 0 ? got : TB_OK;
}

void gdb_resume(struct gdb_target *target)
{
	if (target->state != TARGET_HELD)
		return;
	if (!gdb_send(&target->link, "c", NULL))
		gdb_await_acknowledgement(&target->link, NULL);
	target->resumed_ns = monotonic_ns();
	gdb_set_state(target, TARGET_RESUMED);
}

int gdb_ask_after_stop(struct gdb_target *target, const char *request, struct tb_error *error)
{
	struct gdb_link *link = &target->link;
	int got = gdb_next_packet(link, link->acknowledged ? -1 : SWALLOWED_MS, error);

	if (!got && link->acknowledged)
		got = gdb_next_packet(link, -1, error);
	if (got)
		return got;

	gdb_set_state(target, TARGET_HELD);
	got = gdb_send(link, request, error);
	return got ? got : gdb_next_packet(link, -1, error);
}

int gdb_ask(struct gdb_target *target, const char *request, struct tb_error *error)
{
	int status = TB_OK;

	/* Not before a write, which depends on the read before it. */
	if (target->state == TARGET_HELD && request[0] != 'M' && signal_waits(target))
		gdb_resume(target);
	if (target->state == TARGET_RESUMED)
		status = gdb_halt(target, error);

	if (!status)
		status = gdb_send(&target->link, request, error);
	if (!status)
		status = gdb_next_packet(&target->link, -1, error);
	if (status > 0 && gdb_stop_signal(&target->link) >= 0)
		status = gdb_ask_after_stop(target, request, error);
	return status < 0 ? status : TB_OK;
}
