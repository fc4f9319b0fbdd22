/* Which entries pair, and when a gap takes their duration away. */
#include "reader/analysis/pairing_state.h"

#include <stdlib.h>

#include "unit.h"

#define NO_PAIR (TB_UNKNOWN - 1)

static struct pairing *pairing;

static void start(void)
{
	pairing_free(pairing);
	pairing = pairing_new();
}

/* Returns the duration, or NO_PAIR. */
static uint64_t entry(uint64_t time_ns, uint32_t cpu, uint64_t ctx, uint32_t kind, uint64_t a,
		      uint64_t b)
{
	struct tb_record record = { .time_ns = time_ns,
				    .cpu = cpu,
				    .ctx = ctx,
				    .kind = kind,
				    .words = (uint64_t[]){ a, b },
				    .word_count = 2 };
	struct partner partner;
	int paired = pairing_entry(pairing, &record, time_ns, &partner);

	assert_in_range(paired, 0, 1);
	if (!paired)
		return NO_PAIR;
	assert_int_equal(partner.tag, partner.time_ns);
	return partner.duration_ns;
}

static void gap(uint32_t cpu, uint32_t classes)
{
	pairing_gap(pairing,
		    &(struct tb_gap){ .cpu = cpu,
				      .classes = classes,
				      .cause = cpu == TB_ALL_CPUS ? TB_GAP_PAUSED : TB_GAP_TORN });
}

TEST(spans_nest_within_a_thread_wherever_it_runs)
{
	start();
	entry(10, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(20, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(30, 0, 2, TB_EV_SPAN_BEGIN, 5, 0);
	assert_int_equal(entry(35, 0, 1, TB_EV_IPC_RECEIVE, 5, 0), NO_PAIR);
	assert_int_equal(entry(36, 0, 1, TB_EV_SPAN_END | TB_ENTRY_IN_IRQ, 5, 0), NO_PAIR);
	assert_int_equal(entry(41, 1, 1, TB_EV_SPAN_END, 5, 0), 21);
	assert_int_equal(entry(52, 1, 1, TB_EV_SPAN_END, 5, 0), 42);
	assert_int_equal(entry(60, 1, 1, TB_EV_SPAN_END, 5, 0), NO_PAIR);
	assert_int_equal(entry(63, 0, 2, TB_EV_SPAN_END, 5, 0), 33);

	entry(70, 0, 0, TB_EV_SPAN_BEGIN, 5, 0);
	assert_int_equal(entry(71, 1, 0, TB_EV_SPAN_END, 5, 0), NO_PAIR);
}

TEST(the_spans_of_a_thread_end_at_its_last_switch)
{
	start();
	entry(5, 0, 0, TB_EV_SWITCH, 1, 0);
	entry(10, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(20, 0, 1, TB_EV_SPAN_BEGIN, 6, 0);
	entry(25, 1, 2, TB_EV_SPAN_BEGIN, 5, 0);
	entry(30, 0, 1, TB_EV_THREAD_EXIT, 1, 0);
	assert_null(pairing_ended_span(pairing, 0));

	entry(40, 0, 1, TB_KIND(TB_EV_SWITCH, TB_EXITED), 0, 0);
	assert_int_equal(pairing_ended_span(pairing, 0)->duration_ns, 20);
	assert_int_equal(pairing_ended_span(pairing, 1)->duration_ns, 30);
	assert_null(pairing_ended_span(pairing, 2));

	entry(50, 0, 0, TB_EV_SWITCH, 1, 0);
	assert_null(pairing_ended_span(pairing, 0));
	assert_int_equal(entry(60, 0, 1, TB_EV_SPAN_END, 5, 0), NO_PAIR);
	assert_int_equal(entry(70, 1, 2, TB_EV_SPAN_END, 5, 0), 45);
}

TEST(the_spans_of_a_thread_that_is_killed_end_at_once)
{
	start();
	entry(5, 0, 0, TB_EV_SWITCH, 1, 0);
	entry(10, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(20, 0, 1, TB_KIND(TB_EV_SWITCH, TB_WAIT), 2, 0);
	entry(35, 0, 2, TB_EV_THREAD_EXIT, 1, 0);
	assert_int_equal(pairing_ended_span(pairing, 0)->duration_ns, 25);
}

TEST(a_receive_takes_the_oldest_send_of_its_message)
{
	start();
	entry(10, 0, 1, TB_EV_IPC_SEND, 9, 0);
	entry(20, 0, 1, TB_EV_IPC_SEND, 9, 0);
	entry(30, 0, 1, TB_EV_IPC_SEND, 9, 4);
	assert_int_equal(entry(41, 1, 2, TB_EV_IPC_RECEIVE, 9, 4), 11);
	assert_int_equal(entry(52, 1, 2, TB_EV_IPC_RECEIVE, 9, 0), 42);
	assert_int_equal(entry(63, 1, 2, TB_EV_IPC_RECEIVE, 9, 0), 43);
}

TEST(a_gap_on_another_cpu_counts_until_that_cpu_is_heard_from)
{
	start();
	gap(1, TB_CLASS_ALL);
	entry(10, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(11, 0, 1, TB_EV_SPAN_BEGIN, 6, 0);
	assert_int_equal(entry(20, 0, 1, TB_EV_SPAN_END, 6, 0), TB_UNKNOWN);
	entry(30, 1, 2, TB_EV_SPAN_BEGIN, 7, 0);
	assert_int_equal(entry(40, 0, 1, TB_EV_SPAN_END, 5, 0), TB_UNKNOWN);
	assert_int_equal(entry(45, 1, 2, TB_EV_SPAN_END, 7, 0), 15);
}

TEST(but_not_for_a_thread_that_is_seen_to_stay)
{
	start();
	gap(1, TB_CLASS_ALL);
	entry(5, 0, 0, TB_EV_SWITCH, 1, 0);
	entry(10, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(11, 0, 1, TB_EV_SPAN_BEGIN, 6, 0);
	assert_int_equal(entry(20, 0, 1, TB_EV_SPAN_END, 6, 0), 9);
	entry(25, 0, 1, TB_EV_SWITCH, 0, 0);
	entry(26, 0, 0, TB_EV_SWITCH, 1, 0);
	assert_int_equal(entry(30, 0, 1, TB_EV_SPAN_END, 5, 0), TB_UNKNOWN);
}

TEST(a_pause_counts_only_for_its_classes)
{
	start();
	entry(10, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(11, 0, 1, TB_EV_IPC_SEND, 5, 1);
	gap(TB_ALL_CPUS, TB_CLASS_IPC);
	assert_int_equal(entry(20, 0, 1, TB_EV_IPC_RECEIVE, 5, 1), TB_UNKNOWN);
	assert_int_equal(entry(30, 0, 1, TB_EV_SPAN_END, 5, 0), 20);
}

TEST(a_reset_drops_the_messages_of_its_queue_alone)
{
	start();
	for (uint64_t message = 0; message < 3; message++) {
		entry(10, 0, 1, TB_EV_IPC_SEND, 9, message);
		entry(11, 0, 1, TB_EV_IPC_SEND, 8, message);
	}
	entry(20, 0, 1, TB_KIND(TB_EV_QUEUE_DEPTH, TB_QUEUE_RESET), 9, 0);
	for (uint64_t message = 0; message < 3; message++) {
		assert_int_equal(entry(30, 0, 2, TB_EV_IPC_RECEIVE, 9, message), NO_PAIR);
		assert_int_equal(entry(30, 0, 2, TB_EV_IPC_RECEIVE, 8, message), 19);
	}
}

/* Loads a checkpoint, and counts the pairs that are then open. */
static size_t open_after_loading(const struct carrier *saved, bool fails)
{
	struct carrier loader = { .loading = true,
				  .meta = saved->meta,
				  .in = bytes_of(&saved->out) };
	struct partner partner;
	size_t count = 0;

	start();
	pairing_carry(&loader, pairing);
	assert_int_equal(carry_failed(&loader), fails);
	for (uint32_t cursor = 0; pairing_next_open(pairing, &cursor, 99, &partner); count++)
		assert_int_equal(partner.cpu, count);
	return count;
}

/* The owner of a pairing visits its open pairs even after a load has failed. */
TEST(an_opening_on_a_cpu_that_the_checkpoint_lacks_is_left_out)
{
	struct meta meta = { 0 };
	struct carrier sound = { .meta = &meta };
	struct carrier damaged = { .meta = &meta };

	start();
	entry(10, 0, 1, TB_EV_SPAN_BEGIN, 5, 0);
	entry(20, 1, 2, TB_EV_SPAN_BEGIN, 5, 0);
	pairing_carry(&sound, pairing);
	pairing->openings.items[pairing_opened(pairing)].partner.cpu = 1000;
	pairing_carry(&damaged, pairing);

	assert_int_equal(open_after_loading(&sound, false), 2);
	assert_int_equal(open_after_loading(&damaged, true), 1);
	free(sound.out.bytes.items);
	free(damaged.out.bytes.items);
}

TEST(after_a_gap_a_fifo_is_in_doubt_until_it_is_seen_empty)
{
	start();
	gap(0, TB_CLASS_ALL);
	entry(10, 0, 1, TB_EV_IPC_SEND, 9, 0);
	entry(11, 0, 1, TB_EV_IPC_SEND, 9, 0);
	assert_int_equal(entry(20, 0, 2, TB_EV_IPC_RECEIVE, 9, 0), TB_UNKNOWN);
	entry(30, 0, 2, TB_KIND(TB_EV_BLOCK, TB_WAIT_RECEIVE), 9, 0);
	entry(40, 0, 1, TB_EV_IPC_SEND, 9, 0);
	assert_int_equal(entry(47, 0, 2, TB_EV_IPC_RECEIVE, 9, 0), 7);
}

TEST(the_oldest_are_forgotten_rather_than_grow)
{
	start();
	for (uint64_t i = 1; i <= PAIRING_MAX_OPEN + 2; i++)
		entry(i, 0, 1, TB_EV_IPC_SEND, 9, i);
	assert_int_equal(pairing_forgotten(pairing), 2);
	assert_int_equal(entry(1000000, 0, 2, TB_EV_IPC_RECEIVE, 9, 2), NO_PAIR);
	assert_int_equal(entry(1000000, 0, 2, TB_EV_IPC_RECEIVE, 9, 3), 999997);
}

RUN_TESTS(cmocka_unit_test(spans_nest_within_a_thread_wherever_it_runs),
	  cmocka_unit_test(the_spans_of_a_thread_end_at_its_last_switch),
	  cmocka_unit_test(the_spans_of_a_thread_that_is_killed_end_at_once),
	  cmocka_unit_test(a_receive_takes_the_oldest_send_of_its_message),
	  cmocka_unit_test(a_gap_on_another_cpu_counts_until_that_cpu_is_heard_from),
	  cmocka_unit_test(but_not_for_a_thread_that_is_seen_to_stay),
	  cmocka_unit_test(a_pause_counts_only_for_its_classes),
	  cmocka_unit_test(a_reset_drops_the_messages_of_its_queue_alone),
	  cmocka_unit_test(an_opening_on_a_cpu_that_the_checkpoint_lacks_is_left_out),
	  cmocka_unit_test(after_a_gap_a_fifo_is_in_doubt_until_it_is_seen_empty),
	  cmocka_unit_test(the_oldest_are_forgotten_rather_than_grow))
