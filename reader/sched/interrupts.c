/* Nested interrupts with exclusive times, and the hooks that a kernel forgot. */
#include "reader/sched/interrupts.h"

#include <inttypes.h>

/* The counters' gains in an interrupt, without those nested in it. */
static void count_in_irq(const struct counters *counters, const struct open_irq *open,
			 struct open_irq *outer, uint64_t own[2])
{
	for (unsigned int i = 0; i < 2; i++) {
		uint64_t gain = counters_gain(counters, &open->counters, i);

		own[i] = sum_or_unknown(gain, open->nested_pmc[i]) == TB_UNKNOWN
				 ? TB_UNKNOWN
				 : gain - open->nested_pmc[i];
		if (outer)
			outer->nested_pmc[i] = sum_or_unknown(outer->nested_pmc[i], gain);
	}
}

static inline void describe_slice(const struct interrupts *interrupts,
				  const struct irq_scene *scene, const struct open_irq *open,
				  struct irq_slice *slice)
{
	slice->thread = scene->running;
	slice->from_ns = interrupts->sliced_ns;
	slice->until_ns = later(interrupts->sliced_ns, scene->now_ns);
	slice->irq = open->irq;
	slice->at_least_ns = TB_UNKNOWN;
	slice->entered_ns = open->since_ns;
	slice->cpu = scene->cpu;
}

/* Gives the time since the last slice to the innermost interrupt. There is one. */
static inline void slice_innermost(struct interrupts *interrupts, const struct irq_scene *scene)
{
	struct irq_slice slice;

	describe_slice(interrupts, scene, &interrupts->open[interrupts->depth - 1], &slice);
	interrupts->sliced_ns = slice.until_ns;
	consumers_event(scene->consumers, STREAM_IRQ_SLICES, &slice);
}

static void note_unclaimed(struct interrupts *interrupts, uint64_t now_ns, uint64_t irq)
{
	if (interrupts->unclaimed_count < MAX_IRQ_DEPTH) {
		interrupts->unclaimed[interrupts->unclaimed_count] =
			(struct time_range){ interrupts->sliced_ns,
					     later(interrupts->sliced_ns, now_ns) };
		interrupts->ended_by[interrupts->unclaimed_count] = irq;
	}
	interrupts->unclaimed_count += interrupts->unclaimed_count <= MAX_IRQ_DEPTH;
}

/* An interrupt does not nest in itself, so one that has come since the start was not open then. */
static bool has_come_since(const struct interrupts *interrupts, uint64_t irq)
{
	for (uint32_t i = 0; i + 1 < interrupts->unclaimed_count; i++)
		if (interrupts->ended_by[i] == irq)
			return true;
	return interrupts->last_claimant == irq + 1;
}

/* The exit of an interrupt that the trace began or resumed in. */
static void claim_start(struct interrupts *interrupts, const struct irq_scene *scene, uint64_t irq)
{
	struct irq_slice slice = {
		.thread = scene->running, .irq = irq, .entered_ns = TB_UNKNOWN, .cpu = scene->cpu
	};
	uint64_t own_ns = 0;

	note_unclaimed(interrupts, scene->now_ns, irq);
	if (interrupts->unclaimed_count > MAX_IRQ_DEPTH || has_come_since(interrupts, irq)) {
		interrupts->depth_known = true;
		return;
	}

	for (uint32_t i = 0; i < interrupts->unclaimed_count; i++) {
		slice.from_ns = interrupts->unclaimed[i].from_ns;
		slice.until_ns = interrupts->unclaimed[i].until_ns;
		own_ns += slice.until_ns - slice.from_ns;
		slice.at_least_ns = i + 1 == interrupts->unclaimed_count ? own_ns : TB_UNKNOWN;
		consumers_event(scene->consumers, STREAM_IRQ_SLICES, &slice);
	}
	interrupts->sliced_ns = slice.until_ns;
	interrupts->unclaimed_count = 0;
	interrupts->last_claimant = irq + 1;
}

static ALWAYS_INLINE void close_innermost(struct interrupts *interrupts,
					  const struct irq_scene *scene, bool has_exit)
{
	const uint32_t depth = interrupts->depth - 1;
	struct open_irq *open = &interrupts->open[depth];
	const uint64_t total_ns = scene->now_ns - open->since_ns;
	struct tb_irq_data data;

	slice_innermost(interrupts, scene);
	interrupts->depth = depth;
	*(depth ? &open[-1].nested_ns : &interrupts->total_ns) += total_ns;
	if (!consumers_want(scene->consumers, TB_STREAM_IRQ_DATA))
		return;

	data.time_ns = open->since_ns;
	data.irq = open->irq;
	data.thread = open->thread;
	data.cpu = scene->cpu;
	data.depth = depth;
	data.total_ns = elapsed_ns(scene->meta, open->since_ns, scene->now_ns);
	data.self_ns = data.total_ns == TB_UNKNOWN ? TB_UNKNOWN : total_ns - open->nested_ns;
	data.pmc[0] = TB_UNKNOWN;
	data.pmc[1] = TB_UNKNOWN;
	data.counter_set = counters_set(scene->counters);
	data.has_exit = has_exit;
	if (depth || scene->counters->last_flags)
		count_in_irq(scene->counters, open, depth ? open - 1 : NULL, data.pmc);
	consumers_event(scene->consumers, TB_STREAM_IRQ_DATA, &data);
}

static void warn_no_exit(struct meta *meta, uint32_t cpu, uint64_t irq, uint64_t time_ns)
{
	meta_fault(
		meta, FAULT_HOOK, time_ns,
		"CPU %u: interrupt %" PRIu64
		" was entered and not exited; a path out of it lacks tb_irq_exit(), which belongs before tb_switch()",
		cpu, irq);
}

void interrupts_check_cut(struct interrupts *interrupts, struct meta *meta, uint32_t cpu)
{
	while (interrupts->cut_count)
		warn_no_exit(meta, cpu, interrupts->cut[--interrupts->cut_count],
			     interrupts->cut_ns);
}

static void forget_open(struct interrupts *interrupts)
{
	interrupts->depth = 0;
	interrupts->cut_count = 0;
	interrupts->unclaimed_count = 0;
	interrupts->last_claimant = 0;
	interrupts->depth_known = false;
	interrupts->doubts++;
}

void interrupts_enter(struct interrupts *interrupts, const struct irq_scene *scene, uint64_t irq,
		      const struct tb_thread *thread)
{
	/*
	 * An interrupt shows that its class is on again, even if the entry that said so was lost.
	 */
	interrupts->doubts += interrupts->masked;
	interrupts->masked = interrupts->muted;

	/* No real nesting is this deep: exits are missing, and when they were due is not known. */
	if (interrupts->depth == MAX_IRQ_DEPTH) {
		warn_no_exit(scene->meta, scene->cpu, interrupts->open[MAX_IRQ_DEPTH / 2].irq,
			     scene->now_ns);
		forget_open(interrupts);
	}

	if (interrupts->depth)
		slice_innermost(interrupts, scene);
	else if (!interrupts->depth_known)
		note_unclaimed(interrupts, scene->now_ns, irq);
	interrupts->sliced_ns = scene->now_ns;

	interrupts->open[interrupts->depth++] =
		(struct open_irq){ .irq = irq,
				   .since_ns = scene->now_ns,
				   .thread = thread,
				   .counters = scene->counters->now };
}

/* An exit that is not that of the innermost interrupt. */
static NEVER_INLINE void exit_out_of_turn(struct interrupts *interrupts,
					  const struct irq_scene *scene, uint64_t irq)
{
	uint32_t level = interrupts->depth;

	while (level && interrupts->open[level - 1].irq != irq)
		level--;

	if (level) {
		while (interrupts->depth > level) {
			warn_no_exit(scene->meta, scene->cpu,
				     interrupts->open[interrupts->depth - 1].irq, scene->now_ns);
			close_innermost(interrupts, scene, false);
		}
		close_innermost(interrupts, scene, true);
	} else if (interrupts->cut_count && interrupts->cut[interrupts->cut_count - 1] == irq) {
		interrupts->cut_count--;
	} else {
		if (!interrupts->depth_known && !interrupts->depth)
			claim_start(interrupts, scene, irq);
		interrupts->doubts++;
		if (interrupts->depth_known)
			meta_fault(
				scene->meta, FAULT_HOOK, scene->now_ns,
				"CPU %u: interrupt %" PRIu64
				" was exited and not entered; a path into it lacks tb_irq_enter()",
				scene->cpu, irq);
	}
}

void interrupts_exit(struct interrupts *interrupts, const struct irq_scene *scene, uint64_t irq)
{
	if (interrupts->depth && interrupts->open[interrupts->depth - 1].irq == irq)
		close_innermost(interrupts, scene, true);
	else
		exit_out_of_turn(interrupts, scene, irq);
}

void interrupts_switch(struct interrupts *interrupts, const struct irq_scene *scene)
{
	interrupts_check_cut(interrupts, scene->meta, scene->cpu);
	interrupts->cut_count = interrupts->depth;
	interrupts->cut_ns = scene->now_ns;
	while (interrupts->depth) {
		interrupts->cut[interrupts->depth - 1] =
			interrupts->open[interrupts->depth - 1].irq;
		close_innermost(interrupts, scene, false);
	}
}

void interrupts_visit_open(const struct interrupts *interrupts, const struct irq_scene *scene,
			   const struct slice_handlers *handlers)
{
	uint64_t until_ns = later(interrupts->sliced_ns, scene->now_ns);

	for (uint32_t level = interrupts->depth; level; level--) {
		const struct open_irq *open = &interrupts->open[level - 1];
		struct irq_slice slice;

		describe_slice(interrupts, scene, open, &slice);
		if (level < interrupts->depth)
			slice.from_ns = slice.until_ns;
		slice.at_least_ns = until_ns - open->since_ns - open->nested_ns;
		handlers->irq(handlers->user, &slice);
		until_ns = open->since_ns;
	}
}

static enum tb_next deliver_slice(void *consumers, const void *slice)
{
	consumers_event(consumers, STREAM_IRQ_SLICES, slice);
	return TB_CONTINUE;
}

void interrupts_gap(struct interrupts *interrupts, const struct irq_scene *scene)
{
	const struct slice_handlers handlers = { .user = scene->consumers, .irq = deliver_slice };

	interrupts_visit_open(interrupts, scene, &handlers);
	interrupts->sliced_ns = later(interrupts->sliced_ns, scene->now_ns);
	forget_open(interrupts);
}

void interrupts_new_run(struct interrupts *interrupts, const struct irq_scene *scene)
{
	if (interrupts->depth)
		slice_innermost(interrupts, scene);
	interrupts->sliced_ns = later(interrupts->sliced_ns, scene->now_ns);
	interrupts->unclaimed_count = 0;
}
