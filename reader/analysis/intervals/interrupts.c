/* The rule for interrupts. Each one's value is its own time, without those nested in it. */
#include "reader/analysis/intervals/rule.h"

struct interrupt_state {
	struct intervals *intervals;
	bool ended;	     /* one was, by the entry being delivered */
	uint64_t owed_exits; /* of interrupts that a switch ended */
};

/* Its length is unknown as yet. */
static void set_irq(struct interval *interval, const struct interrupt_state *state, uint64_t irq,
		    uint32_t cpu, uint64_t from_ns)
{
	struct subject subject = { irq, irq, meta_name(state->intervals->meta, TB_NAME_IRQ, irq) };

	set_interval(interval, INTERVAL_IRQ, subject, from_ns, from_ns);
	interval->most = TB_UNKNOWN;
	interval->is_new = false;
	interval->until_ns = intervals_now_ns(state->intervals);
	interval->cpu = interval->far_cpu = cpu;
}

static enum tb_next on_irq(void *user, const void *event)
{
	const struct tb_irq_data *irq = event;
	struct interrupt_state *state = user;
	struct interval interval;

	set_irq(&interval, state, irq->irq, irq->cpu, irq->time_ns);
	interval.least = irq->has_exit && irq->self_ns != TB_UNKNOWN ? irq->self_ns : 0;
	interval.most = irq->self_ns;
	interval.depth = irq->depth;
	interval.is_new = true;
	intervals_give(state->intervals, &interval);
	state->ended |= irq->has_exit;
	intervals_watch(state->intervals, INTERVAL_IRQ);
	state->owed_exits += !irq->has_exit;
	return TB_CONTINUE;
}

/* An exit whose entry is not in the trace ends an interrupt of unknown length. */
static void notice_lone_exit(void *user, const struct tb_record *record)
{
	struct interrupt_state *state = user;
	bool lone = record_type(record) == TB_EV_IRQ_EXIT && !state->ended;
	struct interval interval;

	state->ended = false;
	if (lone && state->owed_exits) {
		state->owed_exits--;
	} else if (lone) {
		set_irq(&interval, state, record_irq(record), record->cpu, record->time_ns);
		intervals_give(state->intervals, &interval);
	}
}

/* An interrupt that is not seen whole. */
static enum tb_next on_irq_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct interrupt_state *state = user;
	bool entered = irq->entered_ns != TB_UNKNOWN;
	struct interval interval;

	if (irq->at_least_ns == TB_UNKNOWN)
		return TB_CONTINUE;
	set_irq(&interval, state, irq->irq, irq->cpu, entered ? irq->entered_ns : irq->from_ns);
	interval.until_ns = irq->until_ns;
	interval.least = irq->at_least_ns;
	interval.most = entered ? irq->at_least_ns : TB_UNKNOWN;
	interval.is_new = interval.open = entered;
	intervals_give(state->intervals, &interval);
	state->ended |= !entered;
	intervals_watch(state->intervals, INTERVAL_IRQ);
	return TB_CONTINUE;
}

static int attach(void *user, struct tb_error *error)
{
	const struct tb_consumer irqs = { .size = sizeof(irqs), .user = user, .event = on_irq };
	const struct interrupt_state *state = user;

	return tb_trace_consume(state->intervals->trace, TB_STREAM_IRQ_DATA, &irqs, error);
}

static void visit_open(void *user)
{
	struct interrupt_state copy = *(const struct interrupt_state *)user;

	trace_visit_open(copy.intervals->trace,
			 &(struct slice_handlers){ .user = &copy, .irq = on_irq_slice });
}

const struct interval_rule interrupt_rule = {
	.kinds = KIND_BIT(INTERVAL_IRQ),
	.classes = TB_CLASS_IRQ,
	.state_bytes = sizeof(struct interrupt_state),
	.attach = attach,
	.entry = notice_lone_exit,
	.entry_types = { TB_EV_IRQ_EXIT },
	.slices = { .irq = on_irq_slice },
	.visit_open = visit_open,
};
