/* What a profile and its exports answer: by frame, too early, and where the trace does not say. */
#include "profile_fixture.h"
#include "reader/export/exporter.h"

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

RUN_TESTS(cmocka_unit_test(what_the_trace_does_not_show_is_unknown),
	  cmocka_unit_test(a_call_counts_in_the_frames_that_are_open_when_it_returns),
	  cmocka_unit_test(too_early_and_no_data_and_empty_are_three_answers),
	  cmocka_unit_test(an_export_across_a_change_of_the_clock_is_in_nanoseconds),
	  cmocka_unit_test(with_no_rate_the_ticks_are_not_passed_off_as_nanoseconds),
	  cmocka_unit_test(a_frame_with_only_the_inner_calls_of_a_recursion_has_no_total))
