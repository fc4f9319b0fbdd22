/*
 * Cutting the model's slices into steps. What a CPU did in a silence is sure only once its next
 * entry has come, so a step ends when every CPU has logged beyond it. The slices that are open then
 * count up to its end.
 */
#include "reader/analysis/load.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"

/* A CPU that is silent for so many steps is taken to have stayed as it was. */
#define MOST_OPEN_STEPS 1024u

static inline struct load_step *step_at(const struct load *load, uint64_t number)
{
	return &load->steps[number % MOST_OPEN_STEPS];
}

static inline struct holder_load *holder_in(struct load_step *step, struct map *places,
					    uint64_t key)
{
	uintptr_t place = (uintptr_t)map_get(places, key);

	if (!place) {
		*must(array_push(&step->holders)) = (struct holder_load){ .irq = key };
		place = step->holders.count;
		must(map_put(places, key, (void *)place));
	}
	return &step->holders.items[place - 1];
}

/* The part of a slice that is in the step and has not been counted. */
static inline uint64_t take_part(const struct load *load, const struct load_step *step,
				 uint64_t *counted_ns, uint64_t from_ns, uint64_t until_ns)
{
	const struct meta *meta = load->meta;

	from_ns = later(later(from_ns, *counted_ns), step->range.from_ns);
	until_ns = earlier(until_ns, step->range.until_ns);
	if (from_ns >= until_ns)
		return 0;
	*counted_ns = until_ns;
	return (meta->timeless | meta->doubt_count) &&
			       time_error_ns(meta, from_ns, 0, until_ns, 0) == TB_UNKNOWN
		       ? 0
		       : until_ns - from_ns;
}

static inline struct holder_load *thread_load(struct load_step *step,
					      const struct tb_thread *thread, uint32_t cpu)
{
	struct holder_load *holder = holder_in(step, &step->threads, thread->index);

	holder->thread = thread;
	holder->cpu = cpu;
	return holder;
}

static inline void count_run(struct load *load, struct load_step *step, const void *slice)
{
	const struct run_slice *run = slice;
	struct cpu_load *cpu = must(array_at(&step->cpus, run->cpu));
	uint64_t ns = take_part(load, step, &cpu->runs_until_ns, run->from_ns, run->until_ns);

	if (!ns || !selection_has_cpu(load->selection, run->cpu))
		return;
	thread_load(step, run->thread, run->cpu)->held_ns += ns;
	step->runs_ns += ns;
	cpu->known_ns += ns;
	cpu->idle_ns += run->thread->id ? 0 : ns;
	cpu->has_runs = true;
}

static inline void count_irq(struct load *load, struct load_step *step, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct cpu_load *cpu = must(array_at(&step->cpus, irq->cpu));
	uint64_t ns = take_part(load, step, &cpu->irqs_until_ns, irq->from_ns, irq->until_ns);

	load->has_irqs = true;
	if (!ns || !selection_has_cpu(load->selection, irq->cpu))
		return;
	holder_in(step, &step->irqs, irq->irq)->held_ns += ns;
	cpu->irq_ns += ns;
	if (!irq->thread) {
		cpu->known_ns += ns;
		return;
	}
	thread_load(step, irq->thread, irq->cpu)->irq_ns += ns;
	cpu->idle_irq_ns += irq->thread->id ? 0 : ns;
}

static enum tb_next count_open_run(void *user, const void *slice)
{
	struct load *load = user;

	count_run(load, step_at(load, load->ended), slice);
	return TB_CONTINUE;
}

static enum tb_next count_open_irq(void *user, const void *slice)
{
	struct load *load = user;

	count_irq(load, step_at(load, load->ended), slice);
	return TB_CONTINUE;
}

static void free_step(struct load_step *step)
{
	free(step->holders.items);
	free(step->cpus.items);
	map_free(&step->threads, NULL);
	map_free(&step->irqs, NULL);
}

static void end_oldest_step(struct load *load)
{
	struct load_step *step = step_at(load, load->ended);

	trace_visit_open(load->trace, &(struct slice_handlers){ .user = load,
								.run = count_open_run,
								.irq = count_open_irq });
	load->stopped = load->stopped || load->step_ended(load->user, step) == TB_STOP;
	free_step(step);
	load->ended++;
}

static bool all_cpus_have_passed(const struct load *load, const struct load_step *step)
{
	for (uint32_t i = 0; i < tb_trace_info(load->trace)->cpus; i++) {
		const struct tb_cpu_info *cpu = tb_trace_cpu(load->trace, i);

		if (!cpu || !cpu->events || cpu->last_ns < step->range.until_ns)
			return false;
	}
	return true;
}

/* NULL at the end of the window. All steps so far must have every slice that has ended. */
static struct load_step *begin_step(struct load *load)
{
	uint64_t from_ns = load->begun_until_ns;
	struct load_step *step;

	while (load->ended < load->begun &&
	       (load->begun - load->ended == MOST_OPEN_STEPS ||
		all_cpus_have_passed(load, step_at(load, load->ended))))
		end_oldest_step(load);
	if (load->stopped || from_ns >= load->end_ns)
		return NULL;

	load->begun_until_ns += earlier(load->step_ns, load->end_ns - from_ns);
	step = step_at(load, load->begun++);
	*step = (struct load_step){ .range = { from_ns, load->begun_until_ns } };
	return step;
}

static void start(struct load *load)
{
	uint64_t first_ns = tb_trace_info(load->trace)->first_ns;

	load->steps = must(calloc(MOST_OPEN_STEPS, sizeof(*load->steps)));
	load->end_ns = selection_until(load->selection, first_ns);
	load->begun_until_ns = later(first_ns, selection_since(load->selection, first_ns));
}

static ALWAYS_INLINE enum tb_next
take(struct load *load, const void *slice, struct time_range range,
     void (*count)(struct load *load, struct load_step *step, const void *slice))
{
	struct load_step *step;

	if (!load->steps)
		start(load);
	for (uint64_t i = load->begun;
	     i > load->ended && step_at(load, i - 1)->range.until_ns > range.from_ns; i--)
		count(load, step_at(load, i - 1), slice);
	while (range.until_ns > load->begun_until_ns && (step = begin_step(load)))
		count(load, step, slice);
	return TB_CONTINUE;
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;

	return take(user, slice, (struct time_range){ run->from_ns, run->until_ns }, count_run);
}

static enum tb_next on_irq(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;

	return take(user, slice, (struct time_range){ irq->from_ns, irq->until_ns }, count_irq);
}

/* The rest is of the steps under way, and no step is under way outside the window. */
static void carry_load(struct carrier *carrier, void *user)
{
	struct load *load = user;

	CARRIES(struct load);
	NOT_CARRIED(load->selection, load->step_ns, load->step_ended, load->user, load->trace,
		    load->meta, load->end_ns);
	NOT_CARRIED(load->steps, load->begun, load->ended, load->begun_until_ns, load->stopped);
	CARRY(carrier, load->has_irqs);
}

static bool has_steps_to_end(void *user)
{
	const struct load *load = user;

	return !load->stopped &&
	       (!load->steps || load->ended < load->begun || load->begun_until_ns < load->end_ns);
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
	if (!load->steps)
		start(load);

	load->end_ns = earlier(load->end_ns, last_ns);
	if (load->begun_until_ns > load->end_ns && load->ended < load->begun)
		step_at(load, load->begun - 1)->range.until_ns = load->end_ns;
	while (load->ended < load->begun || begin_step(load))
		end_oldest_step(load);
}

void load_free(struct load *load)
{
	for (; load->ended < load->begun; load->ended++)
		free_step(step_at(load, load->ended));
	free(load->steps);
}
