/* An interrupt that now and then takes many times its usual length. */
#include "reader/analysis/check/outliers.h"

#define SLOW_IRQ_EXCESS_NS 250000u
#define SLOW_IRQ_SAMPLES 5u

/*
 * If so many interrupts have outliers, and they are most of them, the CPU itself is being stopped.
 */
#define UNRELATED_IRQS 3u

struct slow_irq_watch {
	struct findings *findings;
	struct outliers outliers;
	/* With several CPUs. A tick may always have more to do on the one that keeps the time. */
	struct outliers by_cpu;
	bool has_several_cpus;
};

static bool may_be_slow(struct slow_irq_watch *watch, const struct tb_irq_data *irq,
			struct time_range range)
{
	bool suspect =
		outliers_add(&watch->outliers, watch->findings, irq->irq, range, irq->self_ns);

	if (watch->has_several_cpus)
		suspect &= outliers_add(&watch->by_cpu, watch->findings,
					map_mix(irq->irq, irq->cpu), range, irq->self_ns);
	return suspect;
}

static enum tb_next on_irq(void *user, const void *event)
{
	struct slow_irq_watch *watch = user;
	const struct tb_irq_data *irq = event;
	const struct time_range range = { irq->time_ns, irq->time_ns + irq->total_ns };

	if (irq->has_exit && irq->total_ns != TB_UNKNOWN && may_be_slow(watch, irq, range))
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
	const struct outliers outliers = { .least_excess_ns = SLOW_IRQ_EXCESS_NS,
					   .least_count = SLOW_IRQ_SAMPLES };
	struct slow_irq_watch *watch = state;

	*watch = (struct slow_irq_watch){ findings, outliers, outliers,
					  tb_trace_info(findings->history->trace)->cpus > 1 };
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
	const struct lengths *there =
		map_get(&watch->by_cpu.subjects, map_mix(finding->subject, finding->cpu));
	uint64_t bar_ns = there ? outlier_bar_ns(&watch->by_cpu, there) : TB_UNKNOWN;

	(void)findings;
	if (!outliers_confirm(&watch->outliers, finding->subject, finding))
		return false;
	if (there)
		finding->every = rhythm_every(&there->rhythm);
	return bar_ns == TB_UNKNOWN || finding->duration_ns >= bar_ns;
}

static void free_watch(void *state)
{
	struct slow_irq_watch *watch = state;

	outliers_free(&watch->outliers);
	outliers_free(&watch->by_cpu);
}

const struct detector slow_irq_detector = { .state_size = sizeof(struct slow_irq_watch),
					    .by_time_alone = true,
					    .attach = attach,
					    .finish = look_for_stalls,
					    .confirm = confirm,
					    .free = free_watch };
