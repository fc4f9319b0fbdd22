/*
 * An interrupt storm: one interrupt fires on a CPU again and again, each time soon after its last
 * exit. Each repeat is tested by itself, so one interrupt that a host stalled makes no storm.
 */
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
					       .irq = burst->irq,
					       .irq_count = dense->count,
					       .irq_ns = dense->irq_ns },
			     &dense->window);
	burst->all.count = 0;
	burst->dense.count = 0;
}

static struct burst *burst_of(struct findings *findings, const struct tb_irq_data *irq)
{
	for (uint64_t key = map_mix(irq->irq, irq->cpu);; key++) {
		struct burst *burst = must(map_obtain(&findings->bursts, key, sizeof(*burst)));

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

void find_storm(struct findings *findings, const struct tb_irq_data *irq)
{
	struct burst *burst = irq->total_ns == TB_UNKNOWN ? NULL : burst_of(findings, irq);
	uint64_t spacing_ns;
	bool dense;

	if (!burst)
		return;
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
}

void find_last_storms(struct findings *findings)
{
	struct burst *burst;

	for (size_t cursor = 0; (burst = map_next(&findings->bursts, &cursor));)
		end_burst(findings, burst);
}
