/* A counter's gain is right or unknown, in switches and in profiles, however the counter moves. */
#include "port/written.h"
#include "profile_fixture.h"
#include "reading.h"

#define BILLION 1000000000ll

static int64_t readings[2];
static void (*while_reading)(void);

static int64_t read_variable(uintptr_t index)
{
	void (*interrupt)(void) = index ? while_reading : NULL;

	while_reading = interrupt ? NULL : while_reading;
	if (interrupt)
		interrupt();
	return readings[index];
}

static void count_from(int64_t first)
{
	static const struct tb_counter moving = { "moving", read_variable, NULL, 0 };
	static const struct tb_counter steady = { "steady", read_variable, NULL, 1 };

	readings[0] = first;
	readings[1] = 0;
	tb_set_counter(0, &moving);
	tb_set_counter(1, &steady);
}

static void move(int64_t to)
{
	readings[0] = to;
	readings[1] += 9;
}

static const struct step {
	int64_t from;
	int64_t to;
	uint64_t gain;
} steps[] = {
	{ 3, 5, 2 },
	{ 5, 3, TB_UNKNOWN },
	{ 0, 2 * BILLION, 2 * BILLION },
	{ 0, 5 * BILLION, TB_UNKNOWN },
	{ 7, 7 + (1ll << 32), TB_UNKNOWN },
	{ 9 * BILLION, 6 * BILLION, TB_UNKNOWN },
	{ UINT32_MAX - 1, 3, 5 },		 /* a 32-bit counter wraps */
	{ UINT32_MAX - 1, UINT32_MAX + 4ll, 5 }, /* a wider one carries */
};

static const struct tb_switch_data *run_over(const struct step *step)
{
	const char *path = fake_start(fake_config(1, 64));
	void (*interrupt)(void) = while_reading;

	while_reading = NULL;
	count_from(step->from);
	fake_at(0, 1000);
	tb_switch(0, 0, TB_PREEMPTED, 1, 0);
	move(step->to);
	fake_at(0, 2000);
	while_reading = interrupt;
	tb_switch(1, 0, TB_WAIT, 0, 0);
	return &read_trace(path)->switches.items[0];
}

TEST(a_runs_gain_is_right_or_unknown)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		const struct tb_switch_data *run = run_over(&steps[i]);

		assert_int_equal(run->pmc[0], steps[i].gain);
		assert_int_equal(run->pmc[1], 9);
	}
}

static void log_an_event(void)
{
	tb_event(1);
}

TEST(a_jump_is_marked_although_the_writer_that_saw_it_loses_its_slot)
{
	while_reading = log_an_event;
	assert_int_equal(run_over(&(struct step){ 0, 5 * BILLION, 0 })->pmc[0], TB_UNKNOWN);
}

TEST(a_calls_gain_is_right_or_unknown_and_the_next_calls_is_right)
{
	for (size_t i = 0; i < 2 * COUNT_OF(steps); i++) {
		const struct step *step = &steps[i / 2];

		start(1, 64);
		count_from(step->from);
		enter(1000, A);
		move(step->to);
		if (i % 2)
			tb_event(1);
		leave(2000, A);
		enter(1000000000, B);
		move(step->to + 4);
		leave(1000000001, B);
		process(0);

		assert_int_equal(total("a").pmc[0], step->gain);
		assert_int_equal(total("a").pmc[1], 9);
		assert_int_equal(total("b").pmc[0], 4);
		assert_int_equal(total("b").pmc[1], 9);
	}
}

RUN_TESTS(cmocka_unit_test(a_runs_gain_is_right_or_unknown),
	  cmocka_unit_test(a_jump_is_marked_although_the_writer_that_saw_it_loses_its_slot),
	  cmocka_unit_test(a_calls_gain_is_right_or_unknown_and_the_next_calls_is_right))
