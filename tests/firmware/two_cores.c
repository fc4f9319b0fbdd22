/*
 * Two cores with no atomic instruction share a buffer with a history. SCENE chooses what they do.
 * Each has a timer that does nothing but end board_idle().
 */
#include <tbuf/baremetal.h>
#include <tbuf/stream.h>

#include "board.h"
#include "tb_port.h"

#define TABLES 1
#define LOCK_HELD 2
#define STREAM 3
#define EXCLUSION 4

#define ROUNDS 3000u
#define TABLE_ROUNDS 20000u
#define AFTER_TRIGGER 10u

static volatile bool other_ready, other_done, first_done;

#if SCENE == TABLES

static volatile uint32_t undone[BOARD_CPUS];

/* Each renames an object and switches a class that are its own. Only the words are shared. */
static void change_tables(void)
{
	unsigned int cpu = board_cpu();
	uint32_t class = cpu ? TB_CLASS_VALUE : TB_CLASS_SPAN;

	for (uint32_t round = 1; round <= TABLE_ROUNDS; round++) {
		tb_name_object(cpu + 1, round < TABLE_ROUNDS ? "earlier"
					: cpu		     ? "second"
							     : "first");
		for (uint32_t i = 0; i < 1 + round % 5; i++) {
			tb_disable(class);
			undone[cpu] += tb_enabled(class);
			tb_enable(class);
			undone[cpu] += !tb_enabled(class);
		}
	}
	tb_lock_acquire(cpu + 1);
	TB_LOG("CPU %u is done", cpu);
}

static void run_other(void)
{
	change_tables();
}

static void run_first(void)
{
	uint32_t first, end;

	change_tables();
	while (!other_done)
		board_idle();
	board_report("undone", undone[0] + undone[1]);
	board_report("stored", tb_buffer()->names_stored);
	board_report("retired", tb_buffer()->names_retired);

	tb_range(1, &first, &end);
	board_report("hide_other", (uint32_t)-tb_hide(1, end - 1));
	tb_lock_release(1);
	tb_range(0, &first, &end);
	for (uint32_t i = 0; i < 40; i++)
		tb_ready(1);
	board_report("hide_own", (uint32_t)-tb_hide(0, end - 1));
}

#elif SCENE == LOCK_HELD

static volatile bool may_lock, locked;

/* As a core that a debugger has stopped in the middle of a swap. */
static void run_other(void)
{
	while (!may_lock)
		board_idle();
	locked = board_try_lock(BOARD_TRACE_LOCK);
	while (!first_done)
		board_idle();
	board_unlock(BOARD_TRACE_LOCK);
	for (uint32_t n = 0; n < AFTER_TRIGGER / 2; n++)
		tb_ipc_send(2, n);
}

static void run_first(void)
{
	tb_freeze_after(AFTER_TRIGGER, 7);
	may_lock = true;
	while (!locked)
		board_idle();

	for (uint32_t n = 0; n < 200; n++)
		tb_ipc_send(1, n);
	first_done = true;

	while (!other_done)
		board_idle();
	for (uint32_t n = 200; n < 300; n++)
		tb_ipc_send(1, n);
}

#elif SCENE == EXCLUSION

#define CHANGES 5u

static volatile uint32_t locked_for, begun, made;
static uint32_t claim;

static void make_change(uint32_t change)
{
	if (change == 1)
		tb_name_object(1, "a name");
	else if (change == 2)
		TB_LOG("a new format");
	else if (change == 3)
		tb_disable(TB_CLASS_SPAN);
	else if (change == 4)
		tb_mute_irq(3);
	else
		tb_freeze(1);
}

/* It holds the lock over each change that the first core begins, and sees whether that waits. */
static void run_other(void)
{
	uint32_t waited = 0;

	tb_arch_try_claim(&claim);
	for (uint32_t change = 1; change <= CHANGES; change++) {
		board_try_lock(BOARD_TRACE_LOCK);
		locked_for = change;
		while (begun != change)
			board_idle();
		board_idle();
		board_idle();
		waited += made != change;

		board_unlock(BOARD_TRACE_LOCK);
		while (made != change)
			board_idle();
	}
	board_report("waited", waited);
	tb_arch_end_claim(&claim);
}

static void run_first(void)
{
	uint32_t word = 0;

	while (!locked_for)
		board_idle();
	board_report("claimed", tb_arch_try_claim(&claim));

	for (uint32_t change = 1; change <= CHANGES; change++) {
		while (locked_for != change)
			board_idle();
		begun = change;
		make_change(change);
		made = change;
	}
	while (!other_done)
		board_idle();
	board_report("claimed", tb_arch_try_claim(&claim));
	board_report("claimed", tb_arch_try_claim(&claim));

	/* As a thread that found its ring on the second core, and has since been moved. */
	board_report("swapped", tb_arch_cas_on(1, &word, 0, 1));
	board_report("swapped", tb_arch_cas_on(0, &word, 0, 1));
}

#else

static struct tb_streamer streamer;

static size_t send(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	for (size_t i = 0; i < size; i++)
		board_put(bytes[i]);
	return size;
}

/* It writes too, and drives the first core's packer while that core does. */
static void run_other(void)
{
	static struct tb_stream_cursor cursors[BOARD_CPUS];

	tb_stream_start(&streamer, cursors, BOARD_CPUS, send, NULL, 0);
	for (uint32_t n = 0; n < ROUNDS || !first_done; n++) {
		if (n < ROUNDS)
			tb_ipc_send(2, n);
		if (n % 8 == 0)
			tb_stream_flush(&streamer);
	}
	tb_stream_flush(&streamer);
}

/* A few events a tick, so that the line keeps up. */
static void run_first(void)
{
	for (uint32_t n = 0; n < ROUNDS; n++) {
		tb_ipc_send(1, n);
		if (n % 5 == 0)
			board_idle();
	}
	first_done = true;
	while (!other_done)
		board_idle();
	board_exit(0);
}

#endif

static void start_other(void)
{
	board_start_timer(NULL);
	other_ready = true;
	run_other();
	other_done = true;
}

int main(void)
{
	tb_start(&tb_history_buffer, 0);
	board_start_timer(NULL);
	board_start_cpus(start_other);
	while (!other_ready)
		board_idle();
	run_first();
	board_halt();
}
