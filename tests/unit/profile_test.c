/* The profile of hand-made traces, written by the real runtime. A tick is a nanosecond. */
#include <string.h>
#include <tbuf/profile.h>

#include "port/fake.h"
#include "reader/output/exporter.h"
#include "unit.h"

enum {
	A = 1,
	B,
	C,
	ISR
};
enum {
	WORKER = 11,
	OTHER
};

static const char *path;
static struct tb_trace *trace;
static struct tb_profile *profile;
static uint32_t count;

static void start(uint32_t cpus, uint32_t slots)
{
	path = fake_start(fake_config(cpus, slots));
	tb_name_function(A, "a");
	tb_name_function(B, "b");
	tb_name_function(C, "c");
	tb_name_function(ISR, "isr");
	tb_set_context(WORKER);
}

static void at(uint64_t ns)
{
	fake_at(fake.cpu, ns);
}

static void enter(uint64_t ns, uintptr_t function)
{
	at(ns);
	tb_function_enter(function);
}

static void leave(uint64_t ns, uintptr_t function)
{
	at(ns);
	tb_function_exit(function);
}

/* As the compiler's hooks would write it. */
static void marked(uint64_t ns, uint32_t type, uintptr_t function, uint32_t stack, uint32_t site)
{
	at(ns);
	tb_put_values_(type, function, TB_CALL_MARK(stack, site));
}

static void switch_to(uint64_t ns, uintptr_t prev, uintptr_t next)
{
	at(ns);
	tb_switch(prev, 0, TB_PREEMPTED, next, 0);
}

static void request(uint32_t flags)
{
	tb_trace_close(trace);
	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(tb_profile_request(trace, flags, &profile, NULL), TB_OK);
}

static void process(uint32_t flags)
{
	request(flags);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	assert_int_equal(tb_profile_count(profile, &count, NULL), TB_OK);
}

static uint32_t id_of(const char *name)
{
	for (uint32_t id = 0; id < count; id++)
		if (!strcmp(tb_profile_function(profile, id), name))
			return id;
	return TB_PROFILE_NO_ID;
}

static struct tb_profile_figures total(const char *name)
{
	const struct tb_profile_figures *figures =
		tb_profile_figures(profile, id_of(name), TB_FRAME_TOTAL);

	assert_non_null(figures);
	return *figures;
}

/* With NULL, the calls that have no known caller. */
static uint64_t calls_from(const char *caller_name, const char *name)
{
	const struct tb_profile_caller *caller;
	size_t cursor = 0;

	while ((caller = tb_profile_callers(profile, id_of(name), TB_FRAME_TOTAL, &cursor)))
		if (caller->id == (caller_name ? id_of(caller_name) : TB_PROFILE_NO_ID))
			return caller->calls;
	return 0;
}

#define assert_times(name, calls_, total_, self_)               \
	do {                                                    \
		assert_int_equal(total(name).calls, calls_);    \
		assert_int_equal(total(name).total_ns, total_); \
		assert_int_equal(total(name).self_ns, self_);   \
	} while (0)

TEST(recursion_counts_every_call_and_its_time_once)
{
	start(1, 64);
	enter(100, A);
	enter(110, A);
	enter(130, B);
	leave(170, B);
	leave(180, A);
	leave(200, A);
	process(0);

	assert_times("a", 2, 100, 60);
	assert_times("b", 1, 40, 40);
	assert_int_equal(total("a").total_ticks, 100);
	assert_int_equal(total("a").self_ticks, 60);
	assert_int_equal(total("a").min_ns, 70);
	assert_int_equal(total("a").max_ns, 100);
	assert_int_equal(calls_from("a", "a"), 1);
	assert_int_equal(calls_from(NULL, "a"), 1);
}

TEST(what_the_trace_does_not_show_is_unknown)
{
	start(1, 64);
	enter(100, A);
	leave(200, A);
	process(0);

	assert_int_equal(total("a").cpu_ns, TB_UNKNOWN);
	assert_int_equal(total("a").pmc[0], TB_UNKNOWN);
	assert_int_equal(tb_profile_line(profile, 0), TB_UNKNOWN);
	assert_null(tb_profile_source(profile, 0));
	assert_int_equal(tb_profile_calls(profile, 1, TB_FRAME_TOTAL), TB_UNKNOWN);
	assert_int_equal(tb_profile_calls(profile, 0, 0), TB_UNKNOWN);
}

TEST(an_outer_exit_closes_and_flags_the_calls_inside)
{
	start(1, 64);
	enter(100, A);
	enter(110, B);
	enter(130, C);
	leave(200, A);
	process(0);

	assert_times("a", 1, 100, 10);
	assert_times("b", 1, 90, 20);
	assert_int_equal(total("a").incomplete, 0);
	assert_int_equal(total("b").incomplete, 1);
	assert_int_equal(total("c").incomplete, 1);
	assert_int_equal(total("c").max_ns, TB_UNKNOWN);
}

TEST(a_tail_exit_and_an_entry_with_arguments_pair_up)
{
	start(1, 64);
	at(100);
	tb_function_enter_args(A, 1, 2, 3);
	at(150);
	tb_function_tail_exit(A);
	enter(150, B);
	leave(170, B);
	process(0);

	assert_times("a", 1, 50, 50);
	assert_int_equal(total("a").incomplete, 0);
	assert_int_equal(calls_from(NULL, "b"), 1);
}

TEST(a_longjmp_through_a_recursion_returns_from_the_right_level)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, A, 9000, 1);
	marked(110, TB_EV_FUNCTION_ENTER, A, 8900, 2);
	marked(120, TB_EV_FUNCTION_ENTER, A, 8800, 2);
	marked(200, TB_EV_FUNCTION_EXIT, A, 0, 1);
	process(0);

	assert_int_equal(total("a").incomplete, 2);
	assert_int_equal(total("a").max_ns, 100);
}

TEST(a_call_after_a_longjmp_belongs_to_the_function_that_was_jumped_to)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, A, 9000, 1);
	marked(110, TB_EV_FUNCTION_ENTER, B, 8900, 2);
	marked(120, TB_EV_FUNCTION_ENTER, B, 8800, 3);
	marked(150, TB_EV_FUNCTION_ENTER, C, 8900, 4);
	process(0);

	assert_int_equal(calls_from("a", "c"), 1);
	assert_int_equal(total("b").total_ns, 40);
}

TEST(inlining_and_another_stack_are_not_taken_for_a_longjmp)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, A, 9000, 1);
	at(110);
	tb_put_values_(TB_EV_FUNCTION_ENTER, B, TB_CALL_MARK(9000, 1));
	marked(120, TB_EV_FUNCTION_ENTER, ISR, 70000, 2);
	process(0);

	assert_int_equal(calls_from("a", "b"), 1);
	assert_int_equal(calls_from("b", "isr"), 1);
}

static uint32_t reading;

static int64_t read_counter(uintptr_t argument __attribute__((unused)))
{
	return reading;
}

TEST(preemption_is_in_the_elapsed_time_and_not_in_the_cpu_time_or_the_counters)
{
	static const struct tb_counter counter = { "things", read_counter, NULL, 0 };

	start(1, 64);
	tb_set_counter(0, &counter);
	reading = UINT32_MAX - 1;
	enter(1000000, A);
	reading += 5;
	switch_to(1400000, WORKER, OTHER);
	reading += 1000;
	switch_to(10400000, OTHER, WORKER);
	reading += 2;
	leave(11000000, A);
	process(0);

	assert_int_equal(total("a").total_ns, 10000000);
	assert_int_equal(total("a").cpu_ns, 1000000);
	assert_int_equal(total("a").pmc[0], 7);
	assert_int_equal(total("a").pmc[1], TB_UNKNOWN);
}

TEST(a_call_follows_its_thread_to_another_cpu)
{
	start(2, 64);
	enter(100, A);
	switch_to(130, WORKER, 0);
	fake_at(1, 0);
	switch_to(500, 0, WORKER);
	leave(520, A);
	process(0);

	assert_times("a", 1, 420, 420);
	assert_int_equal(total("a").cpu_ns, 50);
}

TEST(a_switch_that_is_not_hooked_leaves_the_cpu_time_unknown)
{
	start(1, 64);
	enter(100, A);
	switch_to(130, WORKER, OTHER);
	tb_set_context(WORKER);
	leave(520, A);
	process(0);

	assert_int_equal(total("a").total_ns, 420);
	assert_int_equal(total("a").cpu_ns, TB_UNKNOWN);
}

static void interrupted_call(void)
{
	switch_to(50, 0, WORKER);
	enter(100, A);
	at(110);
	tb_irq_enter(5);
	enter(120, ISR);
	leave(150, ISR);
	at(160);
	tb_irq_exit(5);
	leave(200, A);
	process(0);
}

TEST(an_interrupt_has_its_own_stack)
{
	start(1, 64);
	interrupted_call();

	assert_times("a", 1, 100, 100);
	assert_int_equal(total("a").cpu_ns, 50);
	assert_int_equal(total("isr").cpu_ns, 30);
	assert_int_equal(calls_from(NULL, "isr"), 1);
}

TEST(with_its_class_off_an_interrupt_shows_by_its_calls)
{
	start(1, 64);
	tb_disable(TB_CLASS_IRQ);
	interrupted_call();

	assert_int_equal(total("a").cpu_ns, 70);
	assert_int_equal(calls_from(NULL, "isr"), 1);
}

TEST(an_exit_whose_entry_was_overwritten_is_skipped_and_counted)
{
	bool warned = false;

	start(1, 8);
	enter(10, A);
	for (uint64_t i = 1; i <= 10; i++) {
		enter(100 * i, B);
		leave(100 * i + 30, B);
	}
	leave(2000, A);
	process(0);

	assert_int_equal(count, 1);
	assert_times("b", 3, 90, 90);
	for (size_t i = 0; tb_trace_warning(trace, i); i++)
		warned |=
			strstr(tb_trace_warning(trace, i), "for want of their entries: 2") != NULL;
	assert_true(warned);
}

TEST(no_call_is_made_up_across_lost_entries)
{
	start(1, 64);
	enter(100, A);
	leave(110, A);
	enter(200, A);
	leave(210, A);
	enter(900, A);
	leave(910, A);
	fake_slot(0, 3)->seal ^= 1;
	fake_slot(0, 4)->seal ^= 1;
	process(0);

	assert_times("a", 2, 10, 10);
	assert_int_equal(total("a").incomplete, 1);
	assert_int_equal(total("a").max_ns, 10);
}

TEST(loss_on_one_cpu_spares_a_thread_that_stayed_on_another)
{
	start(2, 8);
	enter(100, A);
	leave(150, A);
	enter(160, A);
	leave(5000, A);
	fake_at(1, 0);
	tb_set_context(OTHER);
	for (uint64_t i = 1; i <= 20; i++) {
		at(100 * i);
		tb_event(1);
	}
	process(0);

	assert_times("a", 2, 4890, 4890);
	assert_int_equal(total("a").incomplete, 0);
}

TEST(a_reused_thread_id_starts_a_new_stack)
{
	start(1, 64);
	tb_thread_create(WORKER, "net", 0);
	enter(100, A);
	tb_thread_exit(WORKER);
	at(200);
	tb_switch(WORKER, 0, TB_EXITED, 0, 0);
	tb_thread_create(WORKER, "usb", 0);
	switch_to(300, 0, WORKER);
	enter(400, A);
	leave(450, A);
	process(TB_PROFILE_BY_THREAD);

	assert_int_equal(count, 2);
	assert_string_equal(tb_profile_thread(profile, 0)->name, "net");
	assert_int_equal(tb_profile_time(profile, 0, TB_FRAME_TOTAL), 100);
	assert_string_equal(tb_profile_thread(profile, 1)->name, "usb");
	assert_int_equal(tb_profile_time(profile, 1, TB_FRAME_TOTAL), 50);
}

TEST(a_call_counts_in_the_frames_that_are_open_when_it_returns)
{
	start(1, 64);
	enter(50, A);
	at(100);
	tb_frame_begin("render");
	leave(150, A);
	tb_frame_begin("audio");
	enter(160, B);
	leave(170, B);
	enter(180, C);
	at(200);
	tb_frame_end("render");
	tb_frame_begin("render");
	leave(300, C);
	process(0);

	assert_string_equal(tb_profile_frame(profile, 1)->name, "audio");
	assert_int_equal(tb_profile_frame(profile, 0)->duration_ns, 100);
	assert_int_equal(tb_profile_frame(profile, 2)->number, 2);
	assert_int_equal(tb_profile_frame(profile, 2)->duration_ns, TB_UNKNOWN);
	assert_null(tb_profile_frame(profile, 3));
	assert_int_equal(tb_profile_time(profile, id_of("a"), 0), 100);
	assert_int_equal(tb_profile_calls(profile, id_of("a"), 1), 0);
	assert_int_equal(tb_profile_calls(profile, id_of("b"), 0), 1);
	assert_int_equal(tb_profile_calls(profile, id_of("b"), 1), 1);
	assert_int_equal(tb_profile_calls(profile, id_of("c"), 0), 0);
	assert_int_equal(tb_profile_function_time(profile, id_of("c"), 2), 120);
}

TEST(too_early_and_no_data_and_empty_are_three_answers)
{
	struct tb_error error;

	start(1, 64);
	tb_event(1);
	request(0);
	assert_int_equal(tb_profile_count(profile, &count, &error), TB_E_USAGE);
	assert_null(tb_profile_figures(profile, 0, TB_FRAME_TOTAL));
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	assert_int_equal(tb_profile_count(profile, &count, &error), TB_E_NO_DATA);
	assert_int_equal(tb_profile_request(trace, 0, &profile, &error), TB_E_USAGE);

	leave(100, A);
	process(0);
	assert_int_equal(count, 0);
}

TEST(with_switches_masked_the_cpu_time_is_unknown)
{
	start(1, 64);
	switch_to(50, 0, WORKER);
	tb_disable(TB_CLASS_SCHED);
	enter(100, A);
	switch_to(130, WORKER, OTHER);
	switch_to(180, OTHER, WORKER);
	leave(200, A);
	process(0);

	assert_int_equal(total("a").total_ns, 100);
	assert_int_equal(total("a").cpu_ns, TB_UNKNOWN);
}

TEST(firmware_can_give_its_build_id)
{
	static const uint8_t id[TB_BUILD_ID_MAX + 1] = { 1, 2, 3 };

	start(1, 64);
	assert_int_equal(tb_set_build_id(id, sizeof(id)), TB_ERR_ARGUMENT);
	assert_int_equal(tb_set_build_id(id, 3), 0);
	assert_int_equal(tb_buffer()->build_id_bytes, 3);
	assert_memory_equal(tb_buffer()->build_id, id, 3);
}

extern const struct exporter xray_yaml_exporter;

TEST(an_export_across_a_change_of_the_clock_is_in_nanoseconds)
{
	static struct writer out = { .fd = -1 };
	struct export_request export = { .out = &out };

	start(1, 64);
	enter(1000000, A);
	at(2000000);
	tb_clock_change(250000000);
	leave(3000000, A);
	request(0);

	out.at = out.buffer;
	export.trace = trace;
	assert_int_equal(xray_yaml_exporter.run(&export, NULL), TB_OK);
	assert_non_null(strstr(out.buffer, "cycle-frequency: 1000000000\n"));
	assert_non_null(strstr(out.buffer, "function-enter, tsc: 1000000,"));
	assert_non_null(strstr(out.buffer, "function-exit, tsc: 6000000,"));
}

static int export_with(const char *name)
{
	static const struct selection everything;
	static struct writer out;
	struct export_request request = { .out = &out, .selection = &everything };
	const struct exporter *const *exporter = exporters;

	while (strcmp((*exporter)->name, name) != 0)
		exporter++;
	out.at = out.buffer;
	tb_trace_close(trace);
	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	request.trace = trace;
	return (*exporter)->run(&request, NULL);
}

TEST(with_no_rate_the_ticks_are_not_passed_off_as_nanoseconds)
{
	struct tb_config config = fake_config(1, 64);
	size_t cursor = 0;

	config.tsc_hz = 0;
	path = fake_start(config);
	tb_name_function(A, "a");
	tb_frame_begin("turn");
	enter(100, A);
	leave(350, A);
	tb_frame_end("turn");
	process(0);

	assert_int_equal(tb_profile_time(profile, 0, TB_FRAME_TOTAL), TB_UNKNOWN);
	assert_times("a", 1, TB_UNKNOWN, TB_UNKNOWN);
	assert_int_equal(total("a").self_ticks, 250);
	assert_int_equal(total("a").max_ns, TB_UNKNOWN);
	assert_int_equal(tb_profile_callers(profile, 0, TB_FRAME_TOTAL, &cursor)->self_ns,
			 TB_UNKNOWN);
	assert_int_equal(tb_profile_frame(profile, 0)->duration_ns, TB_UNKNOWN);
	assert_int_equal(export_with("folded"), TB_E_NO_DATA);
	assert_int_equal(export_with("xray-yaml"), TB_E_NO_DATA);
}

TEST(a_frame_with_only_the_inner_calls_of_a_recursion_has_no_total)
{
	start(1, 64);
	enter(100, A);
	tb_frame_begin("inner");
	enter(110, A);
	leave(150, A);
	tb_frame_end("inner");
	leave(200, A);
	process(0);

	assert_int_equal(tb_profile_time(profile, 0, 0), TB_UNKNOWN);
	assert_int_equal(tb_profile_function_time(profile, 0, 0), 40);
	assert_int_equal(tb_profile_figures(profile, 0, 0)->self_ticks, 40);
	assert_times("a", 2, 100, 100);
}

static void random_event(uint64_t *seed, uint64_t *entries)
{
	uintptr_t function = A + random_below(seed, 3);
	uint64_t choice = random_below(seed, 12);
	uint32_t place = (uint32_t)random_below(seed, 4);

	fake_at((unsigned int)random_below(seed, 2), fake.tsc + random_below(seed, 50));
	*entries += choice < 4;
	if (choice < 8)
		marked(fake.tsc, choice < 4 ? TB_EV_FUNCTION_ENTER : TB_EV_FUNCTION_EXIT, function,
		       place * 16, place);
	else if (choice == 8)
		tb_switch(random_below(seed, 4), 0, random_below(seed, 3), place, 0);
	else if (choice == 9)
		tb_irq_enter(place);
	else if (choice == 10)
		tb_irq_exit(place);
	else
		tb_set_context(place);
}

TEST(whatever_the_order_of_events_each_entry_is_one_call_and_times_add_up)
{
	uint64_t seed = 7;

	for (int round = 0; round < 100; round++) {
		uint64_t entries = 0, calls = 0, self = 0, longest = 0;

		start(2, 512);
		for (int i = 0; i < 300; i++)
			random_event(&seed, &entries);
		process(0);

		for (uint32_t id = 0; id < count; id++) {
			const struct tb_profile_figures *f =
				tb_profile_figures(profile, id, TB_FRAME_TOTAL);

			assert_true(f->self_ns <= f->total_ns);
			assert_true(f->cpu_ns == TB_UNKNOWN || f->cpu_ns <= f->total_ns);
			calls += f->calls;
			self += f->self_ns;
			longest = f->total_ns > longest ? f->total_ns : longest;
		}
		assert_int_equal(calls, entries);
		assert_true(longest <= self);
	}
}

RUN_TESTS(
	cmocka_unit_test(an_export_across_a_change_of_the_clock_is_in_nanoseconds),
	cmocka_unit_test(with_no_rate_the_ticks_are_not_passed_off_as_nanoseconds),
	cmocka_unit_test(a_frame_with_only_the_inner_calls_of_a_recursion_has_no_total),
	cmocka_unit_test(with_switches_masked_the_cpu_time_is_unknown),
	cmocka_unit_test(firmware_can_give_its_build_id),
	cmocka_unit_test(recursion_counts_every_call_and_its_time_once),
	cmocka_unit_test(what_the_trace_does_not_show_is_unknown),
	cmocka_unit_test(an_outer_exit_closes_and_flags_the_calls_inside),
	cmocka_unit_test(a_tail_exit_and_an_entry_with_arguments_pair_up),
	cmocka_unit_test(a_longjmp_through_a_recursion_returns_from_the_right_level),
	cmocka_unit_test(a_call_after_a_longjmp_belongs_to_the_function_that_was_jumped_to),
	cmocka_unit_test(inlining_and_another_stack_are_not_taken_for_a_longjmp),
	cmocka_unit_test(preemption_is_in_the_elapsed_time_and_not_in_the_cpu_time_or_the_counters),
	cmocka_unit_test(a_call_follows_its_thread_to_another_cpu),
	cmocka_unit_test(a_switch_that_is_not_hooked_leaves_the_cpu_time_unknown),
	cmocka_unit_test(an_interrupt_has_its_own_stack),
	cmocka_unit_test(with_its_class_off_an_interrupt_shows_by_its_calls),
	cmocka_unit_test(an_exit_whose_entry_was_overwritten_is_skipped_and_counted),
	cmocka_unit_test(no_call_is_made_up_across_lost_entries),
	cmocka_unit_test(loss_on_one_cpu_spares_a_thread_that_stayed_on_another),
	cmocka_unit_test(a_reused_thread_id_starts_a_new_stack),
	cmocka_unit_test(a_call_counts_in_the_frames_that_are_open_when_it_returns),
	cmocka_unit_test(too_early_and_no_data_and_empty_are_three_answers),
	cmocka_unit_test(whatever_the_order_of_events_each_entry_is_one_call_and_times_add_up))
