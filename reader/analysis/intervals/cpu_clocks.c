/* The threads' clocks, from the model's runs and interrupts. */
#include "reader/analysis/intervals/cpu_clocks.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/trace/present.h"
#include "reader/trace/trace.h"

static inline uint64_t in_window_ns(const struct cpu_clocks *clocks, uint64_t from_ns,
				    uint64_t until_ns)
{
	from_ns = later(from_ns, clocks->window->from_ns);
	until_ns = earlier(until_ns, clocks->window->until_ns);
	return until_ns > from_ns ? until_ns - from_ns : 0;
}

static inline struct clocked_cpu *cpu_at(struct cpu_clocks *clocks, uint32_t index)
{
	return must(array_at(&clocks->cpus, index));
}

uint64_t cpu_clocks_own_ns(const struct cpu_clocks *clocks, const struct run_slice *run)
{
	uint64_t ns = in_window_ns(clocks, run->from_ns, run->until_ns);
	const struct clocked_cpu *cpu;

	if (run->cpu >= clocks->cpus.count)
		return ns;
	cpu = &clocks->cpus.items[run->cpu];
	return ns - earlier(ns, cpu->irq_ns + cpu->open_irq_ns);
}

/* Adds a run's gains, less what the interrupts in it have `taken`. */
static inline void add_gains(struct cpu_reading *reading, const struct run_slice *run,
			     const struct cpu_reading *taken)
{
	bool same_readers = reading->counter_set == run->counter_set;

	for (unsigned int i = 0; i < 2; i++) {
		reading->pmc_breaks[i] += taken->pmc_breaks[i] + !same_readers;
		if (run->pmc[i] == TB_UNKNOWN)
			reading->pmc_breaks[i]++;
		else
			reading->pmc[i] += run->pmc[i] - taken->pmc[i];
	}
	reading->counter_set = run->counter_set;
}

/* The same for a run under way, in which a gain that is unknown so far stays so. */
static inline void read_gains(struct cpu_reading *reading, const struct run_slice *run,
			      const struct cpu_reading *taken)
{
	if ((run->pmc[0] & run->pmc[1]) != TB_UNKNOWN)
		add_gains(reading, run, taken);
	for (unsigned int i = 0; i < 2; i++)
		if (run->pmc[i] == TB_UNKNOWN)
			reading->pmc[i] = TB_UNKNOWN;
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct cpu_clocks *clocks = user;
	struct clocked_cpu *cpu = cpu_at(clocks, run->cpu);

	if (clocks->use == CLOCKS_READINGS) {
		struct cpu_reading *reading = must(array_at(&clocks->threads, run->thread->index));

		reading->ns += cpu_clocks_own_ns(clocks, run);
		reading->breaks += (uint32_t)!run->begin_seen + !run->end_seen;
		add_gains(reading, run, &cpu->taken[0]);
		cpu->taken[0] = (struct cpu_reading){ 0 };
	}
	cpu->irq_ns = 0;
	return TB_CONTINUE;
}

static enum tb_next on_irq_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct cpu_clocks *clocks = user;

	if (irq->thread)
		cpu_at(clocks, irq->cpu)->irq_ns +=
			in_window_ns(clocks, irq->from_ns, irq->until_ns);
	return TB_CONTINUE;
}

static enum tb_next on_irq(void *user, const void *event)
{
	const struct tb_irq_data *irq = event;
	struct cpu_clocks *clocks = user;
	struct clocked_cpu *cpu = cpu_at(clocks, irq->cpu);
	uint32_t depth = irq->depth < CLOCKED_IRQ_DEPTH ? irq->depth : CLOCKED_IRQ_DEPTH;

	cpu->ended[depth]++;
	for (struct cpu_reading *taken = cpu->taken; taken <= cpu->taken + depth; taken++) {
		for (unsigned int i = 0; i < 2; i++) {
			if (irq->pmc[i] == TB_UNKNOWN)
				taken->pmc_breaks[i]++;
			else
				taken->pmc[i] += irq->pmc[i];
		}
	}
	if (!depth)
		return TB_CONTINUE;

	if (irq->total_ns == TB_UNKNOWN)
		cpu->taken[depth].breaks++;
	else if (irq->depth == depth)
		cpu->taken[depth].ns +=
			in_window_ns(clocks, irq->time_ns, irq->time_ns + irq->total_ns);
	return TB_CONTINUE;
}

static enum tb_next on_upcoming(void *user, const void *event)
{
	upcoming_prefetch(event, &((struct cpu_clocks *)user)->threads);
	return TB_CONTINUE;
}

int cpu_clocks_attach(struct cpu_clocks *clocks, struct tb_error *error)
{
	const struct slice_handlers slices = {
		.user = clocks, .run = on_run, .irq = on_irq_slice, .upcoming = on_upcoming
	};
	const struct tb_consumer irqs = { .size = sizeof(irqs), .user = clocks, .event = on_irq };
	int status = clocks->use ? trace_on_slices(clocks->trace, &slices, error) : TB_OK;

	if (!status && clocks->use == CLOCKS_READINGS)
		status = tb_trace_consume(clocks->trace, TB_STREAM_IRQ_DATA, &irqs, error);
	return status;
}

/* An interrupt's clock is the CPU's, less those nested in it. Each interrupt has one of its own. */
static NEVER_INLINE struct cpu_reading read_interrupt(struct cpu_clocks *clocks, uint32_t index,
						      uint64_t now_ns)
{
	const struct tb_cpu_info *info = tb_trace_cpu(clocks->trace, index);
	const struct clocked_cpu *cpu = cpu_at(clocks, index);
	struct run_slice run = { .pmc = { TB_UNKNOWN, TB_UNKNOWN } };
	uint32_t depth = info ? info->irq_depth : 0;
	struct cpu_reading reading;

	if (!depth || depth > CLOCKED_IRQ_DEPTH || cpu->open_irq_ns)
		return (struct cpu_reading){ 0 };

	trace_open_run(clocks->trace, index, now_ns, &run);
	reading = (struct cpu_reading){
		.ns = in_window_ns(clocks, 0, now_ns) - cpu->taken[depth].ns,
		.breaks = (cpu->ended[depth - 1] + cpu->taken[depth].breaks) * CLOCKED_IRQ_DEPTH +
			  depth,
		.counter_set = run.counter_set,
		.known = true,
	};
	read_gains(&reading, &run, &cpu->taken[depth]);
	return reading;
}

struct cpu_reading cpu_clocks_read(struct cpu_clocks *clocks, const struct tb_thread *thread,
				   uint32_t cpu, uint64_t now_ns)
{
	struct cpu_reading reading;
	struct run_slice run;

	if (!thread)
		return read_interrupt(clocks, cpu, now_ns);

	reading = *must(array_at(&clocks->threads, thread->index));
	if (!trace_open_run(clocks->trace, cpu, now_ns, &run) || run.thread != thread) {
		struct thread_state state = trace_thread_state(clocks->trace, thread);

		reading.known = state.status != THREAD_UNKNOWN;
		if (state.status != THREAD_RUNNING ||
		    !trace_open_run(clocks->trace, state.cpu, now_ns, &run))
			return reading;
	}

	reading.known = true;
	reading.ns += cpu_clocks_own_ns(clocks, &run);
	reading.breaks += !run.begin_seen;
	read_gains(&reading, &run, &cpu_at(clocks, run.cpu)->taken[0]);
	return reading;
}

static enum tb_next on_open_irq(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct cpu_clocks *clocks = user;

	cpu_at(clocks, irq->cpu)->open_irq_ns += in_window_ns(clocks, irq->from_ns, irq->until_ns);
	return TB_CONTINUE;
}

void cpu_clocks_begin_visit(struct cpu_clocks *clocks)
{
	if (clocks->use)
		trace_visit_open(clocks->trace,
				 &(struct slice_handlers){ .user = clocks, .irq = on_open_irq });
}

void cpu_clocks_end_visit(struct cpu_clocks *clocks)
{
	for (size_t i = 0; i < clocks->cpus.count; i++)
		clocks->cpus.items[i].open_irq_ns = 0;
}

void cpu_clocks_free(struct cpu_clocks *clocks)
{
	free(clocks->threads.items);
	free(clocks->cpus.items);
}
