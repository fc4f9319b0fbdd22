/* What the program prints for a simulated scheduler, against what the simulation knows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "simulation.h"
#include "unit.h"

#define SEEDS 12
#define MAX_CELLS 12
#define MAX_SERIALS 256
#define MAX_RUNS 2048

struct figures {
	uint64_t wait_ns;
	uint64_t ready_ns;
	uint64_t run_ns;
	uint64_t readier_id;
};

struct totals {
	uint64_t switches;
	uint64_t preemptions;
	uint64_t lock_waits;
	uint64_t known_runs;
	uint64_t run_ns;
	uint64_t irq_ns;
	uint64_t delays[MAX_RUNS];
	size_t delay_count;
};

static struct simulation sim;

static uint64_t time_of(size_t event)
{
	return sim.events.items[event].time_ns;
}

static struct figures expect(const struct sim_switch *row)
{
	struct figures f = { TB_UNKNOWN, TB_UNKNOWN, TB_UNKNOWN, TB_UNKNOWN };
	bool deferred = row->woken_in != SIZE_MAX;
	size_t ready = row->wake == SIZE_MAX || deferred ? row->left : row->wake;

	if (!sim_gap_between(&sim, sim.events.items[row->event].cpu, row->event, row->ended))
		f.run_ns = time_of(row->ended) - time_of(row->event);
	if (!row->next || sim_gap_between(&sim, TB_ALL_CPUS, ready, row->event))
		return f;
	if (deferred &&
	    (!sim.events.items[row->wake].survives ||
	     sim_gap_between(&sim, sim.events.items[row->left].cpu, row->woken_in, row->left)))
		return f;

	f.ready_ns = time_of(row->event) - time_of(ready);
	if (row->wake != SIZE_MAX)
		f.readier_id = row->readier_id;
	if (!sim_gap_between(&sim, TB_ALL_CPUS, row->left, row->event))
		f.wait_ns = time_of(ready) - time_of(row->left);
	return f;
}

/* Runs a view, and skips its heading. */
static FILE *run(const char *command, const char *columns)
{
	const char *build = getenv("BUILD");
	char line[1024];
	FILE *output;

	snprintf(line, sizeof(line), "%s/tbuf %s %s --format csv --columns %s 2>/dev/null",
		 build ? build : "build", command, sim.path, columns);
	output = popen(line, "r");
	assert_non_null(output);
	assert_non_null(fgets(line, sizeof(line), output));
	return output;
}

/* An empty cell is unknown, and a thread's name gives its serial number. */
static bool next_row(FILE *output, uint64_t cells[MAX_CELLS])
{
	char line[1024];
	char *rest = line;

	if (!fgets(line, sizeof(line), output))
		return false;
	for (size_t i = 0; i < MAX_CELLS; i++) {
		const char *cell = rest ? strsep(&rest, ",\r\n") : "";

		cells[i] = *cell ? strtoull(cell + (*cell == 't'), NULL, 10) : TB_UNKNOWN;
	}
	return true;
}

static void check_switches(size_t *known, size_t *unknown)
{
	FILE *output =
		run("switches", "time_ns,cpu,prev_name,next_name,ready_by,wait_ns,ready_ns,run_ns");
	uint64_t cells[MAX_CELLS] = { 0 };

	for (size_t i = 0; i < sim.switches.count; i++) {
		const struct sim_switch *row = &sim.switches.items[i];
		struct figures f;

		if (!sim.events.items[row->event].survives)
			continue;
		f = expect(row);
		assert_true(next_row(output, cells));
		assert_int_equal(cells[0], time_of(row->event));
		assert_int_equal(cells[1], sim.events.items[row->event].cpu);
		assert_int_equal(cells[2], row->prev);
		assert_int_equal(cells[3], row->next);
		assert_int_equal(cells[4], f.readier_id);
		assert_int_equal(cells[5], f.wait_ns);
		assert_int_equal(cells[6], f.ready_ns);
		assert_int_equal(cells[7], f.run_ns);
		if (row->next)
			++*(f.ready_ns == TB_UNKNOWN ? unknown : known);
	}
	assert_false(next_row(output, cells));
	assert_int_equal(pclose(output), 0);
}

/* Every latency that is printed is true, and every one that can be known is printed. */
static void check_ready(void)
{
	FILE *output = run("ready", "time_ns,name,by,latency_ns");
	uint64_t cells[MAX_CELLS];
	size_t printed = 0;
	size_t knowable = 0;

	while (next_row(output, cells)) {
		for (size_t i = 0; cells[3] != TB_UNKNOWN && i < sim.switches.count; i++) {
			const struct sim_switch *row = &sim.switches.items[i];

			if (row->wake != SIZE_MAX && time_of(row->wake) == cells[0]) {
				assert_int_equal(cells[1], row->next);
				assert_int_equal(cells[2], row->readier_id);
				assert_int_equal(cells[3], expect(row).ready_ns);
			}
		}
		printed += cells[3] != TB_UNKNOWN;
	}
	for (size_t i = 0; i < sim.switches.count; i++)
		knowable += expect(&sim.switches.items[i]).readier_id != TB_UNKNOWN;
	assert_int_equal(printed, knowable);
	assert_int_equal(pclose(output), 0);
}

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left;
	uint64_t b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void check_percentile(uint64_t printed, const struct totals *t, size_t percent)
{
	uint64_t exact =
		t->delay_count ? t->delays[(t->delay_count * percent + 99) / 100 - 1] : TB_UNKNOWN;
	uint64_t slack = t->delay_count && percent < 100 ? exact / 100 : 0;

	assert_in_range(printed, exact - slack, exact + slack);
}

static void sum_up(struct totals *totals)
{
	memset(totals, 0, MAX_SERIALS * sizeof(*totals));
	assert_true(sim.serials < MAX_SERIALS && sim.switches.count <= MAX_RUNS);
	for (size_t i = 0; i < sim.switches.count; i++) {
		const struct sim_switch *row = &sim.switches.items[i];
		struct totals *next = &totals[row->next];
		struct figures f = expect(row);

		if (!sim.events.items[row->event].survives)
			continue;
		totals[row->prev].preemptions += row->prev_state == TB_PREEMPTED;
		totals[row->prev].lock_waits += row->prev_state == TB_WAIT_LOCK;
		next->switches++;
		if (f.run_ns != TB_UNKNOWN) {
			next->known_runs++;
			next->run_ns += f.run_ns;
			next->irq_ns += row->irq_ns;
		}
		if (f.ready_ns != TB_UNKNOWN)
			next->delays[next->delay_count++] = f.ready_ns;
	}
}

static void check_threads(void)
{
	static struct totals totals[MAX_SERIALS];
	FILE *output = run(
		"threads --where 'thread != 0'",
		"name,switches,preemptions,waits_lock,run_ns,irq_ns,pmc1,pmc2,ready_median_ns,ready_p99_ns,ready_max_ns");
	uint64_t cells[MAX_CELLS];
	uint64_t switches = 0;

	sum_up(totals);
	while (next_row(output, cells)) {
		struct totals *t = &totals[cells[0] % MAX_SERIALS];

		assert_in_range(cells[0], 1, sim.serials);
		assert_int_equal(cells[1], t->switches);
		assert_int_equal(cells[2], t->preemptions);
		assert_int_equal(cells[3], t->lock_waits);
		assert_int_equal(cells[4], t->known_runs ? t->run_ns : TB_UNKNOWN);
		assert_int_equal(cells[5], t->known_runs ? t->irq_ns : TB_UNKNOWN);
		assert_int_equal(cells[6],
				 t->known_runs ? t->run_ns * SIM_COUNTS_PER_NS : TB_UNKNOWN);
		assert_int_equal(cells[7], TB_UNKNOWN);
		qsort(t->delays, t->delay_count, sizeof(t->delays[0]), ascending);
		check_percentile(cells[8], t, 50);
		check_percentile(cells[9], t, 99);
		check_percentile(cells[10], t, 100);
		switches += cells[1];
	}
	for (uint32_t serial = 1; serial <= sim.serials; serial++)
		switches -= totals[serial].switches;
	assert_int_equal(switches, 0);
	assert_int_equal(pclose(output), 0);
}

static void check_seeds(bool lossy, size_t *known, size_t *unknown)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		simulate(&sim, seed, lossy);
		check_switches(known, unknown);
		check_ready();
		check_threads();
		simulation_free(&sim);
	}
}

TEST(without_loss_every_figure_is_known_and_true)
{
	size_t known = 0;
	size_t unknown = 0;

	check_seeds(false, &known, &unknown);
	assert_true(known > 5000);
	assert_int_equal(unknown, 0);
}

TEST(with_wraps_tears_and_freezes_every_figure_is_true_or_rightly_unknown)
{
	size_t known = 0;
	size_t unknown = 0;

	check_seeds(true, &known, &unknown);
	assert_true(known > 2000 && unknown > 200);
}

RUN_TESTS(cmocka_unit_test(without_loss_every_figure_is_known_and_true),
	  cmocka_unit_test(with_wraps_tears_and_freezes_every_figure_is_true_or_rightly_unknown))
