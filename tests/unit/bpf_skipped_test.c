/*
 * `linux:` when the kernel skips runs of a probe, which a guest cannot provoke. These definitions
 * take the place of reader/source/linux/program.c, so no BPF program is loaded.
 */
#include <stdio.h>
#include <unistd.h>

#include "reader/source/linux/bpf_buffer.h"
#include "reader/source/linux/program.h"
#include "reading.h"
#include "unit.h"

#define CPUS 3

static FILE *map;
static uint64_t skipped;

void probe_program_hush(void)
{
}

void probe_program_unhush(void)
{
}

int probe_program_cpus(const struct meta *meta, struct tb_error *error)
{
	(void)meta, (void)error;
	return CPUS;
}

int probe_program_load(const struct meta *meta, const struct tb_bpf_settings *plan,
		       const struct perf_counter counters[2], struct probe_program **program,
		       struct tb_error *error)
{
	(void)meta, (void)counters, (void)program, (void)error;
	map = tmpfile();
	assert_non_null(map);
#ifdef HAVE_BPF
	assert_int_equal(ftruncate(fileno(map), (off_t)layout_bytes(plan)), 0);
#else
	(void)plan;
#endif
	return TB_OK;
}

int probe_program_buffer(const struct probe_program *program)
{
	(void)program;
	return fileno(map);
}

int probe_program_attach(struct probe_program *program, struct tb_error *error)
{
	(void)program, (void)error;
	return TB_OK;
}

uint64_t probe_program_skipped(const struct probe_program *program)
{
	(void)program;
	return skipped;
}

void probe_program_close(struct probe_program *program)
{
	(void)program;
}

TEST(skipped_runs_are_a_gap_of_unknown_size_on_every_cpu)
{
	const struct reading *r;
	uint32_t cpus = 0;

#ifndef HAVE_BPF
	skip();
#endif
	assert_int_equal(read_trace("linux:")->gaps.count, 0);
	fclose(map);

	skipped = 5;
	r = read_trace("linux:");
	fclose(map);
	assert_true(reading_says(r, "skipped 5 runs"));
	assert_int_equal(r->gaps.count, CPUS);
	for (size_t i = 0; i < CPUS; i++) {
		assert_int_equal(r->gaps.items[i].count, TB_UNKNOWN);
		cpus |= 1u << r->gaps.items[i].cpu;
	}
	assert_int_equal(cpus, (1u << CPUS) - 1);
}

RUN_TESTS(cmocka_unit_test(skipped_runs_are_a_gap_of_unknown_size_on_every_cpu))
