/* The reader's time, from clocks that wrap, stop, change and disagree. */
#include "port/fake.h"
#include "reading.h"
#include "unit.h"

#define MHZ 1000000ull
#define MS 1000000ull
#define SECOND 1000000000ull

static const char *path;
static uint64_t tsc_mask;

static void start(uint32_t cpus, uint32_t tsc_bits, uint64_t tsc_hz, uint32_t kclock_hz)
{
	struct tb_config config = fake_config(cpus, 1024);

	config.tsc_bits = tsc_bits;
	config.tsc_hz = tsc_hz;
	config.kclock_hz = kclock_hz;
	tsc_mask = UINT64_MAX >> (64 - tsc_bits);
	path = fake_start(config);
}

static void at(unsigned int cpu, uint64_t tsc, uint64_t kclock)
{
	fake_at(cpu, tsc & tsc_mask);
	fake.kclock = (uint32_t)kclock;
}

static void event_at(unsigned int cpu, uint64_t tsc, uint64_t kclock)
{
	at(cpu, tsc, kclock);
	tb_event(1);
}

static uint64_t between(const struct reading *r, size_t first, size_t second)
{
	assert_true(second < r->entries.count);
	return r->entries.items[second].time_ns - r->entries.items[first].time_ns;
}

/* Half of the entries lie within a cycle of a whole nanosecond, where rounding could go wrong. */
TEST(times_are_exact_at_any_rate)
{
	static const uint64_t rates[] = { 32768, 168 * MHZ, 2596122001, (1ull << 34) - 1,
					  18000 * MHZ };
	uint64_t seed = 1;

	for (size_t i = 0; i < sizeof(rates) / sizeof(*rates); i++) {
		const uint64_t hz = rates[i];
		const struct reading *r;

		start(1, 64, hz, 0);
		for (uint64_t ms = 0; ms < 1000; ms++) {
			uint64_t ns = ms * MS + random_below(&seed, MS / 2);

			event_at(0, ns * hz / SECOND + random_below(&seed, 4), 0);
		}
		r = read_trace(path);
		assert_int_equal(r->entries.count, 1000);
		for (size_t n = 0; n < r->entries.count; n++)
			assert_int_equal(r->entries.items[n].time_ns,
					 r->entries.items[n].tsc * SECOND / hz);
	}
}

TEST(a_narrow_tsc_is_widened_across_its_wrap)
{
	const struct reading *r;

	start(1, 32, 1000 * MHZ, 0);
	event_at(0, 0xffffff00, 0);
	event_at(0, 0x100, 0);
	r = read_trace(path);
	assert_int_equal(between(r, 0, 1), 512);
	assert_int_equal(r->entries.items[1].tsc, 0x100000100);
	assert_true(reading_says(r, "wraps every 4.29 s"));
}

TEST(wraps_in_a_silence_are_recovered_from_the_kernel_clock)
{
	const struct reading *r;

	/* At 168 MHz, 80 s are three wraps and a bit. */
	start(1, 32, 168 * MHZ, 1000);
	event_at(0, 168, 5);
	event_at(0, 168 + 80 * 168 * MHZ + 336, 80005);
	r = read_trace(path);
	assert_int_equal(between(r, 0, 1), 80 * SECOND + 2000);
	assert_true(reading_says(r, "3 wraps"));
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(time_that_the_tsc_slept_through_is_idle_time)
{
	const struct reading *r;

	start(1, 32, 64 * MHZ, 1000);
	at(0, 64000, 10);
	tb_switch(1, 0, TB_WAIT, 0, 0);
	at(0, 128000, 1010);
	tb_switch(0, 0, TB_PREEMPTED, 1, 0);
	at(0, 128064, 1010);
	tb_switch(1, 0, TB_WAIT, 0, 0);
	r = read_trace(path);
	assert_int_equal(r->switches.items[0].run_ns, SECOND);
	assert_int_equal(r->switches.items[1].run_ns, 1000);
	assert_true(reading_says(r, "0.999000 s were put back"));
}

/*
 * CPU 1 idles, and takes a tick each millisecond. From tick `first` on, `held` entries in a row
 * read the kernel clock `stall_ms` after the TSC.
 */
static void assert_stalls_lose_no_time(uint32_t tsc_bits, uint64_t first, uint64_t held,
				       uint64_t stall_ms)
{
	const struct reading *r;
	uint64_t ms = 10;

	start(2, tsc_bits, MHZ, 1000);
	event_at(0, 9000, 9);
	for (uint64_t tick = 0; tick < 200; tick++, ms++) {
		for (uint64_t half = 0; half < 2; half++) {
			uint64_t tsc = ms * 1000 + half * 10;

			ms += 2 * tick + half - 2 * first < held ? stall_ms : 0;
			at(1, tsc, ms);
			if (half)
				tb_irq_exit(15);
			else
				tb_irq_enter(15);
		}
	}

	r = read_trace(path);
	assert_int_equal(r->entries.count, 401);
	for (size_t i = 0; i < r->entries.count; i++)
		assert_int_equal(r->entries.items[i].time_ns, r->entries.items[i].tsc * 1000);
	assert_false(reading_says(r, "put back"));
}

TEST(a_writer_held_up_between_the_two_clocks_did_not_sleep)
{
	for (uint64_t held = 1; held <= 3; held++) {
		assert_stalls_lose_no_time(64, 20, held, 3);
		assert_stalls_lose_no_time(32, 20, held, 500);
	}
	assert_stalls_lose_no_time(32, 0, 1, 5);
}

/* Past the entries that are read at once for the rate, at each place in a batch of 256. */
TEST(a_held_writer_is_known_wherever_the_reader_pauses)
{
	const struct reading *r;
	struct tb_config config = fake_config(1, 1 << 18);
	uint64_t ms = 1;

	config.tsc_hz = MHZ;
	config.kclock_hz = 1000;
	tsc_mask = UINT64_MAX;
	path = fake_start(config);
	for (uint64_t i = 0; i < 140000; i++, ms++) {
		uint64_t tsc = ms * 1000;

		ms += i > 70000 && i % 257 == 0 ? 5 : 0;
		event_at(0, tsc, ms);
	}

	r = read_trace(path);
	assert_int_equal(r->entries.items[139999].time_ns, (ms - 1) * MS);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(naps_shorter_than_a_tick_are_not_charged_to_the_tick_interrupt)
{
	const struct reading *r;
	uint64_t tsc = 0;

	/* Awake for 50 us of each millisecond. The handler counts the tick after its entry. */
	start(1, 32, 1 * MHZ, 1000);
	for (uint64_t tick = 0; tick < 60; tick++) {
		at(0, tsc, tick);
		tb_irq_enter(15);
		at(0, tsc += 10, tick + 1);
		tb_irq_exit(15);
		tb_switch(0, 0, TB_PREEMPTED, 1, 0);
		at(0, tsc += 40, tick + 1);
		tb_switch(1, 0, TB_WAIT_SLEEP, 0, 0);
	}
	r = read_trace(path);
	assert_int_equal(r->irqs.count, 60);
	for (size_t i = 1; i < 60; i++) {
		assert_int_equal(r->irqs.items[i].self_ns, 10000);
		assert_int_equal(r->irqs.items[i].time_ns - r->irqs.items[i - 1].time_ns, MS);
	}
}

TEST(a_tsc_that_never_ran_gives_way_to_the_kernel_clock)
{
	const struct reading *r;

	start(2, 32, 64 * MHZ, 1000);
	event_at(1, 0, 7);
	event_at(0, 0, 9);
	event_at(1, 0, 12);
	r = read_trace(path);
	assert_int_equal(r->entries.items[0].time_ns, 7 * MS);
	assert_int_equal(between(r, 0, 1), 2 * MS);
	assert_int_equal(between(r, 1, 2), 3 * MS);
	assert_true(reading_says(r, "the TSC does not run"));
}

TEST(with_no_clock_or_no_rate_durations_are_unknown)
{
	for (uint64_t step = 0; step < 2; step++) {
		start(1, 32, step ? 0 : MHZ, 0);
		tb_switch(0, 0, TB_PREEMPTED, 1, 0);
		at(0, 500 * step, 0);
		tb_switch(1, 0, TB_WAIT, 0, 0);
		assert_int_equal(read_trace(path)->switches.items[0].run_ns, TB_UNKNOWN);
		assert_true(reading_says(read_trace(path), "durations are unknown"));
	}
	assert_int_equal(read_trace_with(path, "tsc-hz", "1000000")->switches.items[0].run_ns,
			 500000);
}

TEST(a_millisecond_reads_the_same_on_both_sides_of_a_clock_change_on_every_cpu)
{
	const struct reading *r;

	start(2, 32, 64 * MHZ, 0);
	event_at(0, 0, 0);
	at(1, 64000, 0);
	tb_clock_change(16 * MHZ);
	event_at(0, 64000 + 16000, 0);
	event_at(1, 64000 + 32000, 0);
	at(0, 64000 + 48000, 0);
	tb_clock_change(32 * MHZ);
	event_at(1, 64000 + 48000 + 32000, 0);
	r = read_trace(path);
	for (size_t i = 0; i < 5; i++)
		assert_int_equal(between(r, i, i + 1), MS);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(a_torn_slot_does_not_hide_the_clock_change_behind_it)
{
	start(1, 32, 64 * MHZ, 0);
	event_at(0, 0, 0);
	event_at(0, 32000, 0);
	fake_slot(0, 1)->payload[1] ^= 0x100;
	at(0, 64000, 0);
	tb_clock_change(16 * MHZ);
	assert_int_equal(between(read_trace(path), 0, 1), MS);
}

TEST(a_missing_or_wrong_rate_is_measured)
{
	static const uint64_t stated[] = { 0, 16 * MHZ, 168 * MHZ };

	for (size_t i = 0; i < COUNT_OF(stated); i++) {
		const struct reading *r;

		start(1, 32, stated[i], 1000);
		tb_switch(0, 0, TB_PREEMPTED, 1, 0);
		for (uint64_t ms = 1; ms <= 500; ms++)
			event_at(0, ms * 64000, ms);
		r = read_trace(path);
		assert_int_equal(between(r, 0, 500), 500 * MS);
		assert_true(reading_says(r, "64000000 Hz"));
	}
}

TEST(a_boot_before_the_first_tick_is_not_taken_for_a_wrong_rate)
{
	const struct reading *r;

	start(1, 32, 64 * MHZ, 1000);
	event_at(0, 0, 0);
	event_at(0, 128 * MHZ, 0);
	for (uint64_t ms = 1; ms <= 50; ms++)
		event_at(0, (2000 + ms) * 64000, ms);
	r = read_trace(path);
	assert_int_equal(between(r, 0, 51), 2050 * MS);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(a_kernel_clock_that_lags_or_drifts_a_little_changes_nothing)
{
	const struct reading *r;

	start(1, 64, 1000 * MHZ, 1000000);
	tb_set_context(1);
	for (uint64_t ms = 0; ms < 1000; ms++)
		event_at(0, 5 + ms * MS, 30000 + ms * 1001 - (ms % 100 == 50 ? 20000 : 0));
	r = read_trace(path);
	for (size_t i = 0; i < 999; i++)
		assert_int_equal(between(r, i, i + 1), MS);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(a_steady_tsc_stands_when_the_kernel_clock_catches_up)
{
	struct tb_config config = fake_config(1, 1024);
	const struct reading *r;

	config.flags |= TB_CONFIG_STEADY_TSC;
	config.tsc_hz = 1000 * MHZ;
	config.kclock_hz = 250;
	tsc_mask = UINT64_MAX;
	path = fake_start(config);
	event_at(0, 5, 1000);
	event_at(0, 5 + MS, 1250);
	r = read_trace(path);
	assert_int_equal(between(r, 0, 1), MS);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(a_wake_up_after_its_switch_is_paired_and_an_offset_mends_it)
{
	const struct reading *r;

	start(2, 64, 1000 * MHZ, 0);
	at(1, 50, 0);
	tb_switch(0, 0, TB_PREEMPTED, 7, 0);
	at(1, 100, 0);
	tb_switch(7, 0, TB_WAIT, 0, 0);
	at(0, 200, 0);
	tb_switch(0, 0, TB_PREEMPTED, 3, 0);
	at(0, 1000, 0);
	tb_ready(7);
	at(1, 900, 0);
	tb_switch(0, 0, TB_PREEMPTED, 7, 0);

	r = read_trace(path);
	assert_int_equal(r->switches.items[3].readier->id, 3);
	assert_int_equal(r->switches.items[3].ready_ns, TB_UNKNOWN);
	assert_true(reading_says(r, "at least 100 ns"));

	r = read_trace_with(path, "clock-offset", "1=+0.13us");
	assert_int_equal(r->switches.items[3].ready_ns, 30);
	assert_null(tb_trace_warning(r->trace, 0));
}

/* Thread 7 runs when the trace begins. Each later run has a ready event 100 ns after its start. */
static const struct reading *read_runs_with_later_wake_ups(uint64_t runs)
{
	start(2, 64, 1000 * MHZ, 0);
	for (uint64_t ns = 0; ns < runs * 1000; ns += 1000) {
		at(1, ns + 100, 0);
		tb_switch(7, 0, TB_WAIT, 0, 0);
		at(1, ns + 900, 0);
		tb_switch(0, 0, TB_PREEMPTED, 7, 0);
		at(0, ns + 1000, 0);
		tb_ready(7);
	}
	return read_trace(path);
}

/* The first wait's wake-up may precede the trace, and each of the others the wait that it ends. */
TEST(wake_ups_that_may_be_early_show_no_skew_until_they_persist)
{
	const struct reading *r = read_runs_with_later_wake_ups(3);

	assert_null(tb_trace_warning(r->trace, 0));
	assert_int_equal(r->switches.count, 6);
	for (size_t i = 1; i < 6; i += 2) {
		assert_null(r->switches.items[i].readier);
		assert_int_equal(r->switches.items[i].ready_ns, TB_UNKNOWN);
	}
	assert_true(reading_says(read_runs_with_later_wake_ups(4), "at least 100 ns"));
}

static int64_t near_the_wrap(uintptr_t argument)
{
	return (uint32_t)(argument + fake.tsc / 1000);
}

TEST(numbers_kernel_clock_and_counters_wrap_without_a_jump)
{
	static const struct tb_counter counter = { "us", near_the_wrap, NULL, UINT32_MAX - 2500 };
	const uint64_t first = UINT32_MAX - 3;
	const struct reading *r;

	start(1, 64, 1000 * MHZ, 1000);
	assert_int_equal(tb_set_counter(0, &counter), 0);
	fake_ring(0)->head.wide = first;
	fake_ring(0)->floor[0] = (uint32_t)first;
	for (uint64_t ms = 0; ms < 8; ms++) {
		at(0, ms * MS, UINT32_MAX - 2 + ms);
		tb_switch(ms + 1, 0, TB_YIELDED, ms + 2, 0);
	}

	r = read_trace(path);
	assert_int_equal(r->gaps.count, 1);
	assert_int_equal(r->gaps.items[0].cause, TB_GAP_CLEARED);
	for (size_t i = 0; i < 7; i++) {
		assert_int_equal(r->switches.items[i].number, first + i);
		assert_int_equal(r->switches.items[i].run_ns, MS);
		assert_int_equal(r->switches.items[i].pmc[0], 1000);
	}
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(conversion_is_exact_near_two_to_the_63)
{
	const uint64_t tsc = (1ull << 63) - 5;
	const uint64_t hz = 2445412345;
	const struct reading *r;

	start(2, 64, hz, 0);
	event_at(1, tsc, 0);
	event_at(0, tsc + 77777777777, 0);
	r = read_trace(path);
	assert_int_equal(r->entries.items[0].time_ns, (__uint128_t)tsc * SECOND / hz);
	assert_int_equal(r->entries.items[1].time_ns,
			 (__uint128_t)(tsc + 77777777777) * SECOND / hz);

	start(1, 64, MHZ, 0);
	event_at(0, tsc, 0);
	event_at(0, tsc + 9, 0);
	assert_int_equal(between(read_trace(path), 0, 1), 9000);
}

TEST(rings_that_begin_many_wraps_apart_share_one_timeline)
{
	const struct reading *r;

	start(2, 32, 100 * MHZ, 100);
	event_at(1, 1000, 0);
	event_at(0, 1000 + 200 * 100 * MHZ, 20000);
	event_at(1, 1100 + 200 * 100 * MHZ, 20000);
	r = read_trace(path);
	assert_int_equal(between(r, 0, 1), 200 * SECOND);
	assert_int_equal(between(r, 1, 2), 1000);
}

TEST(a_small_step_back_is_clamped)
{
	for (uint32_t bits = 32; bits <= 64; bits += 32) {
		const struct reading *r;

		start(1, bits, 1000 * MHZ, 1000);
		event_at(0, 1000, 1);
		event_at(0, 990, 1);
		event_at(0, 1010, 1);
		r = read_trace(path);
		assert_int_equal(between(r, 0, 1), 0);
		assert_int_equal(between(r, 1, 2), 10);
	}
}

TEST(a_silence_that_outlasts_the_kernel_clock_leaves_the_rate_alone)
{
	const struct reading *r;

	/* A process that is quiet for two hours. Its microseconds wrap after 72 minutes. */
	start(1, 64, 1000 * MHZ, MHZ);
	tb_set_context(1);
	event_at(0, SECOND, MHZ);
	event_at(0, 7201 * SECOND, 7201 * MHZ);
	event_at(0, 7201 * SECOND + MS, 7201 * MHZ + 1000);
	r = read_trace(path);
	assert_int_equal(between(r, 0, 1), 7200 * SECOND);
	assert_int_equal(between(r, 1, 2), MS);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(a_sleep_of_nearly_whole_wraps_is_not_taken_for_them)
{
	/* At 168 MHz a wrap takes 25.57 s. */
	static const uint64_t sleeps_ms[] = { 25000, 100, 600000, 300 };
	const struct reading *r;
	uint64_t tsc = 0;
	uint64_t ms = 0;

	start(1, 32, 168 * MHZ, 1000);
	for (size_t i = 0; i < COUNT_OF(sleeps_ms); i++) {
		tb_switch(1, 0, TB_WAIT, 0, 0);
		at(0, tsc += 168, ms += sleeps_ms[i]);
		tb_switch(0, 0, TB_PREEMPTED, 1, 0);
	}
	r = read_trace(path);
	for (size_t i = 0; i < COUNT_OF(sleeps_ms); i++)
		assert_int_equal(r->switches.items[2 * i].run_ns, sleeps_ms[i] * MS);
	assert_false(reading_says(r, "wraps of the TSC"));
}

TEST(a_tsc_that_wraps_in_idle_is_not_taken_for_one_that_sleeps)
{
	static const uint64_t times_us[] = { 900, 80000100, 80050000, 80250500 };
	const struct reading *r;

	start(1, 32, 168 * MHZ, 1000);
	for (size_t i = 0; i < COUNT_OF(times_us); i++) {
		at(0, times_us[i] * 168, times_us[i] / 1000);
		tb_switch(!(i % 2), 0, TB_PREEMPTED, i % 2, 0);
	}
	r = read_trace(path);
	for (size_t i = 0; i + 1 < COUNT_OF(times_us); i++)
		assert_int_equal(between(r, i, i + 1), (times_us[i + 1] - times_us[i]) * 1000);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(no_nap_of_a_long_trace_is_charged_to_the_tick_interrupt)
{
	enum {
		TICKS = 16000 /* more entries than the clock surveys */
	};
	struct tb_config config = fake_config(1, 1u << 17);
	const struct reading *r;
	uint64_t tsc = 0;

	config.tsc_hz = MHZ;
	config.kclock_hz = 1000;
	tsc_mask = UINT64_MAX;
	path = fake_start(config);

	/* Five entries a tick, so that the reader's batches end at each of them in turn. */
	for (uint64_t tick = 0; tick < TICKS; tick++) {
		at(0, tsc, tick);
		tb_irq_enter(15);
		tb_ready(1);
		at(0, tsc += 10, tick + 1);
		tb_irq_exit(15);
		tb_switch(0, 0, TB_PREEMPTED, 1, 0);
		at(0, tsc += 40, tick + 1);
		tb_switch(1, 0, TB_WAIT_SLEEP, 0, 0);
	}
	r = read_trace(path);
	assert_int_equal(r->irqs.count, TICKS);
	for (size_t i = 1; i < TICKS; i++)
		assert_int_equal(r->irqs.items[i].self_ns, 10000);
}

TEST(a_change_of_rate_that_a_frozen_buffer_missed_is_reported)
{
	start(1, 32, 64 * MHZ, 0);
	event_at(0, 0, 0);
	event_at(0, 64000, 0);
	tb_freeze(0);
	tb_clock_change(16 * MHZ);
	tb_clock_change(8 * MHZ);
	assert_true(reading_says(read_trace(path), "--tsc-hz 64000000"));
	assert_int_equal(between(read_trace_with(path, "tsc-hz", "64000000"), 0, 1), MS);

	tb_clear();
	tb_thaw();
	event_at(0, 100000, 0);
	assert_null(tb_trace_warning(read_trace(path)->trace, 0));
}

TEST(a_thread_that_runs_on_two_cpus_at_once_shows_their_skew)
{
	start(2, 64, 1000 * MHZ, 0);
	at(0, 100, 0);
	tb_switch(0, 0, TB_PREEMPTED, 7, 0);
	at(0, 1000, 0);
	tb_switch(7, 0, TB_PREEMPTED, 0, 0);
	at(1, 900, 0);
	tb_switch(0, 0, TB_PREEMPTED, 7, 0);
	assert_true(reading_says(read_trace(path), "--clock-offset 1=+100ns"));
	assert_null(tb_trace_warning(read_trace_with(path, "clock-offset", "1=+100ns")->trace, 0));
}

RUN_TESTS(
	cmocka_unit_test(times_are_exact_at_any_rate),
	cmocka_unit_test(a_narrow_tsc_is_widened_across_its_wrap),
	cmocka_unit_test(wraps_in_a_silence_are_recovered_from_the_kernel_clock),
	cmocka_unit_test(time_that_the_tsc_slept_through_is_idle_time),
	cmocka_unit_test(a_writer_held_up_between_the_two_clocks_did_not_sleep),
	cmocka_unit_test(a_held_writer_is_known_wherever_the_reader_pauses),
	cmocka_unit_test(naps_shorter_than_a_tick_are_not_charged_to_the_tick_interrupt),
	cmocka_unit_test(a_tsc_that_never_ran_gives_way_to_the_kernel_clock),
	cmocka_unit_test(with_no_clock_or_no_rate_durations_are_unknown),
	cmocka_unit_test(a_millisecond_reads_the_same_on_both_sides_of_a_clock_change_on_every_cpu),
	cmocka_unit_test(a_torn_slot_does_not_hide_the_clock_change_behind_it),
	cmocka_unit_test(a_missing_or_wrong_rate_is_measured),
	cmocka_unit_test(a_steady_tsc_stands_when_the_kernel_clock_catches_up),
	cmocka_unit_test(a_boot_before_the_first_tick_is_not_taken_for_a_wrong_rate),
	cmocka_unit_test(a_kernel_clock_that_lags_or_drifts_a_little_changes_nothing),
	cmocka_unit_test(a_wake_up_after_its_switch_is_paired_and_an_offset_mends_it),
	cmocka_unit_test(wake_ups_that_may_be_early_show_no_skew_until_they_persist),
	cmocka_unit_test(numbers_kernel_clock_and_counters_wrap_without_a_jump),
	cmocka_unit_test(conversion_is_exact_near_two_to_the_63),
	cmocka_unit_test(rings_that_begin_many_wraps_apart_share_one_timeline),
	cmocka_unit_test(a_small_step_back_is_clamped),
	cmocka_unit_test(a_silence_that_outlasts_the_kernel_clock_leaves_the_rate_alone),
	cmocka_unit_test(a_sleep_of_nearly_whole_wraps_is_not_taken_for_them),
	cmocka_unit_test(a_tsc_that_wraps_in_idle_is_not_taken_for_one_that_sleeps),
	cmocka_unit_test(no_nap_of_a_long_trace_is_charged_to_the_tick_interrupt),
	cmocka_unit_test(a_change_of_rate_that_a_frozen_buffer_missed_is_reported),
	cmocka_unit_test(a_thread_that_runs_on_two_cpus_at_once_shows_their_skew))
