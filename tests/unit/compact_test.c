/* Compact switches against switch data, and both against the sums of the schedule that was made. */
#include <string.h>

#include <tbuf/reader.h>

#include "port/fake.h"
#include "recorded.h"
#include "unit.h"

#define CPUS 3
#define THREADS_A_CPU 400
#define IDS (CPUS * THREADS_A_CPU + 1)
#define SWITCHES 12000

struct sums {
	uint64_t run_ns[IDS];
	uint64_t wait_ns; /* of all that are known */
	uint64_t unknown_waits;
	uint64_t switches;
	uint32_t largest_batch;
	uint32_t largest_table;
};

static struct sums made;

static void add_wait(struct sums *sums, uint64_t wait_ns)
{
	sums->switches++;
	if (wait_ns == TB_UNKNOWN)
		sums->unknown_waits++;
	else
		sums->wait_ns += wait_ns;
}

static enum tb_next add_data(void *user, const struct tb_switch_data *data)
{
	struct sums *sums = user;

	add_wait(sums, data->wait_ns);
	if (data->run_ns != TB_UNKNOWN)
		sums->run_ns[data->next->id] += data->run_ns;
	return TB_CONTINUE;
}

static enum tb_next add_batch(void *user, const struct tb_compact_batch *batch)
{
	uint64_t since_ns = batch->since_ns;
	struct sums *sums = user;

	for (uint32_t i = 0; i < batch->count; i++) {
		const struct tb_compact_switch *compact = &batch->switches[i];
		uint64_t now_ns = batch->time_ns + compact->offset_ns;

		assert_true(compact->thread < batch->thread_count);
		add_wait(sums, compact->wait_ns);
		if (since_ns != TB_UNKNOWN)
			sums->run_ns[batch->threads[compact->thread]->id] += now_ns - since_ns;
		since_ns = now_ns;
	}

	if (batch->count > sums->largest_batch)
		sums->largest_batch = batch->count;
	if (batch->thread_count > sums->largest_table)
		sums->largest_table = batch->thread_count;
	return TB_CONTINUE;
}

/* Each CPU has threads of its own, and CPU 0 just a few. One in `trouble` steps goes wrong. */
static const char *write_schedule(uint64_t seed, uint32_t slots, uint64_t trouble)
{
	const char *path = fake_start(fake_config(CPUS, slots));
	uint64_t running[CPUS] = { 0 }, since_ns[CPUS] = { 0 };
	uint64_t now_ns = 0;

	memset(&made, 0, sizeof(made));
	for (int i = 0; i < SWITCHES; i++) {
		unsigned int cpu = random_below(&seed, CPUS);
		uint64_t next =
			1 + cpu * THREADS_A_CPU + random_below(&seed, cpu ? THREADS_A_CPU : 5);
		uint64_t mishap = trouble ? random_below(&seed, 3 * trouble) : UINT64_MAX;

		now_ns += 1 + random_below(&seed, random_below(&seed, 5000) ? 1000 : 1ull << 35);
		next = random_below(&seed, 10) ? next : 0;
		fake_at(cpu, now_ns);
		tb_ready(next);
		if (mishap != 0)
			tb_switch(running[cpu], 1, random_below(&seed, 2) * TB_WAIT, next, 1);
		if (mishap == 1)
			fake_slot(cpu, fake_ring(cpu)->head.wide - 1 - i % 2)->seal ^= 1;
		if (mishap == 2) {
			tb_freeze(0);
			tb_thaw();
		}

		if (since_ns[cpu])
			made.run_ns[running[cpu]] += now_ns - since_ns[cpu];
		running[cpu] = next;
		since_ns[cpu] = now_ns;
	}
	return path;
}

/* The compact form is read by itself, so that it cannot lean on the other. */
static void sum_both_ways(const char *path, struct sums *data, struct sums *compact)
{
	struct tb_trace *trace;

	memset(data, 0, sizeof(*data));
	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(tb_trace_on_switch_data(trace, TB_FIRST_PASS, add_data, data, NULL), 0);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	tb_trace_close(trace);

	memset(compact, 0, sizeof(*compact));
	trace = open_recording_of(path);
	assert_int_equal(
		tb_trace_on_compact_switches(trace, TB_FIRST_PASS, add_batch, compact, NULL), 0);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	tb_trace_close(trace);

	assert_memory_equal(data, compact, offsetof(struct sums, largest_batch));
}

TEST(with_no_gap_both_give_the_true_cpu_time)
{
	struct sums data, compact;

	sum_both_ways(write_schedule(1, 16384, 0), &data, &compact);
	assert_memory_equal(compact.run_ns, made.run_ns, sizeof(made.run_ns));
	assert_int_equal(compact.switches, SWITCHES);
	assert_true(compact.wait_ns > 0);
	assert_int_equal(compact.largest_batch, 1024);
	assert_int_equal(compact.largest_table, 255);
}

TEST(they_agree_across_wraps_tears_freezes_and_missing_switches)
{
	for (uint64_t seed = 2; seed < 8; seed++) {
		struct sums data, compact;

		sum_both_ways(write_schedule(seed, seed % 2 ? 4096 : 16384, 100), &data, &compact);
		assert_memory_not_equal(compact.run_ns, made.run_ns, sizeof(made.run_ns));
		assert_true(compact.run_ns[1] > 0);
	}
}

TEST(with_no_clock_neither_gives_a_time)
{
	struct tb_config config = fake_config(1, 64);
	struct sums data, compact;
	const char *path;

	config.tsc_hz = 0;
	path = fake_start(config);
	for (int i = 1; i < 10; i++) {
		fake_at(0, 100 * i);
		tb_switch(1 + i % 2, 1, TB_PREEMPTED, 2 - i % 2, 1);
	}
	sum_both_ways(path, &data, &compact);
	assert_int_equal(compact.run_ns[1], 0);
	assert_int_equal(compact.unknown_waits, 9);
}

RUN_TESTS(cmocka_unit_test(with_no_clock_neither_gives_a_time),
	  cmocka_unit_test(with_no_gap_both_give_the_true_cpu_time),
	  cmocka_unit_test(they_agree_across_wraps_tears_freezes_and_missing_switches))
