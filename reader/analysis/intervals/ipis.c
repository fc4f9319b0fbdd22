/* The rule for interrupts between CPUs: from the send until the handler is entered. */
#include "reader/analysis/ipis.h"

#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/event/muted.h"

struct ipi_state {
	struct intervals *intervals;
	struct ipis ipis;
};

static struct interval interval_for(const struct ipi_state *state, const struct sent_ipi *ipi,
				    uint64_t until_ns)
{
	const struct subject subject = {
		map_mix(ipi->irq, (uint64_t)ipi->from_cpu << 32 | ipi->to_cpu), ipi->irq,
		meta_name(state->intervals->meta, TB_NAME_IRQ, ipi->irq)
	};
	struct interval interval =
		interval_of(INTERVAL_IPI, subject, ipi->time_ns, later(ipi->time_ns, until_ns));

	interval.peer = ipi->sender;
	interval.ip = ipi->ip;
	interval.cpu = ipi->to_cpu;
	interval.far_cpu = ipi->from_cpu;

	/*
	 * The handler of a muted interrupt is not logged, so the next one in the trace may be late.
	 */
	if (meta_has_muted(state->intervals->meta, TB_NAME_IRQ)) {
		interval.until_ns = interval.from_ns;
		interval.least = 0;
		interval.most = TB_UNKNOWN;
	}
	return interval;
}

static void lose(const struct ipi_state *state, const struct sent_ipi *ipi, uint64_t shown_ns)
{
	struct interval interval = interval_for(state, ipi, shown_ns);

	interval.most = TB_UNKNOWN;
	intervals_give(state->intervals, &interval);
}

static void on_send(struct ipi_state *state, const struct tb_record *record)
{
	struct intervals *intervals = state->intervals;
	const struct sent_ipi *ipi =
		ipis_send(&state->ipis, logging_thread(intervals, record), record);
	const struct tb_cpu_info *target = ipi ? tb_trace_cpu(intervals->trace, ipi->to_cpu) : NULL;

	if (!ipi) {
		intervals->overflowed |= KIND_BIT(INTERVAL_IPI);
	} else if (!target || trace_in_gap(intervals->trace)) {
		lose(state, ipi, 0);
		state->ipis.pending.count--;
	}
}

static void on_entry(void *user, const struct tb_record *record)
{
	struct ipi_state *state = user;
	struct sent_ipi ipi;

	if (record_type(record) == TB_EV_IPI_SEND)
		on_send(state, record);
	while (record_type(record) == TB_EV_IRQ_ENTER && ipis_take(&state->ipis, record, &ipi)) {
		const struct interval interval = interval_for(state, &ipi, record->time_ns);

		intervals_give(state->intervals, &interval);
	}
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct ipi_state *state = user;
	struct sent_ipi ipi;

	while (ipis_lose(&state->ipis, gap, &ipi))
		lose(state, &ipi, gap_begins_ns(state->intervals, gap));
	return TB_CONTINUE;
}

static void visit_open(void *user)
{
	struct ipi_state *state = user;

	for (size_t i = 0; i < state->ipis.pending.count; i++) {
		struct interval interval = interval_for(state, &state->ipis.pending.items[i],
							intervals_now_ns(state->intervals));

		interval.open = true;
		intervals_give(state->intervals, &interval);
	}
}

static void pin(void *user)
{
	const struct ipi_state *state = user;

	for (size_t i = 0; i < state->ipis.pending.count; i++)
		trace_pin(state->intervals->trace, state->ipis.pending.items[i].sender, NULL);
}

static void free_state(void *user)
{
	free(((struct ipi_state *)user)->ipis.pending.items);
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct ipi_state *state = user;

	CARRIES(struct ipi_state);
	NOT_CARRIED(state->intervals);
	ipis_carry(carrier, &state->ipis);
}

const struct interval_rule ipi_rule = {
	.kinds = KIND_BIT(INTERVAL_IPI),
	.classes = TB_CLASS_IRQ,
	.state_bytes = sizeof(struct ipi_state),
	.entry = on_entry,
	.entry_types = { TB_EV_IPI_SEND, TB_EV_IRQ_ENTER },
	.gap = on_gap,
	.visit_open = visit_open,
	.pin = pin,
	.free = free_state,
	.name = "ipis",
	.carry = carry_state,
};
