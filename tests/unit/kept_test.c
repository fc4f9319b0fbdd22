/* The states that outlive a history's blocks, against those of a simulated kernel. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port/fake.h"
#include "reader/trace/trace.h"
#include "reading.h"
#include "shared/history.h"
#include "shared/kept.h"
#include "single_step.h"
#include "unit.h"

#define THREADS 6
#define LOCKS 3 /* their ids are those of threads too */
#define MS 1000000ull
#define NOISE_IRQ 9

struct clocks {
	uint32_t tsc_bits;
	uint32_t kclock_bits; /* at 1 kHz, or 0 */
	bool sleeps;	      /* the TSC stands still in a long silence */
};

static const struct clocks all_clocks[] = {
	{ 32, 32 }, { 32, 16 }, { 32, 32, true }, { 32, 0 }, { 30, 0 }, { 64, 0 }, { 60, 0 },
};

struct world {
	struct thread_state threads[THREADS + 1];
	uintptr_t owners[LOCKS + 1];
	uint64_t taken_ns[LOCKS + 1];
	uint64_t now_ns;
};

static struct world world;
static struct clocks clocks;
static uint64_t slept_ns;
static uint64_t seed;

static uint32_t below(uint32_t limit)
{
	return (uint32_t)random_below(&seed, limit);
}

static void pass(uint64_t ns)
{
	world.now_ns += ns;
	fake.tsc = (world.now_ns - slept_ns) & UINT64_MAX >> (64 - clocks.tsc_bits);
	if (clocks.kclock_bits)
		fake.kclock =
			(uint32_t)(world.now_ns / MS) & UINT32_MAX >> (32 - clocks.kclock_bits);
}

static const char *start(struct clocks with, uint32_t names)
{
	struct tb_config config = fake_config(1, 16);
	const char *path;

	config.names = names;
	config.string_bytes = 0;
	config.tsc_bits = with.tsc_bits;
	config.kclock_bits = with.kclock_bits;
	config.kclock_hz = with.kclock_bits ? 1000 : 0;
	path = fake_start_history(config, 3, 40);
	clocks = with;
	world = (struct world){ 0 };
	slept_ns = 0;
	pass(MS);
	return path;
}

static void set(uintptr_t thread, enum thread_status status, uint32_t reason, uint64_t object)
{
	world.threads[thread] = (struct thread_state){
		.status = status, .since_ns = world.now_ns, .reason = reason, .object = object
	};
}

static void wake(uintptr_t thread)
{
	pass(1000);
	tb_ready(thread);
	if (world.threads[thread].status != THREAD_READY)
		set(thread, THREAD_READY, 0, TB_UNKNOWN);
}

static void run(uintptr_t thread)
{
	wake(thread);
	pass(1000);
	tb_switch(0, 0, TB_PREEMPTED, thread, 1);
	set(thread, THREAD_RUNNING, 0, TB_UNKNOWN);
}

static void leave(uintptr_t thread, uint32_t reason, uint64_t object)
{
	if (object != TB_UNKNOWN)
		tb_block((uintptr_t)object, reason);
	pass(1000);
	if (thread % 2)
		tb_handoff(thread, 1, reason, 0, 0);
	else
		tb_switch(thread, 1, reason, 0, 0);
	set(thread, reason >= TB_WAIT ? THREAD_WAITING : THREAD_READY, reason, object);
}

static void take(uintptr_t thread, uintptr_t lock)
{
	pass(1000);
	tb_lock_acquire(lock);
	world.owners[lock] = thread;
	world.taken_ns[lock] = world.now_ns;
}

/* Interrupts at uneven times, which fill the history, and in all take about `count` times 0.4 s. */
static void noise(uint32_t count)
{
	while (count--) {
		uint64_t ns = 100 * MS + below(600 * MS);

		slept_ns += clocks.sleeps ? ns : 0;
		pass(ns);
		tb_irq_enter(NOISE_IRQ);
		pass(1000 + below(100000));
		tb_irq_exit(NOISE_IRQ);
	}
}

static void random_run(void)
{
	uintptr_t thread = 1 + below(THREADS);
	uintptr_t lock = 1 + below(LOCKS);

	run(thread);
	if (world.owners[lock] == thread && below(2)) {
		pass(1000);
		tb_lock_release(lock);
		world.owners[lock] = 0;
	} else if (!world.owners[lock]) {
		take(thread, lock);
	} else if (world.owners[lock] == thread) {
		tb_lock_acquire(lock);
		tb_lock_release(lock);
	}

	/* It got its message without a wait, so a later wait is not for that. */
	if (!below(4)) {
		tb_block(77, TB_WAIT_RECEIVE);
		tb_ipc_receive(77, 0);
		leave(thread, TB_WAIT_RECEIVE, TB_UNKNOWN);
	} else if (world.owners[lock] && world.owners[lock] != thread) {
		leave(thread, TB_WAIT_LOCK, lock);
	} else {
		leave(thread, below(2) ? TB_PREEMPTED : TB_WAIT_SLEEP, TB_UNKNOWN);
	}

	/* With no record of a thread, a needless ready event cannot be told from a wake-up. */
	thread = 1 + below(THREADS);
	if (!below(3) &&
	    (tb_buffer()->name_count > THREADS || world.threads[thread].status != THREAD_READY))
		wake(thread);
}

static void check_age(uint64_t age_ns, uint64_t since_ns)
{
	uint64_t truth = world.now_ns - since_ns;
	uint64_t slack = clocks.sleeps ? 3 * MS : 1;

	assert_in_range(age_ns, truth > slack ? truth - slack : 0, truth + slack);
}

/* All that the trace shows must be true. Returns how many true things it does not show. */
static int compare(const char *path)
{
	struct tb_trace *trace = read_trace(path)->trace;
	uint64_t last_ns = tb_trace_info(trace)->last_ns;
	int unknown = 0;

	for (uintptr_t id = 1; id <= THREADS; id++) {
		const struct tb_thread *thread = tb_trace_thread(trace, 0, id);
		const struct thread_state *truth = &world.threads[id];
		struct thread_state state =
			thread ? trace_thread_state(trace, thread) : (struct thread_state){ 0 };

		if (state.status == THREAD_UNKNOWN) {
			unknown += truth->status != THREAD_UNKNOWN;
			continue;
		}
		assert_int_equal(state.status, truth->status);
		check_age(last_ns - state.since_ns, truth->since_ns);
		if (state.status == THREAD_WAITING) {
			assert_int_equal(state.reason, truth->reason);
			assert_int_equal(state.object, truth->object);
		}
	}
	for (uintptr_t lock = 1; lock <= LOCKS; lock++) {
		const struct hold_slice *hold = trace_lock_owner(trace, lock);

		unknown += !hold && world.owners[lock];
		if (hold) {
			assert_int_equal(hold->owner->id, world.owners[lock]);
			check_age(last_ns - hold->from_ns, world.taken_ns[lock]);
		}
	}
	return unknown;
}

static const char *start_deadlocked(struct clocks with, uint32_t names)
{
	const char *path = start(with, names);

	for (uintptr_t thread = 1; thread <= 2; thread++) {
		run(thread);
		take(thread, thread);
		leave(thread, TB_WAIT_LOCK, 3 - thread);
	}
	noise(400);
	return path;
}

TEST(states_and_ages_are_right_after_many_wraps_of_the_history_and_the_clocks)
{
	for (uint64_t round = 0; round < 8 * COUNT_OF(all_clocks); round++) {
		const char *path = start(all_clocks[round % COUNT_OF(all_clocks)], 12);

		seed = round;
		for (int i = 0; i < 30; i++) {
			random_run();
			noise(below(4) ? below(3) : below(400));
			if (!clocks.sleeps)
				assert_int_equal(compare(path), 0);
		}
		noise(400);
		assert_int_equal(compare(path), 0);
	}
}

TEST(a_full_table_leaves_states_unknown_and_none_wrong)
{
	int unknown = 0;

	for (uint64_t round = 0; round < 10; round++) {
		const char *path = start(all_clocks[0], 5);

		seed = round;
		for (int i = 0; i < 20; i++) {
			random_run();
			noise(below(2) * 200 + 1);
			unknown += compare(path);
		}
	}
	assert_true(unknown > 0);
}

static void resolve_deadlock(void)
{
	run(1);
	tb_lock_release(1);
	world.owners[1] = 0;
	leave(1, TB_WAIT_SLEEP, TB_UNKNOWN);
	wake(2);
}

TEST(whatever_hides_a_change_makes_the_states_unknown)
{
	for (int way = 0; way < 5; way++) {
		const char *path = start_deadlocked(all_clocks[0], 12);

		assert_int_equal(compare(path), 0);
		if (way == 0)
			tb_freeze(0);
		else if (way == 1)
			tb_disable(TB_CLASS_SCHED);
		else if (way == 2)
			tb_disable(TB_CLASS_LOCK);
		else if (way == 3)
			assert_int_equal(tb_mute_object(1), 0);
		else
			fake_ring(0)->head.wide += 100; /* writers that lapped the packer */

		if (way == 4) {
			world.owners[1] = 0;
			set(1, THREAD_WAITING, TB_WAIT_SLEEP, TB_UNKNOWN);
			set(2, THREAD_READY, 0, TB_UNKNOWN);
		} else {
			resolve_deadlock();
		}
		tb_thaw();
		tb_enable(TB_CLASS_ALL);
		noise(400);
		assert_int_equal(compare(path) > 0, way != 3);
	}
}

TEST(muting_something_else_or_switching_another_class_keeps_them)
{
	const char *path = start_deadlocked(all_clocks[0], 12);

	assert_int_equal(tb_mute_object(50), 0);
	noise(10);
	assert_int_equal(compare(path), 0);
	tb_disable(TB_CLASS_LOG);
	noise(400);
	assert_int_equal(compare(path), 0);
}

TEST(a_damaged_record_is_refused)
{
	const char *path = start_deadlocked(all_clocks[0], 12);
	char *table = (char *)tb_buffer() + tb_buffer()->string_offset + sizeof(struct tb_history);
	char *record = table + TB_KEPT_HEAD_BYTES(8);

	for (size_t at = 1; at < TB_KEPT_RECORD_BYTES(8); at++) {
		record[at] ^= 4;
		assert_int_equal(compare(path), 1);
		record[at] ^= 4;
	}
}

#define MOST_DUMPS 400

static char (*dumps)[4096];
static size_t dump_count, dump_bytes;

static void pack_all(void)
{
	while (tb_pack() > 0)
		continue;
}

static void dump_if_changed(long step)
{
	(void)step;
	if (dump_count < MOST_DUMPS &&
	    (!dump_count || memcmp(dumps[dump_count - 1], tb_buffer(), dump_bytes) != 0))
		memcpy(dumps[dump_count++], tb_buffer(), dump_bytes);
}

/* Fewer entries than make a writer pack. */
static void change_three(int which)
{
	if (which == 0) {
		run(1);
		tb_lock_release(1);
		world.owners[1] = 0;
		pack_all();
		take(1, 3);
		leave(1, TB_WAIT_LOCK, 2);
	} else {
		wake(2);
		pass(900 * MS);
		wake(3);
	}
}

TEST(a_halt_at_any_instruction_of_the_packer_shows_nothing_wrong)
{
	size_t halts = 0, whole = 0;

	dumps = malloc(MOST_DUMPS * sizeof(*dumps));
	for (int round = 0; round < 12; round++) {
		char path[300];

		snprintf(path, sizeof(path), "%s.halted",
			 start_deadlocked(all_clocks[round % 2 ? 4 : 0], 12));
		pack_all();
		change_three(round % 4 / 2);
		dump_bytes = tb_buffer()->ring_offset + TB_RING_BYTES(16);
		assert_true(dump_bytes <= sizeof(*dumps));
		dump_count = 0;
		if (single_step(pack_all, dump_if_changed) < 0)
			skip();
		assert_in_range(dump_count, 10, MOST_DUMPS - 1);

		for (size_t i = 0; i < dump_count; i++, halts++) {
			FILE *file = fopen(path, "wb");

			assert_int_equal(fwrite(dumps[i], dump_bytes, 1, file), 1);
			fclose(file);
			whole += !compare(path);
		}
		unlink(path);
	}
	free(dumps);
	assert_true(whole >= halts * 9 / 10);
}

RUN_TESTS(
	cmocka_unit_test(states_and_ages_are_right_after_many_wraps_of_the_history_and_the_clocks),
	cmocka_unit_test(a_full_table_leaves_states_unknown_and_none_wrong),
	cmocka_unit_test(whatever_hides_a_change_makes_the_states_unknown),
	cmocka_unit_test(muting_something_else_or_switching_another_class_keeps_them),
	cmocka_unit_test(a_damaged_record_is_refused),
	cmocka_unit_test(a_halt_at_any_instruction_of_the_packer_shows_nothing_wrong))
