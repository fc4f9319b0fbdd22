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

/* An empty cell is unknown, a thread's name gives its serial number, and "1.25" is 125. */
static uint64_t value_of(const char *cell)
{
	uint64_t value;
	char *end;

	if (!*cell)
		return TB_UNKNOWN;
	value = strtoull(cell + (*cell == 't'), &end, 10);
	return *end == '.' ? value * 100 + strtoull(end + 1, NULL, 10) : value;
}

static bool next_row(FILE *output, uint64_t cells[MAX_CELLS])
{
	char line[1024];
	char *rest = line;

	if (!fgets(line, sizeof(line), output))
		return false;
	for (size_t i = 0; i < MAX_CELLS; i++)
		cells[i] = value_of(rest ? strsep(&rest, ",\r\n") : "");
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

/* `printed`, in hundredths, is less than one of them from the truth. */
static void check_percent(uint64_t printed, uint64_t part, uint64_t whole)
{
	assert_in_range((printed + 1) * whole, part * 10000 + 1, part * 10000 + 2 * whole - 1);
}

/* The latest first entry among the CPUs that lost their beginning. */
static uint64_t common_start(void)
{
	bool begun[SIM_CPUS] = { false };
	bool lost[SIM_CPUS] = { false };
	uint64_t start_ns = 0;

	for (const struct sim_event *event = sim.events.items;
	     event < sim.events.items + sim.events.count; event++) {
		if (event->survives && !begun[event->cpu] && lost[event->cpu])
			start_ns = event->time_ns;
		begun[event->cpu] |= event->survives;
		lost[event->cpu] |= !event->survives && event->end > event->first;
	}
	return start_ns;
}

/* Each CPU's idle thread comes after all the serial numbers. */
static void check_shares(void)
{
	uint64_t within[MAX_SERIALS + SIM_CPUS] = { 0 };
	FILE *output = run("threads", "name,cpu,share");
	uint64_t start_ns = common_start();
	uint64_t cells[MAX_CELLS];
	uint64_t printed = 0;
	uint64_t whole = 0;

	for (size_t i = 0; i < sim.switches.count; i++) {
		const struct sim_switch *row = &sim.switches.items[i];
		uint64_t from_ns = time_of(row->event) > start_ns ? time_of(row->event) : start_ns;
		size_t idle = MAX_SERIALS + sim.events.items[row->event].cpu;

		if (expect(row).run_ns == TB_UNKNOWN || time_of(row->ended) < from_ns)
			continue;
		within[row->next ? row->next : idle] += time_of(row->ended) - from_ns;
		whole += time_of(row->ended) - from_ns;
	}

	while (next_row(output, cells)) {
		size_t place = cells[1] == TB_UNKNOWN ? cells[0] : MAX_SERIALS + cells[1];

		assert_in_range(place, 1, COUNT_OF(within) - 1);
		if (within[place])
			check_percent(cells[2], within[place], whole);
		else
			assert_true(cells[2] == TB_UNKNOWN || cells[2] == 0);
		printed += within[place];
	}
	assert_int_equal(printed, whole);
	assert_int_equal(pclose(output), 0);
}

/* Unknown if a part of it is missing. */
static uint64_t length_of(const struct sim_interrupt *irq)
{
	return sim_gap_between(&sim, sim.events.items[irq->entered].cpu, irq->entered, irq->exited)
		       ? TB_UNKNOWN
		       : time_of(irq->exited) - time_of(irq->entered);
}

struct cpu_truth {
	uint64_t busy_ns;
	uint64_t idle_ns;
	uint64_t irq_ns;
	uint64_t switches;
	uint64_t interrupts;
	uint64_t unknown_runs;
};

static void sum_up_cpus(struct cpu_truth cpus[SIM_CPUS])
{
	for (size_t i = 0; i < sim.switches.count; i++) {
		const struct sim_switch *row = &sim.switches.items[i];
		struct cpu_truth *cpu = &cpus[sim.events.items[row->event].cpu];
		uint64_t run_ns = expect(row).run_ns;

		if (!sim.events.items[row->event].survives)
			continue;
		cpu->switches++;
		if (run_ns == TB_UNKNOWN)
			cpu->unknown_runs++;
		else
			*(row->next ? &cpu->busy_ns : &cpu->idle_ns) += run_ns;
	}

	for (size_t i = 0; i < sim.interrupts.count; i++) {
		const struct sim_interrupt *irq = &sim.interrupts.items[i];
		struct cpu_truth *cpu = &cpus[sim.events.items[irq->entered].cpu];

		if (length_of(irq) == TB_UNKNOWN)
			continue;
		cpu->interrupts++;
		cpu->irq_ns += length_of(irq);
	}
}

static void check_cpus(void)
{
	FILE *output = run("threads --by cpu",
			   "cpu,load,busy_ns,idle_ns,irq_ns,switches,interrupts,unknown_runs,pmc1");
	struct cpu_truth cpus[SIM_CPUS] = { 0 };
	uint64_t cells[MAX_CELLS] = { 0 };

	sum_up_cpus(cpus);
	for (const struct cpu_truth *cpu = cpus; cpu < cpus + SIM_CPUS; cpu++) {
		assert_true(next_row(output, cells));
		assert_int_equal(cells[0], cpu - cpus);
		check_percent(cells[1], cpu->busy_ns, cpu->busy_ns + cpu->idle_ns);
		assert_int_equal(cells[2], cpu->busy_ns);
		assert_int_equal(cells[3], cpu->idle_ns);
		assert_int_equal(cells[4], cpu->irq_ns);
		assert_int_equal(cells[5], cpu->switches);
		assert_int_equal(cells[6], cpu->interrupts);
		assert_int_equal(cells[7], cpu->unknown_runs);
		assert_int_equal(cells[8], (cpu->busy_ns + cpu->idle_ns) * SIM_COUNTS_PER_NS);
	}
	assert_false(next_row(output, cells));
	assert_int_equal(pclose(output), 0);
}

static void check_interrupt(const uint64_t cells[MAX_CELLS], uint32_t number)
{
	static struct totals t;
	uint64_t longest_at_ns = TB_UNKNOWN;
	uint64_t longest_ns = 0;

	t = (struct totals){ 0 };
	for (size_t i = 0; i < sim.interrupts.count; i++) {
		const struct sim_interrupt *irq = &sim.interrupts.items[i];
		uint64_t ns = length_of(irq);

		if (irq->irq != number || ns == TB_UNKNOWN)
			continue;
		t.delays[t.delay_count++] = ns;
		t.irq_ns += ns;
		if (ns > longest_ns) {
			longest_ns = ns;
			longest_at_ns = time_of(irq->entered);
		}
	}
	qsort(t.delays, t.delay_count, sizeof(t.delays[0]), ascending);

	assert_int_equal(cells[0], number);
	assert_int_equal(cells[1], t.delay_count);
	assert_int_equal(cells[2], 0);
	assert_int_equal(cells[3], t.irq_ns);
	assert_int_equal(cells[4], t.irq_ns);
	check_percentile(cells[5], &t, 50);
	check_percentile(cells[6], &t, 99);
	check_percentile(cells[7], &t, 100);
	assert_int_equal(cells[8], longest_at_ns);
	assert_int_equal(cells[9], t.irq_ns * SIM_COUNTS_PER_NS);
}

static void check_interrupts(void)
{
	FILE *output =
		run("threads --by irq --sort irq",
		    "irq,count,unfinished,self_ns,total_ns,median_ns,p99_ns,max_ns,max_at_ns,pmc1");
	uint64_t cells[MAX_CELLS] = { 0 };

	assert_true(sim.interrupts.count <= MAX_RUNS);
	for (uint32_t number = 0; number < SIM_IRQS; number++) {
		assert_true(next_row(output, cells));
		check_interrupt(cells, number);
	}
	assert_false(next_row(output, cells));
	assert_int_equal(pclose(output), 0);
}

static void check_seeds(bool lossy, size_t *known, size_t *unknown)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		simulate(&sim, seed, lossy);
		check_switches(known, unknown);
		check_ready();
		check_threads();
		check_shares();
		check_cpus();
		check_interrupts();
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
