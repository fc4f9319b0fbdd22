/*
 * What the RTOS ports share: the pairing of interrupts, and the rounds in which levels are logged.
 */
#include <string.h>

#include "port/fake.h"
#include "runtime/port/rtos/rtos.h"
#include "unit.h"

#define SLOTS 4096
#define ROUND (SLOTS / 2)
#define FILL 0xa5a5a5a5u

uint32_t mock_irq;

static uint32_t stacks[3][4096];
static uint32_t seen;

static void start(void)
{
	fake_start(fake_config(1, SLOTS));
	for (uintptr_t thread = 1; thread <= 3; thread++)
		tb_rtos_forget_stack(thread);
	memset(stacks, FILL & 0xff, sizeof(stacks));
	seen = 0;
}

/* How many entries of `type` have come since the last call. `last` gets the newest of them. */
static unsigned int news(uint32_t type, struct tb_entry *last)
{
	unsigned int count = 0;
	struct tb_entry entry;

	for (; tb_read(0, seen, &entry) == 0; seen++) {
		if (TB_KIND_TYPE(entry.kind) != type || (entry.kind & TB_ENTRY_CONTINUES))
			continue;
		count++;
		if (last)
			*last = entry;
	}
	return count;
}

static void pass_a_round(void)
{
	for (int i = 0; i < ROUND; i++)
		tb_event(1, i);
	news(0, NULL);
}

/* Whatever round an earlier test left open is finished, and the next one is due. */
static void await_a_round(void)
{
	pass_a_round();
	for (int i = 0; i < 100; i++)
		tb_rtos_log_levels();
	pass_a_round();
}

TEST(interrupts_pair_at_any_depth)
{
	start();
	for (uint32_t irq = 16; irq < 56; irq++)
		tb_rtos_irq_enter(irq);
	assert_int_equal(news(TB_EV_IRQ_ENTER, NULL), 40);

	for (uint32_t irq = 55; irq >= 16; irq--) {
		struct tb_entry exit;

		tb_rtos_irq_exit(99); /* a nested handler with no entry hook */
		tb_rtos_irq_exit(irq);
		tb_rtos_irq_exit(irq);
		assert_int_equal(news(TB_EV_IRQ_EXIT, &exit), 1);
		assert_int_equal(exit.payload[0], irq);
	}
}

TEST(unnumbered_interrupts_nest_in_each_other)
{
	start();
	tb_rtos_irq_enter(TB_RTOS_UNNUMBERED);
	tb_rtos_irq_enter(TB_RTOS_UNNUMBERED);
	for (int i = 0; i < 3; i++)
		tb_rtos_irq_exit(TB_RTOS_UNNUMBERED);
	assert_int_equal(news(TB_EV_IRQ_EXIT, NULL), 2);
}

TEST(a_switch_closes_the_open_interrupts)
{
	start();
	tb_rtos_irq_enter(20);
	tb_rtos_switch(tb_rtos_here(), 0, TB_PREEMPTED, 7, 1);
	assert_false(tb_rtos_irq_is_open(20));
}

TEST(a_queue_s_depth_is_logged_once_a_round)
{
	struct tb_entry depth;

	start();
	await_a_round();
	for (uint32_t round = 0; round < 3; round++) {
		tb_rtos_log_levels();
		for (uint32_t held = round; held < 8; held++)
			tb_rtos_queue_depth(stacks, held, 8);
		assert_int_equal(news(TB_EV_QUEUE_DEPTH, &depth), 1);
		assert_int_equal(depth.payload[1], TB_LEVEL(round, 8));
		pass_a_round();
	}
}

TEST(a_quiet_heap_s_level_is_logged_again)
{
	struct tb_entry usage;

	start();
	tb_rtos_heap_usage(stacks, 100, 4000);
	tb_rtos_heap_usage(stacks, 132, 4000);
	await_a_round();
	tb_rtos_log_levels();
	tb_rtos_log_levels();
	assert_int_equal(news(TB_EV_HEAP_USAGE, &usage), 1);
	assert_int_equal(usage.payload[1], 132);
}

/* The capacity that comes with a level, or 0. */
static uint64_t capacity_logged(size_t capacity)
{
	struct tb_entry entry;

	news(0, NULL);
	tb_rtos_heap_usage(stacks, 100, capacity);
	assert_int_equal(tb_read(0, seen, &entry), 0);
	assert_int_equal(entry.payload[1], 100);
	return tb_read(0, seen + 1, &entry) ? 0 : entry.tsc;
}

TEST(a_heap_s_capacity_is_logged_when_it_is_new_or_greater_and_eight_times_in_a_ring)
{
	unsigned int times = 0;

	start();
	tb_rtos_delete(stacks);
	assert_int_equal(capacity_logged(4000), 4000);
	assert_int_equal(capacity_logged(4000), 0);
	assert_int_equal(capacity_logged(5000), 5000);
	tb_rtos_delete(stacks);
	assert_int_equal(capacity_logged(3000), 3000);

	for (uint32_t end = seen + SLOTS; seen < end;)
		times += capacity_logged(3000) == 3000;
	assert_int_equal(times, 8);
}

/* The calls that it takes for the next stack to be logged, or 0 if none is. */
static int calls_until_a_stack(struct tb_entry *entry)
{
	for (int calls = 1; calls < 100; calls++) {
		tb_rtos_log_levels();
		if (news(TB_EV_STACK_FREE, entry))
			return calls;
	}
	return 0;
}

TEST(a_long_stack_is_scanned_in_steps)
{
	struct tb_entry entry;

	start();
	stacks[0][1000] = 0;
	tb_rtos_watch_stack(1, stacks[0], sizeof(stacks[0]), FILL);
	await_a_round();
	assert_int_equal(calls_until_a_stack(&entry), 4);
	assert_int_equal(entry.payload[0], 1);
	assert_int_equal(entry.payload[1], TB_LEVEL(4000, 16384));
	assert_int_equal(calls_until_a_stack(&entry), 0);
}

TEST(a_stack_that_grows_past_the_scan_is_scanned_again)
{
	struct tb_entry entry;

	start();
	stacks[0][1000] = 0;
	tb_rtos_watch_stack(1, stacks[0], sizeof(stacks[0]), FILL);
	await_a_round();
	tb_rtos_log_levels();
	memset(&stacks[0][10], 0, 990 * sizeof(uint32_t));
	assert_true(calls_until_a_stack(&entry));
	assert_int_equal(entry.payload[1], TB_LEVEL(40, 16384));
}

TEST(a_huge_or_forgotten_stack_does_not_keep_another_from_its_turn)
{
	struct tb_entry entry;

	start();
	stacks[0][3] = stacks[2][5] = 0;
	for (uintptr_t thread = 1; thread <= 3; thread++)
		tb_rtos_watch_stack(thread, stacks[thread - 1], sizeof(stacks[0]), FILL);
	tb_rtos_forget_stack(3);
	await_a_round();
	assert_in_range(calls_until_a_stack(&entry), 1, 9);
	assert_int_equal(entry.payload[0], 1);
	assert_int_equal(entry.payload[1], TB_LEVEL(12, 16384));
}

RUN_TESTS(cmocka_unit_test(interrupts_pair_at_any_depth),
	  cmocka_unit_test(unnumbered_interrupts_nest_in_each_other),
	  cmocka_unit_test(a_switch_closes_the_open_interrupts),
	  cmocka_unit_test(a_queue_s_depth_is_logged_once_a_round),
	  cmocka_unit_test(a_quiet_heap_s_level_is_logged_again),
	  cmocka_unit_test(
		  a_heap_s_capacity_is_logged_when_it_is_new_or_greater_and_eight_times_in_a_ring),
	  cmocka_unit_test(a_long_stack_is_scanned_in_steps),
	  cmocka_unit_test(a_stack_that_grows_past_the_scan_is_scanned_again),
	  cmocka_unit_test(a_huge_or_forgotten_stack_does_not_keep_another_from_its_turn))
