/*
 * An interrupt storm: one interrupt fires on a CPU again and again, each time soon after its last
 * exit. Each repeat is tested by itself, so one interrupt that a host stalled makes no storm.
 */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/base/must.h"

#define STORM_INTERRUPTS 100u
#define STORM_SPACING 4u   /* the next begins within this many times the length of the last */
#define STORM_MAX_LULLS 2u /* longer pauses in a row */

struct burst_sums {
	uint64_t count;
	uint64_t irq_ns;
	struct window window;
};

struct burst {
	uint64_t irq;
	uint32_t cpu;
	uint32_t lulls;
	uint64_t last_ns; /* when the latest began */
	uint64_t last_length_ns;
	struct burst_sums all;
	struct burst_sums dense; /* up to the latest that followed the one before closely */
};

struct storm_watch {
	struct findings *findings;
	struct map bursts;
};

static void end_burst(struct findings *findings, struct burst *burst)
{
	const struct burst_sums *dense = &burst->dense;
	uint64_t length_ns = dense->window.until_ns - dense->window.from_ns;

	if (dense->count >= STORM_INTERRUPTS && dense->irq_ns >= length_ns / STORM_SPACING)
		findings_add(findings,
			     (struct finding){ .kind = FINDING_STORM,
					       .time_ns = dense->window.from_ns,
					       .duration_ns = length_ns,
					       .cpu = burst->cpu,
					       .subject_kind = TB_NAME_IRQ,
					       .subject = burst->irq,
					       .variant = burst->cpu,
					       .storm = { dense->count, dense->irq_ns } },
			     &dense->window);
	burst->all.count = 0;
	burst->dense.count = 0;
}

static struct burst *burst_of(struct storm_watch *watch, const struct tb_irq_data *irq)
{
	for (uint64_t key = map_mix(irq->irq, irq->cpu);; key++) {
		struct burst *burst = must(map_obtain(&watch->bursts, key, sizeof(*burst)));

		if (!burst->all.count || (burst->irq == irq->irq && burst->cpu == irq->cpu))
			return burst;
	}
}

/* A pause that is longer than the burst so far ends the burst. */
static bool outlasts(const struct burst *burst, uint64_t spacing_ns)
{
	return !burst->dense.count || burst->lulls == STORM_MAX_LULLS ||
	       spacing_ns > burst->dense.window.until_ns - burst->dense.window.from_ns;
}

static enum tb_next on_irq(void *user, const void *event)
{
	struct storm_watch *watch = user;
	struct findings *findings = watch->findings;
	const struct tb_irq_data *irq = event;
	struct burst *burst = irq->total_ns == TB_UNKNOWN ? NULL : burst_of(watch, irq);
	uint64_t spacing_ns;
	bool dense;

	if (!burst)
		return TB_CONTINUE;
	spacing_ns = irq->time_ns - burst->last_ns;
	dense = burst->all.count && spacing_ns / STORM_SPACING <= burst->last_length_ns;
	if (!dense && outlasts(burst, spacing_ns))
		end_burst(findings, burst);
	if (!burst->all.count)
		*burst = (struct burst){ .irq = irq->irq,
					 .cpu = irq->cpu,
					 .all.window.from_ns = irq->time_ns };

	burst->all.count++;
	burst->all.irq_ns += irq->self_ns;
	burst->last_ns = irq->time_ns;
	burst->last_length_ns = irq->self_ns;
	burst->lulls = dense ? 0 : burst->lulls + 1;
	if (dense) {
		burst->all.window =
			history_cpu_window(findings->history, irq->cpu, burst->all.window.from_ns);
		burst->dense = burst->all;
	}
	return TB_CONTINUE;
}

static int attach(struct findings *findings, void *state, struct tb_error *error)
{
	const struct tb_consumer consumer = { .size = sizeof(consumer),
					      .user = state,
					      .event = on_irq };
	struct storm_watch *watch = state;

	watch->findings = findings;
	return tb_trace_consume(findings->history->trace, TB_STREAM_IRQ_DATA, &consumer, error);
}

static void end_bursts(struct findings *findings, void *state)
{
	struct storm_watch *watch = state;
	struct burst *burst;

	for (size_t cursor = 0; (burst = map_next(&watch->bursts, &cursor));)
		end_burst(findings, burst);
}

static void free_watch(void *state)
{
	struct storm_watch *watch = state;

	map_free(&watch->bursts, free);
}

const struct detector storm_detector = { .state_size = sizeof(struct storm_watch),
					 .attach = attach,
					 .finish = end_bursts,
					 .free = free_watch };
