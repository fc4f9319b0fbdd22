/* The scheduling model's rules, and what it makes of loss and of missing hooks. */
#include <string.h>

#include "port/fake.h"
#include "reader/analysis/totals.h"
#include "reading.h"
#include "unit.h"

static const char *path;

static void start(uint32_t cpus, uint32_t slots)
{
	path = fake_start(fake_config(cpus, slots));
}

static void switch_at(unsigned int cpu, uint64_t ns, uintptr_t prev, uint32_t state, uintptr_t next)
{
	fake_at(cpu, ns);
	tb_switch(prev, 1, state, next, 2);
}

static void ready_at(unsigned int cpu, uint64_t ns, uintptr_t thread)
{
	fake_at(cpu, ns);
	tb_ready(thread);
}

static void fill(unsigned int cpu, uint64_t from_ns, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++) {
		fake_at(cpu, from_ns + i);
		tb_event(1);
	}
}

static void assert_times(const struct tb_switch_data *row, uint64_t wait, uint64_t ready,
			 uint64_t run)
{
	assert_int_equal(row->wait_ns, wait);
	assert_int_equal(row->ready_ns, ready);
	assert_int_equal(row->run_ns, run);
}

TEST(a_second_ready_event_changes_nothing)
{
	const struct reading *r;

	start(1, 64);
	switch_at(0, 10, 1, TB_WAIT, 2);
	ready_at(0, 30, 1);
	ready_at(0, 35, 1);
	switch_at(0, 70, 2, TB_PREEMPTED, 1);
	r = read_trace(path);
	assert_times(&r->switches.items[1], 20, 40, TB_UNKNOWN);
	assert_int_equal(r->readies.items[0].latency_ns, 40);
	assert_int_equal(r->readies.items[1].effect, TB_READY_REDUNDANT);
}

TEST(at_equal_times_a_cause_goes_before_its_effect)
{
	for (unsigned int waker = 0; waker < 2; waker++) {
		const struct reading *r;

		start(2, 64);
		switch_at(waker, 10, 1, TB_WAIT, 2);
		fill(waker, 50, 1);
		ready_at(waker, 50, 1);
		switch_at(!waker, 50, 0, TB_PREEMPTED, 1);
		switch_at(waker, 80, 2, TB_PREEMPTED, 0);
		switch_at(!waker, 80, 1, TB_WAIT, 2);
		r = read_trace(path);
		assert_times(&r->switches.items[1], 40, 0, 30);
		assert_int_equal(r->switches.items[1].readier->id, 2);
		assert_times(&r->switches.items[3], 0, 0, TB_UNKNOWN);
		assert_null(tb_trace_warning(r->trace, 0));
	}
}

TEST(an_interrupt_with_no_exit_is_named_and_ends_at_the_switch)
{
	const struct reading *r;

	start(1, 64);
	switch_at(0, 0, 0, TB_PREEMPTED, 1);
	fake_at(0, 100);
	tb_irq_enter(5);
	fake_at(0, 110);
	tb_irq_enter(7);
	fake_at(0, 140);
	tb_irq_exit(7);
	switch_at(0, 150, 1, TB_PREEMPTED, 2);
	ready_at(0, 900, 3);
	switch_at(0, 1000, 2, TB_WAIT, 1);

	r = read_trace(path);
	assert_int_equal(r->irqs.items[0].self_ns, 30);
	assert_int_equal(r->irqs.items[1].self_ns, 20);
	assert_false(r->irqs.items[1].has_exit);
	assert_int_equal(r->switches.items[0].irq_ns, 50);
	assert_int_equal(r->switches.items[1].irq_ns, 0);
	assert_false(r->readies.items[0].in_irq);
	assert_true(reading_says(r, "interrupt 5 was entered and not exited"));
}

TEST(a_kernel_may_switch_inside_an_interrupt)
{
	start(1, 64);
	tb_irq_enter(5);
	switch_at(0, 10, 1, TB_PREEMPTED, 2);
	tb_irq_exit(5);
	switch_at(0, 20, 2, TB_WAIT, 1);
	assert_null(tb_trace_warning(read_trace(path)->trace, 0));
}

TEST(an_unhooked_switch_is_reported_and_makes_up_no_run)
{
	const struct reading *r;

	start(1, 64);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	switch_at(0, 50, 2, TB_WAIT, 3);
	r = read_trace(path);
	assert_int_equal(r->switches.count, 2);
	assert_int_equal(r->switches.items[0].run_ns, TB_UNKNOWN);
	assert_true(reading_says(r, "a switch path lacks tb_switch()"));
}

TEST(a_name_outlasts_ten_wraps_with_a_wide_or_a_narrow_tsc)
{
	for (uint32_t bits = 32; bits <= 64; bits += 32) {
		struct tb_config config = fake_config(1, 16);
		const struct reading *r;

		config.tsc_bits = bits;
		path = fake_start(config);
		tb_thread_create(1, "old", 1);
		tb_thread_name(1, "net");
		fill(0, 10, 160);
		switch_at(0, 500, 0, TB_PREEMPTED, 1);
		tb_thread_name(1, "new");
		switch_at(0, 600, 1, TB_WAIT, 0);
		r = read_trace(path);
		assert_string_equal(r->switches.items[0].next_name, "net");
		assert_string_equal(r->switches.items[1].prev_name, "new");
		assert_ptr_equal(r->switches.items[0].next, r->switches.items[1].prev);
	}
}

TEST(a_reused_address_is_another_thread_even_if_its_creation_is_overwritten)
{
	const struct reading *r;

	start(2, 16);
	tb_thread_create(0x20001000, "net", 1);
	switch_at(1, 10, 0, TB_PREEMPTED, 0x20001000);
	switch_at(1, 20, 0x20001000, TB_WAIT, 0);
	fake_at(0, 30);
	tb_thread_exit(0x20001000);
	tb_thread_create(0x20001000, "usb", 1);
	switch_at(1, 40, 0, TB_PREEMPTED, 0x20001000);
	fill(0, 100, 40);

	r = read_trace(path);
	assert_string_equal(r->switches.items[0].next->name, "net");
	assert_string_equal(r->switches.items[2].next->name, "usb");
}

TEST(shares_are_of_the_window_that_all_rings_cover)
{
	struct totals totals = { 0 };
	struct tb_trace *trace;

	start(2, 16);
	switch_at(1, 0, 0, TB_PREEMPTED, 1);
	fill(0, 1, 100);
	switch_at(0, 9000, 0, TB_PREEMPTED, 2);
	fill(0, 9001, 14);
	switch_at(0, 10000, 2, TB_WAIT, 0);
	switch_at(1, 10000, 1, TB_WAIT, 0);

	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(totals_attach(&totals, trace, NULL), TB_OK);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	assert_int_equal(tb_trace_info(trace)->common_ns, 9000);
	assert_int_equal(tb_trace_cpu(trace, 1)->first_ns, 0);
	assert_int_equal(totals.share.run_ns, 2000);
	assert_int_equal(totals.threads.items[tb_trace_thread(trace, 0, 1)->index].run_ns.total,
			 10000);
	totals_free(&totals);
	tb_trace_close(trace);
}

TEST(masking_the_tick_keeps_the_schedule_and_the_source_of_a_wake_up)
{
	const struct reading *r;

	start(1, 16);
	switch_at(0, 10, 1, TB_WAIT, 2);
	tb_disable(TB_CLASS_IRQ);
	for (int tick = 0; tick < 100; tick++) {
		tb_irq_enter(15);
		if (tick == 50)
			ready_at(0, 60, 1);
		tb_irq_exit(15);
	}
	switch_at(0, 100, 2, TB_PREEMPTED, 1);

	r = read_trace(path);
	assert_int_equal(r->switches.items[0].run_ns, 90);
	assert_int_equal(r->switches.items[0].irq_ns, TB_UNKNOWN);
	assert_times(&r->switches.items[1], 50, 40, TB_UNKNOWN);
	assert_true(r->switches.items[1].readied_in_irq);
}

TEST(a_time_with_the_schedulers_class_off_is_a_gap_and_an_empty_ring_is_not)
{
	const struct reading *r;

	start(2, 64);
	switch_at(0, 10, 1, TB_PREEMPTED, 2);
	switch_at(0, 20, 2, TB_PREEMPTED, 1);
	tb_disable(TB_CLASS_SCHED);
	switch_at(0, 30, 1, TB_PREEMPTED, 2);
	switch_at(0, 40, 2, TB_PREEMPTED, 1);
	tb_enable(TB_CLASS_SCHED);
	switch_at(0, 50, 1, TB_PREEMPTED, 2);

	r = read_trace(path);
	assert_int_equal(r->gaps.count, 1);
	assert_times(&r->switches.items[1], 0, 10, TB_UNKNOWN);
	assert_times(&r->switches.items[2], TB_UNKNOWN, TB_UNKNOWN, TB_UNKNOWN);
}

static int64_t read_tsc_times(uintptr_t factor)
{
	return (int64_t)(fake.tsc * factor);
}

TEST(a_counters_gain_is_unknown_across_a_change_of_reader)
{
	static const struct tb_counter twice = { "twice", read_tsc_times, NULL, 2 };
	static const struct tb_counter thrice = { "thrice", read_tsc_times, NULL, 3 };
	const struct reading *r;

	start(2, 64);
	tb_set_counter(0, &twice);
	switch_at(1, 10, 0, TB_PREEMPTED, 1);
	switch_at(1, 20, 1, TB_PREEMPTED, 2);
	fake_at(0, 25);
	tb_set_counter(0, &thrice);
	switch_at(1, 30, 2, TB_PREEMPTED, 1);
	switch_at(1, 40, 1, TB_PREEMPTED, 2);

	r = read_trace(path);
	assert_int_equal(r->switches.items[0].pmc[0], 20);
	assert_int_equal(r->switches.items[0].pmc[1], TB_UNKNOWN);
	assert_int_equal(r->switches.items[1].pmc[0], TB_UNKNOWN);
	assert_int_equal(r->switches.items[2].pmc[0], 30);
}

TEST(interrupt_time_is_unknown_while_interrupts_are_not_traced)
{
	const struct reading *r;

	start(1, 64);
	tb_irq_enter(15);
	tb_irq_exit(15);
	tb_disable(TB_CLASS_IRQ);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	switch_at(0, 20, 1, TB_WAIT, 2);
	tb_enable(TB_CLASS_IRQ);
	switch_at(0, 30, 2, TB_WAIT, 3);
	switch_at(0, 40, 3, TB_WAIT, 0);

	r = read_trace(path);
	assert_int_equal(r->switches.items[0].irq_ns, TB_UNKNOWN);
	assert_int_equal(r->switches.items[1].irq_ns, TB_UNKNOWN);
	assert_int_equal(r->switches.items[2].irq_ns, 0);
}

static struct tb_trace *sum_up(struct totals *totals)
{
	struct tb_trace *trace;

	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(totals_attach(totals, trace, NULL), TB_OK);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	return trace;
}

TEST(interrupt_time_is_unknown_before_interrupts_are_first_traced)
{
	struct tb_config config = fake_config(1, 64);
	struct totals totals = { 0 };
	struct tb_trace *trace;

	config.disabled = TB_CLASS_IRQ;
	path = fake_start(config);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	switch_at(0, 20, 1, TB_WAIT, 0);
	tb_enable(TB_CLASS_IRQ);
	tb_irq_enter(15);
	tb_irq_exit(15);

	trace = sum_up(&totals);
	assert_int_equal(
		totals_irq_ns(&totals, &totals.threads.items[tb_trace_thread(trace, 0, 1)->index]),
		TB_UNKNOWN);
	totals_free(&totals);
	tb_trace_close(trace);
}

TEST(shares_end_where_a_ring_that_discards_is_full)
{
	struct tb_config config = fake_config(2, 16);
	struct totals totals = { 0 };
	struct tb_trace *trace;

	config.flags = TB_CONFIG_DISCARD;
	path = fake_start(config);
	switch_at(1, 0, 0, TB_PREEMPTED, 1);
	switch_at(0, 0, 0, TB_PREEMPTED, 2);
	fill(0, 1, 14);
	switch_at(0, 1000, 2, TB_WAIT, 0);
	fill(0, 1001, 5);
	switch_at(1, 10000, 1, TB_WAIT, 3);
	switch_at(1, 20000, 3, TB_WAIT, 0);

	trace = sum_up(&totals);
	assert_int_equal(tb_trace_info(trace)->common_until_ns, 1000);
	assert_int_equal(totals.share.run_ns, 2000);
	assert_false(totals.threads.items[tb_trace_thread(trace, 0, 3)->index].has_share);
	totals_free(&totals);
	tb_trace_close(trace);
}

TEST(a_counter_that_outruns_the_tsc_is_unknown_where_it_may_have_wrapped)
{
	static const struct tb_counter cycles = { "cycles", read_tsc_times, NULL, 100 };
	struct tb_config config = fake_config(1, 64);
	const struct reading *r;

	/* A timer of 24 MHz and a core of 2.4 GHz, whose count wraps in under 2 s. */
	config.tsc_hz = 24000000;
	path = fake_start(config);
	tb_set_counter(0, &cycles);
	switch_at(0, 24000, 0, TB_PREEMPTED, 1);
	switch_at(0, 48000, 1, TB_PREEMPTED, 2);
	switch_at(0, 48000 + 3 * config.tsc_hz, 2, TB_PREEMPTED, 1);
	switch_at(0, 48000 + 7 * config.tsc_hz / 2, 1, TB_PREEMPTED, 2);

	r = read_trace(path);
	assert_int_equal(r->switches.items[0].pmc[0], 2400000);
	assert_int_equal(r->switches.items[1].pmc[0], TB_UNKNOWN);
	assert_int_equal(r->switches.items[2].pmc[0], 1200000000);
}

static int64_t read_own_count(uintptr_t argument)
{
	(void)argument;
	return tb_port_context() == 9 ? 5 : (int64_t)fake.tsc;
}

TEST(a_bystanders_own_count_is_no_part_of_a_run)
{
	static const struct tb_counter own = { "own", read_own_count, NULL, 0 };

	/* In a process each thread has its own counters, and any of them may log on this CPU. */
	start(1, 64);
	tb_buffer()->pid = 9;
	tb_set_counter(0, &own);
	switch_at(0, 100, 0, TB_PREEMPTED, 1);
	tb_set_context(9);
	fill(0, 110, 1);
	tb_set_context(1);
	switch_at(0, 130, 1, TB_WAIT, 0);
	assert_int_equal(read_trace(path)->switches.items[0].pmc[0], 30);
}

RUN_TESTS(cmocka_unit_test(a_second_ready_event_changes_nothing),
	  cmocka_unit_test(at_equal_times_a_cause_goes_before_its_effect),
	  cmocka_unit_test(an_interrupt_with_no_exit_is_named_and_ends_at_the_switch),
	  cmocka_unit_test(a_kernel_may_switch_inside_an_interrupt),
	  cmocka_unit_test(an_unhooked_switch_is_reported_and_makes_up_no_run),
	  cmocka_unit_test(a_name_outlasts_ten_wraps_with_a_wide_or_a_narrow_tsc),
	  cmocka_unit_test(a_reused_address_is_another_thread_even_if_its_creation_is_overwritten),
	  cmocka_unit_test(shares_are_of_the_window_that_all_rings_cover),
	  cmocka_unit_test(masking_the_tick_keeps_the_schedule_and_the_source_of_a_wake_up),
	  cmocka_unit_test(a_time_with_the_schedulers_class_off_is_a_gap_and_an_empty_ring_is_not),
	  cmocka_unit_test(a_counters_gain_is_unknown_across_a_change_of_reader),
	  cmocka_unit_test(interrupt_time_is_unknown_while_interrupts_are_not_traced),
	  cmocka_unit_test(interrupt_time_is_unknown_before_interrupts_are_first_traced),
	  cmocka_unit_test(shares_end_where_a_ring_that_discards_is_full),
	  cmocka_unit_test(a_counter_that_outruns_the_tsc_is_unknown_where_it_may_have_wrapped),
	  cmocka_unit_test(a_bystanders_own_count_is_no_part_of_a_run))
