/* The public reader library: streams, schedules and pending results, on each kind of source. */
#include "library_fixture.h"

/* Each stream in both its forms. */
#define FORMS(name, on, say)                                                   \
	static enum tb_next name##_event(void *user, const void *event)        \
	{                                                                      \
		return say(user, event);                                       \
	}                                                                      \
	static int name##_callback(enum tb_schedule schedule, struct log *log) \
	{                                                                      \
		return on(trace, schedule, say, log, &error);                  \
	}

FORMS(switches, tb_trace_on_switch_events, say_switch)
FORMS(compact, tb_trace_on_compact_switches, say_batch)
FORMS(data, tb_trace_on_switch_data, say_data)
FORMS(readies, tb_trace_on_ready_events, say_ready)
FORMS(branches, tb_trace_on_branches, say_branches)
FORMS(entries, tb_trace_on_entries, say_entry)

static const struct stream {
	enum tb_stream stream;
	enum tb_next (*event)(void *user, const void *event);
	int (*callback)(enum tb_schedule schedule, struct log *log);
	const char *expected;
} streams[] = {
	{ TB_STREAM_SWITCH_EVENTS, switches_event, switches_callback,
	  "250:0/0/0>1/3 400:1/3/18>2/4 600:2/4/17>1/3 700:1/-5/1>2/4 " },
	{ TB_STREAM_COMPACT_SWITCHES, compact_event, compact_callback,
	  "250:0/0/0,-1 400:1/3/18,-1 600:2/4/17,100 700:1/-5/1,0 since -1, then b " },
	{ TB_STREAM_SWITCH_DATA, data_event, data_callback,
	  "250:a,-1,50,150<0 400:b,-1,100,200<1 600:a,100,100,100<2 700:b,0,100,-1<2 " },
	{ TB_STREAM_READY_EVENTS, readies_event, readies_callback,
	  "200:a<0 300:b<1 310:b<1 500:a<2 520:b<2 " },
	{ TB_STREAM_BRANCHES, branches_event, branches_callback,
	  "10>20,7,1 11>21,7,2 at 99 in b at 450 " },
	{ TB_STREAM_ENTRIES, entries_event, entries_callback,
	  "100 110 200 250 300 310 400 450 500 520 600 700 " },
};

#define STREAMS (sizeof(streams) / sizeof(streams[0]))

static void consume(const struct stream *stream, enum tb_schedule schedule, struct log *log,
		    enum tb_next answer)
{
	struct tb_consumer consumer = { .size = sizeof(consumer),
					.user = log,
					.begin = say_begin,
					.event = stream->event,
					.gap = say_gap,
					.end = say_end,
					.schedule = schedule };

	start_log(log, answer);
	assert_int_equal(tb_trace_consume(trace, stream->stream, &consumer, &error), TB_OK);
}

static void process_and_close(void)
{
	assert_int_equal(tb_trace_process(trace, &error), TB_OK);
	tb_trace_close(trace);
}

/* Bit 2n of `chosen` is stream n in the first pass, and the next bit that in the second. */
static void check_streams(enum source_kind kind, uint32_t chosen)
{
	struct log callbacks[2 * STREAMS], objects[2 * STREAMS];
	char framed[sizeof(objects[0].buffer)];

	open_as(kind);
	for (size_t i = 0; i < 2 * STREAMS; i++) {
		enum tb_schedule schedule = i % 2 ? TB_SECOND_PASS : TB_FIRST_PASS;

		if (!(chosen >> i & 1))
			continue;
		start_log(&callbacks[i], TB_CONTINUE);
		assert_int_equal(streams[i / 2].callback(schedule, &callbacks[i]), TB_OK);
		consume(&streams[i / 2], schedule, &objects[i], TB_CONTINUE);
	}
	process_and_close();

	for (size_t i = 0; i < 2 * STREAMS; i++) {
		if (!(chosen >> i & 1))
			continue;
		snprintf(framed, sizeof(framed), "[%s]", streams[i / 2].expected);
		assert_log(callbacks[i], streams[i / 2].expected);
		assert_log(objects[i], framed);
	}
}

TEST(each_stream_comes_in_both_forms_and_both_passes_from_each_source)
{
	write_scene();
	for (int kind = 0; kind < SOURCE_KINDS; kind++) {
		for (size_t i = 0; i < 2 * STREAMS; i++)
			check_streams(kind, 1u << i);
		check_streams(kind, UINT32_MAX);
	}
}

TEST(a_consumer_cancels_only_itself)
{
	struct log quitter, stayer, second;

	write_scene();
	open_as(BUFFER);
	consume(&streams[0], TB_FIRST_PASS, &quitter, TB_CANCEL);
	consume(&streams[3], TB_FIRST_PASS, &stayer, TB_CONTINUE);
	consume(&streams[3], TB_SECOND_PASS, &second, TB_CANCEL);
	process_and_close();
	assert_log(quitter, "[250:0/0/0>1/3 ]");
	assert_log(stayer, "[200:a<0 300:b<1 310:b<1 500:a<2 520:b<2 ]");
	assert_log(second, "[200:a<0 ]");
}

TEST(a_stop_ends_all_consumers_and_the_second_pass)
{
	struct log stopper, other, second;

	write_scene();
	open_as(BUFFER);
	consume(&streams[0], TB_FIRST_PASS, &stopper, TB_STOP);
	consume(&streams[3], TB_FIRST_PASS, &other, TB_CONTINUE);
	consume(&streams[3], TB_SECOND_PASS, &second, TB_CONTINUE);
	process_and_close();
	assert_log(stopper, "[250:0/0/0>1/3 ]");
	assert_log(other, "[200:a<0 ]");
	assert_log(second, "");
}

TEST(gaps_come_in_both_passes)
{
	write_scene();
	fake_slot(0, 8)->seal ^= 1;
	for (int kind = 0; kind < SOURCE_KINDS; kind++) {
		struct log logs[2];

		open_as(kind);
		for (int pass = TB_FIRST_PASS; pass <= TB_SECOND_PASS; pass++) {
			start_log(&logs[pass], TB_CONTINUE);
			assert_int_equal(
				tb_trace_on_gaps(trace, pass, say_gap, &logs[pass], &error), 0);
		}
		process_and_close();
		assert_log(logs[0], "lost 1 ");
		assert_log(logs[1], "lost 1 ");
	}
}

static enum tb_next compare_with_result(void *user, const struct tb_switch_data *data)
{
	const struct tb_switch_data *kept = tb_pending_switch(user, data->index);

	check_expected(data->index);
	assert_non_null(kept);
	assert_int_equal(kept->run_ns, data->run_ns);
	assert_ptr_equal(kept->next, data->next);
	assert_ptr_equal(kept->prev, data->prev);
	return TB_CONTINUE;
}

static enum tb_next read_too_early(void *user, const struct tb_switch_data *data)
{
	size_t count;

	assert_int_equal(tb_pending_count(user, &count, NULL), TB_E_USAGE);
	assert_null(tb_pending_switch(user, data->index));
	return TB_CONTINUE;
}

TEST(results_are_there_for_the_second_pass_and_not_before)
{
	struct tb_pending *switches;
	size_t count;

	write_scene();
	open_as(PIPE);
	assert_int_equal(tb_switch_data_request(trace, &switches, &error), TB_OK);
	assert_int_equal(tb_pending_count(switches, &count, &error), TB_E_USAGE);
	assert_non_null(strstr(error.message, "tb_trace_process"));

	tb_trace_on_switch_data(trace, TB_FIRST_PASS, read_too_early, switches, NULL);
	tb_trace_on_switch_data(trace, TB_SECOND_PASS, compare_with_result, switches, NULL);
	for (int index = 0; index < 4; index++)
		expect_value(compare_with_result, data->index, index);
	assert_int_equal(tb_trace_process(trace, &error), TB_OK);

	assert_int_equal(tb_pending_count(switches, &count, &error), TB_OK);
	assert_int_equal(count, 4);
	assert_null(tb_pending_switch(switches, 4));
	assert_null(tb_pending_ready(switches, 0));
	assert_int_equal(tb_switch_data_request(trace, &switches, &error), TB_E_USAGE);
	tb_trace_close(trace);
}

static enum tb_next read_profile(void *user, const struct tb_record *record)
{
	uint32_t count;

	(void)record;
	function_called();
	assert_int_equal(tb_profile_count(user, &count, NULL), TB_OK);
	assert_int_equal(tb_profile_time(user, 0, TB_FRAME_TOTAL), 30);
	return TB_CANCEL;
}

TEST(the_profile_is_a_pending_result_too)
{
	struct tb_profile *profile;
	uint32_t count;

	write_scene();
	fake_at(0, 800);
	tb_function_enter(5);
	fake_at(0, 830);
	tb_function_exit(5);

	open_as(PIPE);
	assert_int_equal(tb_profile_request(trace, 0, &profile, &error), TB_OK);
	assert_int_equal(tb_profile_count(profile, &count, NULL), TB_E_USAGE);
	tb_trace_on_entries(trace, TB_SECOND_PASS, read_profile, profile, NULL);
	expect_function_call(read_profile);
	process_and_close();
}

static void assert_latencies(uint32_t flags, const char *expected)
{
	const struct tb_ready_data *row;
	struct tb_pending *readies;
	struct log log;

	start_log(&log, TB_CONTINUE);
	open_as(BUFFER);
	assert_int_equal(tb_ready_data_request(trace, flags, &readies, &error), TB_OK);
	assert_int_equal(tb_trace_process(trace, &error), TB_OK);
	for (size_t i = 0; (row = tb_pending_ready(readies, i)); i++)
		SAY(&log, "%d:%d ", (int)row->time_ns, (int)row->latency_ns);
	assert_log(log, expected);
	tb_trace_close(trace);
}

TEST(legacy_ready_data_infers_nothing)
{
	write_scene();
	assert_latencies(0, "200:50 300:100 310:-1 500:100 520:100 ");
	assert_latencies(TB_READY_DATA_LEGACY, "200:50 300:100 310:90 500:100 520:180 ");
}

TEST(legacy_ready_data_pairs_nothing_across_a_gap_or_an_exit)
{
	buffer_path = fake_start(fake_config(2, 64));
	fake_at(1, 5);
	TB_LOG("before");
	fake_at(0, 10);
	tb_ready(1);
	fake_at(1, 15);
	TB_LOG("torn");
	fake_slot(1, fake_ring(1)->head.wide - 1)->seal ^= 1;
	fake_at(0, 20);
	tb_ready(2);
	fake_at(1, 30);
	tb_ready(3);
	tb_ready(4);
	tb_thread_exit(4);
	tb_thread_create(4, "new", 0);
	for (int thread = 1; thread <= 4; thread++) {
		fake_at(0, 100 * thread);
		tb_switch(thread - 1, 0, TB_WAIT, thread, 0);
	}
	assert_latencies(TB_READY_DATA_LEGACY, "10:-1 20:-1 30:270 30:-1 ");
}

static int count_ready_data(size_t *count)
{
	struct tb_pending *readies;
	int status;

	open_as(BUFFER);
	assert_int_equal(tb_ready_data_request(trace, 0, &readies, &error), TB_OK);
	assert_int_equal(tb_trace_process(trace, &error), TB_OK);
	status = tb_pending_count(readies, count, &error);
	tb_trace_close(trace);
	return status;
}

TEST(no_such_data_is_not_the_same_as_empty)
{
	size_t count = 1;

	buffer_path = fake_start(fake_config(1, 64));
	TB_LOG("no scheduler here");
	assert_int_equal(count_ready_data(&count), TB_E_NO_DATA);

	tb_switch(1, 0, TB_PREEMPTED, 2, 0);
	assert_int_equal(count_ready_data(&count), TB_OK);
	assert_int_equal(count, 0);
}

TEST(wrong_registrations_are_refused)
{
	struct tb_consumer consumer = { .size = sizeof(consumer), .schedule = 2 };
	struct tb_pending *pending;

	write_scene();
	open_as(BUFFER);
	assert_int_equal(tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, NULL), TB_E_USAGE);
	consumer.schedule = TB_FIRST_PASS;
	assert_int_equal(tb_trace_consume(trace, 99, &consumer, NULL), TB_E_USAGE);
	consumer.size = 0;
	assert_int_equal(tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, NULL), TB_E_USAGE);
	assert_int_equal(tb_trace_on_entries(trace, TB_FIRST_PASS, NULL, NULL, NULL), TB_E_USAGE);
	assert_int_equal(tb_ready_data_request(trace, 0x80, &pending, NULL), TB_E_USAGE);

	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	assert_int_equal(tb_trace_on_gaps(trace, TB_FIRST_PASS, say_gap, NULL, NULL), TB_E_USAGE);
	assert_int_equal(tb_trace_process(trace, NULL), TB_E_USAGE);
	tb_trace_close(trace);
}

TEST(a_second_pass_with_no_room_for_its_file_is_an_error)
{
	struct log log;

	write_scene();
	open_as(BUFFER);
	consume(&streams[0], TB_SECOND_PASS, &log, TB_CONTINUE);
	setenv("TMPDIR", "/dev/null/absent", true);
	assert_int_equal(tb_trace_process(trace, &error), TB_E_SYSTEM);
	unsetenv("TMPDIR");
	assert_non_null(strstr(error.message, "TMPDIR"));
	tb_trace_close(trace);
}

RUN_TESTS(cmocka_unit_test(each_stream_comes_in_both_forms_and_both_passes_from_each_source),
	  cmocka_unit_test(a_consumer_cancels_only_itself),
	  cmocka_unit_test(a_stop_ends_all_consumers_and_the_second_pass),
	  cmocka_unit_test(gaps_come_in_both_passes),
	  cmocka_unit_test(results_are_there_for_the_second_pass_and_not_before),
	  cmocka_unit_test(the_profile_is_a_pending_result_too),
	  cmocka_unit_test(legacy_ready_data_infers_nothing),
	  cmocka_unit_test(legacy_ready_data_pairs_nothing_across_a_gap_or_an_exit),
	  cmocka_unit_test(no_such_data_is_not_the_same_as_empty),
	  cmocka_unit_test(wrong_registrations_are_refused),
	  cmocka_unit_test(a_second_pass_with_no_room_for_its_file_is_an_error))
