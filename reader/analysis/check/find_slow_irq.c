/* An interrupt that now and then takes many times its usual length. */
#include "reader/analysis/check/outliers.h"

#define SLOW_IRQ_EXCESS_NS 250000u
#define SLOW_IRQ_SAMPLES 5u

/* If so many interrupts have outliers, and they are most of them, the CPU itself is being stopped.
 */
#define UNRELATED_IRQS 3u

struct slow_irq_watch {
	struct findings *findings;
	struct outliers outliers;
};

static enum tb_next on_irq(void *user, const void *event)
{
	struct slow_irq_watch *watch = user;
	const struct tb_irq_data *irq = event;
	const struct time_range range = { irq->time_ns, irq->time_ns + irq->total_ns };

	if (irq->has_exit && irq->total_ns != TB_UNKNOWN &&
	    outliers_add(&watch->outliers, watch->findings, irq->irq, range, irq->self_ns))
		findings_add(watch->findings,
			     (struct finding){ .kind = FINDING_SLOW_IRQ,
					       .time_ns = range.from_ns,
					       .until_ns = range.until_ns,
					       .duration_ns = irq->self_ns,
					       .cpu = irq->cpu,
					       .subject_kind = TB_NAME_IRQ,
					       .subject = irq->irq },
			     NULL);
	return TB_CONTINUE;
}

static int attach(struct findings *findings, void *state, struct tb_error *error)
{
	const struct tb_consumer consumer = { .size = sizeof(consumer),
					      .user = state,
					      .event = on_irq };
	struct slow_irq_watch *watch = state;

	*watch = (struct slow_irq_watch){
		findings, { .least_excess_ns = SLOW_IRQ_EXCESS_NS, .least_count = SLOW_IRQ_SAMPLES }
	};
	return tb_trace_consume(findings->history->trace, TB_STREAM_IRQ_DATA, &consumer, error);
}

static void look_for_stalls(struct findings *findings, void *state)
{
	const struct slow_irq_watch *watch = state;
	const struct lengths *lengths;
	size_t judged = 0;
	size_t slow = 0;

	for (size_t cursor = 0; (lengths = map_next(&watch->outliers.subjects, &cursor));) {
		uint64_t bar_ns = outlier_bar_ns(&watch->outliers, lengths);

		judged += bar_ns != TB_UNKNOWN;
		slow += lengths->all.max >= bar_ns;
	}
	findings->cpu_stalls |= slow >= UNRELATED_IRQS && slow > judged / 2;
}

static bool confirm(const struct findings *findings, void *state, struct finding *finding)
{
	const struct slow_irq_watch *watch = state;

	(void)findings;
	return outliers_confirm(&watch->outliers, finding->subject, finding);
}

static void free_watch(void *state)
{
	struct slow_irq_watch *watch = state;

	outliers_free(&watch->outliers);
}

const struct detector slow_irq_detector = { .state_size = sizeof(struct slow_irq_watch),
					    .by_time_alone = true,
					    .attach = attach,
					    .finish = look_for_stalls,
					    .confirm = confirm,
					    .free = free_watch };
