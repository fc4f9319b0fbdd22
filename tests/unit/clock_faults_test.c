/* Clocks that stick, hide a wrap, lose ticks or disagree: each figure is right or unknown. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "port/fake.h"
#include "reader/source/recording/recorder.h"
#include "reader/trace/trace.h"
#include "reading.h"
#include "shared/rate_mark.h"
#include "unit.h"

#define MHZ 1000000ull
#define US 1000ull
#define MS 1000000ull
#define SECOND 1000000000ull
#define INCONCLUSIVE 3
#define WORKER 7

static struct tb_config config;
static const char *path;
static char recording[64];

static void start(uint32_t cpus, uint32_t tsc_bits, uint64_t tsc_hz, uint32_t kclock_hz)
{
	config = fake_config(cpus, 4096);
	config.tsc_bits = tsc_bits;
	config.tsc_hz = tsc_hz;
	config.kclock_hz = kclock_hz;
	path = fake_start(config);
}

static uint64_t cycles_in(uint64_t ns)
{
	return ns / US * (config.tsc_hz / MHZ);
}

/* The TSC reads `tsc_ns`, and the kernel clock `ns`. */
static void at_both(unsigned int cpu, uint64_t tsc_ns, uint64_t ns)
{
	fake_at(cpu, cycles_in(tsc_ns) & UINT64_MAX >> (64 - config.tsc_bits) % 64);
	fake.kclock = (uint32_t)(ns * config.kclock_hz / SECOND);
}

static void at(unsigned int cpu, uint64_t ns)
{
	at_both(cpu, ns, ns);
}

/* The worker is ready for `ready_ns` from `ns`, and runs for 100 us. The TSC stops at `stop_ns`. */
static void job(uint64_t ns, uint64_t ready_ns, uint64_t stop_ns)
{
	const uint64_t times[] = { ns, ns + ready_ns, ns + ready_ns + 100 * US };

	for (int step = 0; step < 3; step++) {
		at_both(0, times[step] < stop_ns ? times[step] : stop_ns, times[step]);
		if (step == 0)
			tb_ready(WORKER);
		else
			tb_switch(step == 1 ? 0 : WORKER, 0, step == 1 ? TB_PREEMPTED : TB_WAIT,
				  step == 1 ? WORKER : 0, 0);
	}
}

static const char *build_folder(void)
{
	const char *build = getenv("BUILD");

	return build ? build : "build";
}

static char output[1 << 16];

/* Runs the program, with its output and messages into `output`, and returns its status. */
static int tbuf(const char *command, const char *source, const char *options)
{
	char line[1024];
	FILE *pipe;
	int status;

	snprintf(line, sizeof(line), "%s/tbuf %s %s %s 2>&1", build_folder(), command, source,
		 options);
	pipe = popen(line, "r");
	assert_non_null(pipe);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = 0;
	status = pclose(pipe);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void remove_recording(void)
{
	unlink(recording);
}

static const char *record(void)
{
	char line[1024];

	if (!recording[0])
		atexit(remove_recording);
	snprintf(recording, sizeof(recording), "/tmp/tbuf-clock-%d.tb", (int)getpid());
	remove_recording();
	/* Through a pipe, since a buffer in a file would be followed. */
	snprintf(line, sizeof(line), "cat %s | %s/tbuf record - -o %s 2>/dev/null", path,
		 build_folder(), recording);
	assert_int_equal(system(line), 0);
	return recording;
}

static void assert_check(const char *options, int status)
{
	assert_int_equal(tbuf("check", path, options), status);
	assert_int_equal(tbuf("check", record(), options), status);
}

static void state_longest_silence(uint32_t ms)
{
	tb_buffer()->flags |= ms << TB_HEADER_SILENCE_SHIFT;
}

TEST(a_trace_that_could_hide_a_wrap_passes_no_check)
{
	start(1, 32, 168 * MHZ, 0);
	job(MS, 25566 * MS, UINT64_MAX);
	assert_check("--max-ready 7=1ms", INCONCLUSIVE);
	assert_non_null(strstr(output, "could hide a wrap"));
	assert_check("--strict", INCONCLUSIVE);
	assert_check("--max-ready 7=700us", 1);
	assert_int_equal(tbuf("threads", path, ""), 0);
	assert_non_null(strstr(output, "at least"));

	start(1, 32, 168 * MHZ, 1000);
	job(MS, 25566 * MS, UINT64_MAX);
	assert_int_equal(read_trace(path)->readies.items[0].latency_ns, 25566 * MS);
	assert_check("--max-ready 7=1ms", 1);

	/* A tick of 100 ms cannot count wraps of 65 ms. */
	start(1, 16, MHZ, 10);
	job(MS, 200 * US, UINT64_MAX);
	assert_check("--max-ready 7=1ms", INCONCLUSIVE);
}

TEST(a_stated_silence_lets_a_check_pass_until_the_trace_belies_it)
{
	start(1, 32, 168 * MHZ, 0);
	state_longest_silence(1000);
	job(MS, 200 * US, UINT64_MAX);
	assert_check("--max-ready 7=1ms", 0);
	job(3 * SECOND, 200 * US, UINT64_MAX);
	assert_check("--max-ready 7=1ms", INCONCLUSIVE);
	assert_non_null(strstr(output, "TB_LONGEST_SILENCE_MS"));

	start(1, 32, 168 * MHZ, 0);
	state_longest_silence(26000);
	job(MS, 200 * US, UINT64_MAX);
	assert_check("--max-ready 7=1ms", INCONCLUSIVE);
}

TEST(a_clock_with_no_unit_passes_no_check)
{
	start(1, 64, 1000 * MHZ, 0);
	job(MS, 200 * US, UINT64_MAX);
	tb_buffer()->tsc_hz = 0;
	assert_check("", INCONCLUSIVE);
	assert_check("--max-ready 7=1s", INCONCLUSIVE);
	assert_check("--max-share 7=100%", INCONCLUSIVE);
	assert_check("--max-ready 7=1ms --tsc-hz 1000000000", 0);
}

TEST(durations_are_unknown_once_the_tsc_has_stuck)
{
	for (uint32_t i = 0; i < 4; i++) {
		start(1, i & 1 ? 32 : 64, 168 * MHZ, i & 2 ? 1000 : 0);
		state_longest_silence(1000);
		for (uint64_t n = 0; n < 200; n++)
			job(MS + n * 10 * MS, n < 85 ? 200 * US : 5 * MS, 850 * MS);

		for (int recorded = 0; recorded < 2; recorded++) {
			const struct reading *r = read_trace(recorded ? record() : path);

			assert_true(reading_says(r, "the TSC has stuck"));
			assert_int_equal(r->readies.count, 200);
			for (size_t n = 0; n < 200; n++) {
				assert_int_equal(r->readies.items[n].latency_ns,
						 n < 85 ? 200 * US : TB_UNKNOWN);
				assert_int_equal(r->switches.items[2 * n].run_ns,
						 n < 85 ? 100 * US : TB_UNKNOWN);
			}
		}
		assert_check("--max-ready 7=1ms", INCONCLUSIVE);
		assert_check("--max-ready 7=1ms --until 800ms", 0);
	}
}

TEST(a_tsc_that_sticks_at_any_entry_of_a_long_trace_gives_no_zero)
{
	/* Beyond the entries that the clock surveys, and across the end of a batch. */
	for (uint64_t sound = 23040; sound < 23040 + 90; sound += 14) {
		const struct reading *r;

		config = fake_config(1, 1u << 17);
		config.tsc_bits = 64;
		path = fake_start(config);
		for (uint64_t n = 0; n < sound + 20; n++)
			job(MS + n * MS, 200 * US, MS + sound * MS);
		r = read_trace(path);
		for (size_t n = sound - 1; n < sound + 20; n++)
			assert_int_equal(r->readies.items[n].latency_ns,
					 n < sound ? 200 * US : TB_UNKNOWN);
	}
}

TEST(no_view_times_what_happened_while_the_tsc_was_stuck)
{
	start(1, 64, 1000 * MHZ, 1000);
	at(0, MS);
	tb_switch(0, 0, TB_PREEMPTED, WORKER, 0);
	for (uint64_t n = 0; n < 20; n++) {
		at_both(0, 2 * MS, (2 + n) * MS);
		tb_irq_enter(5);
		tb_irq_exit(5);
		tb_span_begin("work");
		tb_function_enter(0x1000);
		tb_function_exit(0x1000);
		tb_span_end("work");
	}

	assert_int_equal(read_trace(path)->irqs.items[0].self_ns, TB_UNKNOWN);
	assert_int_equal(tbuf("list", path, "--where 'duration < 1s' --format csv --columns type"),
			 0);
	assert_null(strstr(output, "span_end"));
	assert_int_equal(tbuf("profile", path, "--format csv --columns calls,total_ns,max_ns"), 0);
	assert_non_null(strstr(output, "\n20,,\n"));
	assert_check("--max-irq 5=1ms", INCONCLUSIVE);
	assert_check("--max-span work=1ms", INCONCLUSIVE);
	assert_check("--max-function '*=1ms'", INCONCLUSIVE);
}

TEST(a_slow_tsc_is_not_taken_for_a_stuck_one)
{
	start(1, 64, 32768, 1000);
	fake.kclock = 5;
	for (uint64_t n = 0; n < 200; n++) {
		fake_at(0, 1 + n / 50);
		tb_switch(1 + n % 2, 0, TB_YIELDED, 2 - n % 2, 0);
	}
	assert_null(tb_trace_warning(read_trace(path)->trace, 0));
}

TEST(with_ticks_alone_a_duration_of_about_a_tick_is_unknown)
{
	const struct reading *r;

	start(1, 32, 64 * MHZ, 1000);
	job(MS, 200 * US, 0);
	job(10 * MS, 50 * MS, 0);
	r = read_trace(path);
	assert_int_equal(r->readies.items[0].latency_ns, TB_UNKNOWN);
	assert_int_equal(r->readies.items[1].latency_ns, 50 * MS);
	assert_int_equal(
		tbuf("threads", path, "--format csv --columns thread,ready_median_ns,ready_max_ns"),
		0);
	assert_non_null(strstr(output, "\n7,,50000000\n"));
}

TEST(a_duration_across_a_clock_that_was_set_back_is_unknown)
{
	for (int kernel = 0; kernel < 2; kernel++) {
		const struct reading *r;

		start(1, 64, 1000 * MHZ, 1000);
		job(10 * SECOND, 200 * US, UINT64_MAX);
		at(0, 10 * SECOND + MS);
		tb_ready(WORKER);
		at_both(0, kernel ? 10 * SECOND + 2 * MS : SECOND,
			kernel ? SECOND : 10 * SECOND + 2 * MS);
		tb_switch(0, 0, TB_PREEMPTED, WORKER, 0);
		r = read_trace(path);
		assert_int_equal(r->readies.items[0].latency_ns, 200 * US);
		assert_int_equal(r->readies.items[1].latency_ns, TB_UNKNOWN);
		assert_in_range(r->entries.items[4].time_ns - r->entries.items[3].time_ns, 0, MS);
	}
}

TEST(a_wrap_in_a_tickless_idle_is_exact_when_the_ticks_catch_up_later)
{
	const struct reading *r;

	start(1, 32, 168 * MHZ, 1000);
	job(MS, 200 * US, UINT64_MAX);
	at_both(0, 60 * SECOND + 300 * US, MS);
	tb_irq_enter(5);
	at(0, 60 * SECOND + 310 * US);
	tb_irq_exit(5);
	r = read_trace(path);
	assert_int_equal(r->irqs.items[0].time_ns, 60 * SECOND + 300 * US);
	assert_int_equal(r->irqs.items[0].self_ns, 10 * US);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(a_tsc_that_may_sleep_in_a_rhythm_gives_no_short_duration)
{
	const struct reading *r;

	/* Awake for 100 us of each millisecond, and no switch shows the idle time. */
	start(1, 32, 64 * MHZ, 1000);
	for (uint64_t ms = 1; ms < 300; ms++) {
		at_both(0, ms * 100 * US, ms * MS);
		tb_irq_enter(5);
		at_both(0, ms * 100 * US + 10 * US, ms * MS);
		tb_irq_exit(5);
	}
	r = read_trace(path);
	for (size_t i = 0; i < r->irqs.count; i++)
		assert_int_equal(r->irqs.items[i].self_ns, TB_UNKNOWN);
	assert_int_equal(r->irqs.count, 299);
}

TEST(a_late_change_of_rate_leaves_no_other_cpu_with_a_wrong_duration)
{
	const uint64_t change = 70000;
	const struct reading *r;
	size_t known = 0;

	config = fake_config(2, 1u << 18);
	config.tsc_bits = 64;
	path = fake_start(config);
	for (uint64_t n = 1; n < change + 2000; n++) {
		uint64_t tsc = n < change ? n * 1000 : change * 1000 + (n - change) * 500;

		if (n == change) {
			fake_at(1, tsc);
			tb_clock_change(500 * MHZ);
		}
		for (unsigned int cpu = 0; cpu < 2; cpu++) {
			fake_at(cpu, tsc);
			if (cpu == 0 || n % 3)
				tb_switch(10 * cpu + 1 + n % 2, 0, TB_YIELDED, 10 * cpu + 2 - n % 2,
					  0);
		}
	}
	/* As in a stream, whose survey cannot go on to the change. */
	TB_RATE_MARK(tb_buffer()) = 0;
	r = read_trace_with(path, "tsc-hz", "1000000000");
	for (size_t i = 0; i < r->switches.count; i++) {
		const struct tb_switch_data *row = &r->switches.items[i];

		if (row->cpu || row->run_ns == TB_UNKNOWN)
			continue;
		assert_int_equal(row->run_ns, 1000);
		assert_int_equal(row->time_ns, (row->number + 1) * 1000);
		known++;
	}
	assert_in_range(known, change + 1000, change + 2000);
}

TEST(the_rate_before_a_change_is_found_however_late_that_comes)
{
	const struct reading *r;

	config = fake_config(1, 1u << 18);
	path = fake_start(config);
	for (uint64_t n = 0; n < 50000; n++)
		job(n * MS, 200 * US, UINT64_MAX);
	tb_clock_change(250 * MHZ);
	r = read_trace(path);
	assert_int_equal(r->readies.items[0].latency_ns, 200 * US);
	assert_null(tb_trace_warning(r->trace, 0));
}

TEST(durations_are_unknown_after_a_change_of_rate_that_was_not_logged)
{
	start(1, 64, 64 * MHZ, 0);
	job(MS, 200 * US, UINT64_MAX);
	tb_freeze(0);
	tb_clock_change(16 * MHZ);
	assert_int_equal(read_trace(path)->readies.items[0].latency_ns, TB_UNKNOWN);
	assert_int_equal(read_trace_with(path, "tsc-hz", "64000000")->readies.items[0].latency_ns,
			 200 * US);
}

/* CPU 0 wakes the worker 40 times, and it runs on CPU 1 for 500 us, `ready_ns` later. */
static void write_skewed(uint64_t behind_ns[2], uint64_t ready_ns, uint64_t seed)
{
	uint64_t ns = 100 * SECOND;

	at_both(1, ns - behind_ns[1], ns);
	tb_switch(WORKER, 0, TB_WAIT, 0, 0);
	for (int n = 0; n < 40; n++) {
		ns += (60000 + random_next(&seed) % 60000) * US;
		at_both(0, ns - behind_ns[0], ns);
		tb_ready(WORKER);
		ns += ready_ns;
		at_both(1, ns - behind_ns[1], ns);
		tb_switch(0, 0, TB_PREEMPTED, WORKER, 0);
		ns += 500 * US;
		at_both(1, ns - behind_ns[1], ns);
		tb_switch(WORKER, 0, TB_WAIT, 0, 0);
	}
}

TEST(skew_is_corrected_by_the_kernel_clock_and_what_is_finer_is_unknown)
{
	static const uint64_t skews[] = { 1606 * MS, 7300 * US, 11 * SECOND };

	for (uint64_t seed = 0; seed < 24; seed++) {
		uint64_t ready_ns = seed & 4 ? 5 * MS : 20 * US;
		uint64_t behind_ns[2] = { 0 };
		const struct reading *r;

		behind_ns[seed & 1] = skews[seed / 8];
		start(2, seed & 2 ? 32 : 64, 168 * MHZ, 1000);
		write_skewed(behind_ns, ready_ns, seed + 1);
		r = read_trace(seed % 3 ? path : record());
		assert_true(reading_says(r, "That is corrected to within"));
		assert_false(reading_says(r, "before CPU"));
		for (size_t n = 0; n < 40; n++) {
			const struct tb_switch_data *row = &r->switches.items[1 + 2 * n];

			assert_int_equal(row->run_ns, 500 * US);
			if (ready_ns < MS && row->ready_ns != TB_UNKNOWN)
				assert_in_range(row->ready_ns, 15 * US, 27 * US);
			if (ready_ns > MS)
				assert_in_range(row->ready_ns, ready_ns - 100 * US,
						ready_ns + 100 * US);
		}
	}
}

/*
 * The tick is counted every 24 ms, six at once. The worker runs just after that on `early_cpu`, and
 * just before on the other, whose TSC is `ahead_ns` ahead. Once, each CPU logs at the other's time.
 */
static void write_with_stalled_ticks(unsigned int early_cpu, uint64_t ahead_ns)
{
	start(2, 64, 1000 * MHZ, 250);
	for (uint64_t round = 0; round < 40; round++) {
		uint64_t counted_ns = 100 * SECOND + round * 24 * MS;
		unsigned int first = early_cpu ^ (round == 20);

		for (unsigned int late = 0; late < 2; late++) {
			unsigned int cpu = first ^ late;

			at_both(cpu, counted_ns + late * 20 * MS + (cpu != early_cpu) * ahead_ns,
				counted_ns);
			tb_event(1);
		}
	}
}

TEST(a_kernel_clock_that_stalls_is_not_taken_for_skew)
{
	for (unsigned int early_cpu = 0; early_cpu < 2; early_cpu++) {
		const struct reading *r;

		write_with_stalled_ticks(early_cpu, 0);
		r = read_trace(path);
		assert_false(reading_says(r, "That is corrected"));
		assert_int_equal(r->entries.items[1].time_ns - r->entries.items[0].time_ns,
				 20 * MS);

		write_with_stalled_ticks(early_cpu, 15 * MS);
		assert_true(reading_says(read_trace(path), "That is corrected"));
	}
}

TEST(cpus_that_agree_are_left_alone)
{
	const struct reading *r;

	start(2, 64, 1000 * MHZ, 1000);
	write_skewed((uint64_t[]){ 0, 0 }, 20 * US, 1);
	r = read_trace(path);
	assert_null(tb_trace_warning(r->trace, 0));
	for (size_t n = 0; n < 40; n++)
		assert_int_equal(r->readies.items[n].latency_ns, 20 * US);
}

TEST(a_whole_run_before_its_wake_up_gives_no_ready_time)
{
	const struct reading *r;

	start(2, 64, 1000 * MHZ, 0);
	write_skewed((uint64_t[]){ 0, 900 * US }, 20 * US, 1);
	r = read_trace(path);
	assert_true(reading_says(r, "behind by at least 880000 ns"));
	for (size_t n = 0; n < 40; n++)
		assert_int_equal(r->switches.items[1 + 2 * n].ready_ns, TB_UNKNOWN);
}

TEST(a_recording_takes_a_clock_offset_and_a_rate)
{
	for (uint32_t kclock_hz = 0; kclock_hz <= 1000; kclock_hz += 1000) {
		const struct reading *r;

		start(2, 64, 1000 * MHZ, kclock_hz);
		write_skewed((uint64_t[]){ 1606 * MS, 0 }, 20 * US, 1);
		r = read_trace_with(record(), "clock-offset", "0=+1.606s");
		assert_null(tb_trace_warning(r->trace, 0));
		assert_int_equal(r->readies.count, 40);
		for (size_t n = 0; n < 40; n++)
			assert_int_equal(r->readies.items[n].latency_ns, 20 * US);
	}

	start(1, 32, 64 * MHZ, 0);
	job(MS, 200 * US, UINT64_MAX);
	tb_freeze(0);
	tb_thaw();
	job(2 * MS, 200 * US, UINT64_MAX);
	assert_int_equal(
		read_trace_with(record(), "tsc-hz", "16000000")->readies.items[1].latency_ns,
		800 * US);
	assert_int_equal(read_trace_with(recording, "tsc-hz", "16000000")->gaps.count, 1);
}

TEST(a_late_entry_that_was_recorded_with_the_merges_time_gets_its_own_back)
{
	static const uint64_t words[TB_FIRST_WORDS];
	static const struct tb_record rows[] = {
		{ .time_ns = 1 * MS, .tsc = 64000, .cpu = 1 },
		{ .time_ns = 30 * MS, .tsc = 1920000, .cpu = 0 },
		{ .time_ns = 30 * MS, .tsc = 128000, .cpu = 1, .flags = TB_RECORD_LATE },
	};
	struct recorder *recorder;
	struct tb_error error;
	struct sink *sink;
	int fd;

	start(2, 64, 64 * MHZ, 0);
	fd = open(record(), O_WRONLY | O_TRUNC);
	sink = plain_sink_new(fd);
	assert_int_equal(recorder_new(trace_meta(read_trace(path)->trace), sink, recording, false,
				      &recorder, &error),
			 0);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct tb_record row = rows[i];

		row.kind = TB_EV_USER;
		row.words = words;
		row.word_count = TB_FIRST_WORDS;
		assert_true(recorder_add(recorder, &row));
	}
	assert_int_equal(recorder_finish(recorder, &error), 0);
	recorder_free(recorder);
	sink->close(sink);
	close(fd);
	assert_int_equal(read_trace(recording)->entries.items[2].time_ns, 2 * MS);
}

/* 600 ticks' time, with an entry in each. One tick in `lost` is, evenly or at random. */
static const struct reading *with_ticks(uint64_t stated_hz, uint64_t lost, bool even)
{
	uint64_t seed = 1;
	uint64_t ticks = 0;

	start(1, 64, 10 * MHZ, 10);
	tb_switch(0, 0, TB_PREEMPTED, WORKER, 0);
	for (uint64_t n = 1; n <= 600; n++) {
		uint64_t late_ns = even || n == 600 ? 0 : random_next(&seed) % 60 * MS;

		ticks += !lost || (even ? n : random_next(&seed)) % lost;
		at_both(0, n * 100 * MS + late_ns, ticks * 100 * MS);
		tb_event(1);
	}
	tb_buffer()->tsc_hz = stated_hz;
	return read_trace(path);
}

TEST(lost_ticks_are_told_from_a_wrong_rate)
{
	for (int even = 0; even < 2; even++) {
		const struct reading *r = with_ticks(10 * MHZ, 7, even);

		assert_int_equal(r->entries.items[600].time_ns, 60 * SECOND);
		assert_true(reading_says(r, "of its ticks"));

		r = with_ticks(8600000, 0, even);
		assert_in_range(r->entries.items[600].time_ns, 59800 * MS, 60200 * MS);
		assert_true(reading_says(r, "which is used"));
	}
}

/* 45 ticks, each logged up to a tenth of a tick late, as on a small core that packs its history. */
TEST(one_long_mask_in_a_short_trace_is_no_wrong_rate)
{
	for (uint64_t lost = 3; lost < 12; lost++) {
		const struct reading *r;
		uint64_t ns = 0;

		start(1, 32, 25 * MHZ, 1000);
		for (uint64_t tick = 1; tick <= 45; tick++) {
			ns = (tick + (tick > 20 ? lost : 0)) * MS + tick % 3 * 50 * US;
			at_both(0, ns, tick * MS);
			tb_event(1);
		}
		r = read_trace(path);
		assert_true(reading_says(r, "of its ticks"));
		assert_int_equal(r->entries.items[44].time_ns - r->entries.items[0].time_ns,
				 ns - MS - 50 * US);
	}
}

/* A tick comes after 1, 4, 12 or 24 ms, as on a host with little time for the emulator. */
TEST(losing_most_ticks_is_no_wrong_rate)
{
	static const uint64_t steps_ms[] = { 1, 4, 4, 4, 4, 12, 24, 24 };

	for (uint64_t seed = 1; seed <= 20; seed++) {
		const struct reading *r;
		uint64_t state = seed;
		uint64_t ms = 0;

		start(1, 64, 10 * MHZ, 1000);
		for (uint64_t tick = 1; tick <= 200; tick++) {
			ms += steps_ms[random_below(&state, COUNT_OF(steps_ms))];
			at_both(0, ms * MS, tick * MS);
			tb_event(1);
		}
		r = read_trace(path);
		assert_int_equal(r->entries.items[199].time_ns, ms * MS);
		assert_true(reading_says(r, "of its ticks"));
	}
}

TEST(a_clock_from_systick_passes_no_check)
{
	start(1, 64, 25 * MHZ, 1000);
	job(MS, 200 * US, UINT64_MAX);
	assert_check("", 0);
	assert_int_equal(tb_describe("clock=SysTick"), 0);
	assert_check("", INCONCLUSIVE);
	assert_non_null(strstr(output, "made from SysTick"));
	assert_check("--max-ready 7=1s", INCONCLUSIVE);
	assert_check("--max-ready 7=100us", 1);
}

TEST(the_skewed_trace_from_the_field_has_no_wrong_ready_time)
{
	const char *field = SHARED_FILE("field/skew-1606ms.buf");
	const struct reading *r = read_trace(field);

	assert_int_equal(r->readies.count, 40);
	for (size_t n = 0; n < 40; n++)
		assert_int_equal(r->readies.items[n].latency_ns, TB_UNKNOWN);
	r = read_trace_with(field, "clock-offset", "0=+1.606s");
	for (size_t n = 0; n < 40; n++)
		assert_int_equal(r->readies.items[n].latency_ns, 20 * US);
}

TEST(xv6_keeps_its_rate_although_it_lost_ticks)
{
	const struct reading *r = read_trace(SHARED_FILE("data/xv6-dropped-ticks.buf.zst"));

	for (size_t i = 0; i < r->entries.count; i++)
		assert_int_equal(r->entries.items[i].time_ns, r->entries.items[i].tsc * 100);
}

RUN_TESTS(cmocka_unit_test(a_trace_that_could_hide_a_wrap_passes_no_check),
	  cmocka_unit_test(a_stated_silence_lets_a_check_pass_until_the_trace_belies_it),
	  cmocka_unit_test(a_clock_with_no_unit_passes_no_check),
	  cmocka_unit_test(durations_are_unknown_once_the_tsc_has_stuck),
	  cmocka_unit_test(a_tsc_that_sticks_at_any_entry_of_a_long_trace_gives_no_zero),
	  cmocka_unit_test(no_view_times_what_happened_while_the_tsc_was_stuck),
	  cmocka_unit_test(a_slow_tsc_is_not_taken_for_a_stuck_one),
	  cmocka_unit_test(with_ticks_alone_a_duration_of_about_a_tick_is_unknown),
	  cmocka_unit_test(a_duration_across_a_clock_that_was_set_back_is_unknown),
	  cmocka_unit_test(a_wrap_in_a_tickless_idle_is_exact_when_the_ticks_catch_up_later),
	  cmocka_unit_test(a_tsc_that_may_sleep_in_a_rhythm_gives_no_short_duration),
	  cmocka_unit_test(a_late_change_of_rate_leaves_no_other_cpu_with_a_wrong_duration),
	  cmocka_unit_test(skew_is_corrected_by_the_kernel_clock_and_what_is_finer_is_unknown),
	  cmocka_unit_test(the_rate_before_a_change_is_found_however_late_that_comes),
	  cmocka_unit_test(durations_are_unknown_after_a_change_of_rate_that_was_not_logged),
	  cmocka_unit_test(a_kernel_clock_that_stalls_is_not_taken_for_skew),
	  cmocka_unit_test(cpus_that_agree_are_left_alone),
	  cmocka_unit_test(a_whole_run_before_its_wake_up_gives_no_ready_time),
	  cmocka_unit_test(a_recording_takes_a_clock_offset_and_a_rate),
	  cmocka_unit_test(a_late_entry_that_was_recorded_with_the_merges_time_gets_its_own_back),
	  cmocka_unit_test(lost_ticks_are_told_from_a_wrong_rate),
	  cmocka_unit_test(one_long_mask_in_a_short_trace_is_no_wrong_rate),
	  cmocka_unit_test(losing_most_ticks_is_no_wrong_rate),
	  cmocka_unit_test(a_clock_from_systick_passes_no_check),
	  cmocka_unit_test(the_skewed_trace_from_the_field_has_no_wrong_ready_time),
	  cmocka_unit_test(xv6_keeps_its_rate_although_it_lost_ticks))
