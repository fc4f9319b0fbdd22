/*
 * Cutting the model's slices into steps. The first slice that reaches past a step ends it: the
 * slices that are open on the other CPUs then count up to the step's end, and later from there on.
 */
#include "reader/analysis/load.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"

static inline struct holder_load *holder_in(struct load *load, struct map *places, uint64_t key)
{
	uintptr_t place = (uintptr_t)map_get(places, key);

	if (!place) {
		*must(array_push(&load->holders)) = (struct holder_load){ .irq = key };
		place = load->holders.count;
		must(map_put(places, key, (void *)place));
	}
	return &load->holders.items[place - 1];
}

/* The part of a slice that is in the step and has not been counted. */
static inline uint64_t take_part(const struct load *load, uint64_t *counted_ns, uint64_t from_ns,
				 uint64_t until_ns)
{
	const struct meta *meta = load->meta;

	from_ns = later(later(from_ns, *counted_ns), load->step.from_ns);
	until_ns = earlier(until_ns, load->step.until_ns);
	if (from_ns >= until_ns)
		return 0;
	*counted_ns = until_ns;
	return (meta->timeless | meta->doubt_count) &&
			       time_error_ns(meta, from_ns, 0, until_ns, 0) == TB_UNKNOWN
		       ? 0
		       : until_ns - from_ns;
}

static inline struct holder_load *thread_load(struct load *load, const struct tb_thread *thread,
					      uint32_t cpu)
{
	struct holder_load *holder = holder_in(load, &load->threads, thread->index);

	holder->thread = thread;
	holder->cpu = cpu;
	return holder;
}

static inline enum tb_next count_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct load *load = user;
	struct cpu_load *cpu = must(array_at(&load->cpus, run->cpu));
	uint64_t ns = take_part(load, &cpu->runs_until_ns, run->from_ns, run->until_ns);

	if (!ns || !selection_has_cpu(load->selection, run->cpu))
		return TB_CONTINUE;
	thread_load(load, run->thread, run->cpu)->held_ns += ns;
	load->runs_ns += ns;
	cpu->known_ns += ns;
	cpu->idle_ns += run->thread->id ? 0 : ns;
	cpu->has_runs = true;
	return TB_CONTINUE;
}

static inline enum tb_next count_irq(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct load *load = user;
	struct cpu_load *cpu = must(array_at(&load->cpus, irq->cpu));
	uint64_t ns = take_part(load, &cpu->irqs_until_ns, irq->from_ns, irq->until_ns);

	load->has_irqs = true;
	if (!ns || !selection_has_cpu(load->selection, irq->cpu))
		return TB_CONTINUE;
	holder_in(load, &load->irqs, irq->irq)->held_ns += ns;
	cpu->irq_ns += ns;
	if (!irq->thread) {
		cpu->known_ns += ns;
		return TB_CONTINUE;
	}
	thread_load(load, irq->thread, irq->cpu)->irq_ns += ns;
	cpu->idle_irq_ns += irq->thread->id ? 0 : ns;
	return TB_CONTINUE;
}

static void begin_step(struct load *load, uint64_t from_ns)
{
	load->stopped |= from_ns >= load->end_ns;
	load->step.from_ns = from_ns;
	load->step.until_ns =
		from_ns + earlier(load->step_ns, load->end_ns - earlier(from_ns, load->end_ns));
}

static void start(struct load *load)
{
	uint64_t first_ns = tb_trace_info(load->trace)->first_ns;

	load->started = true;
	load->end_ns = selection_until(load->selection, first_ns);
	begin_step(load, later(first_ns, selection_since(load->selection, first_ns)));
}

static void end_step(struct load *load)
{
	trace_visit_open(load->trace, &(struct slice_handlers){
					      .user = load, .run = count_run, .irq = count_irq });
	load->stopped = load->step_ended(load->user) == TB_STOP;

	load->holders.count = 0;
	load->runs_ns = 0;
	map_free(&load->threads, NULL);
	map_free(&load->irqs, NULL);
	for (size_t i = 0; i < load->cpus.count; i++)
		load->cpus.items[i] = (struct cpu_load){ 0 };
	begin_step(load, load->step.until_ns);
}

static ALWAYS_INLINE enum tb_next take(struct load *load, const void *slice, uint64_t until_ns,
				       enum tb_next (*count)(void *user, const void *slice))
{
	if (!load->started)
		start(load);
	count(load, slice);
	while (until_ns > load->step.until_ns && !load->stopped) {
		end_step(load);
		count(load, slice);
	}
	return TB_CONTINUE;
}

static enum tb_next on_run(void *user, const void *slice)
{
	return take(user, slice, ((const struct run_slice *)slice)->until_ns, count_run);
}

static enum tb_next on_irq(void *user, const void *slice)
{
	return take(user, slice, ((const struct irq_slice *)slice)->until_ns, count_irq);
}

/* The rest is of the step under way, and no step is under way outside the window. */
static void carry_load(struct carrier *carrier, void *user)
{
	struct load *load = user;

	CARRIES(struct load);
	NOT_CARRIED(load->selection, load->step_ns, load->step_ended, load->user, load->trace,
		    load->meta, load->step, load->end_ns);
	NOT_CARRIED(load->holders, load->threads, load->irqs, load->cpus, load->runs_ns,
		    load->started, load->stopped);
	CARRY(carrier, load->has_irqs);
}

static bool has_steps_to_end(void *load)
{
	return !((const struct load *)load)->stopped;
}

int load_attach(struct load *load, struct tb_trace *trace, struct tb_error *error)
{
	load->trace = trace;
	load->meta = trace_meta(trace);
	trace_carry(trace, (struct carried_state){ load, "load", carry_load,
						   .needs_all = has_steps_to_end });
	return trace_on_slices(
		trace, &(struct slice_handlers){ .user = load, .run = on_run, .irq = on_irq },
		error);
}

void load_finish(struct load *load)
{
	uint64_t last_ns = tb_trace_info(load->trace)->last_ns;

	if (last_ns == TB_UNKNOWN)
		return;
	if (!load->started)
		start(load);
	load->end_ns = earlier(load->end_ns, last_ns);
	for (begin_step(load, load->step.from_ns); !load->stopped;)
		end_step(load);
}

void load_free(struct load *load)
{
	free(load->holders.items);
	free(load->cpus.items);
	map_free(&load->threads, NULL);
	map_free(&load->irqs, NULL);
}
