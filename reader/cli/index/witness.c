/* What the indexer watches. A state that is carried under a new name needs a line here. */
#include "reader/cli/index/witness.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/event/types.h"
#include "reader/event/xray.h"
#include "reader/trace/trace.h"

/* The kinds of the tables and of `why`. The stretches' feed has the functions. */
#define WITNESSED_KINDS                                                                            \
	((KIND_BIT(INTERVAL_KINDS) - 1) & ~(KIND_BIT(INTERVAL_READY) | KIND_BIT(INTERVAL_PERIOD) | \
					    KIND_BIT(INTERVAL_IRQ) | KIND_BIT(INTERVAL_FUNCTION)))

#define HISTORY_BYTES (8u << 20)

void witness_start_segment(struct index_witness *witness)
{
	witness->segment = (struct index_segment){ .from_ns = UINT64_MAX };
	for (size_t i = 0; i < MOST_REACHES; i++)
		witness->segment.reach_ns[i] = UINT64_MAX;
	witness->rows = 0;
	witness->log.out.bytes.count = 0;
}

static inline enum tb_next reach(struct index_witness *witness, uint32_t sort, uint64_t from_ns)
{
	witness->segment.ended |= REACH_BIT(sort);
	witness->segment.reach_ns[sort] = earlier(witness->segment.reach_ns[sort], from_ns);
	return TB_CONTINUE;
}

static inline void note_time(struct index_witness *witness, uint64_t time_ns)
{
	if (time_ns == TB_UNKNOWN)
		return;
	witness->segment.from_ns = earlier(witness->segment.from_ns, time_ns);
	witness->segment.until_ns = later(witness->segment.until_ns, time_ns);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct index_witness *witness = user;
	struct partner partner;

	witness->rows++;
	note_time(witness, record->time_ns);
	if (!(record->flags & TB_RECORD_IMPLIED))
		pairing_entry(witness->pairing, record, 0, &partner);
	witness->summary.has_marks |= event_type(record->kind)->role == EXPORT_MESSAGE;
	/* Its call has an earlier time than it has. */
	if ((record->flags & TB_RECORD_LATE) && is_xray_record(record))
		witness->segment.must_be_read = true;
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct index_witness *witness = user;
	const struct tb_cpu_info *cpu = tb_trace_cpu(witness->trace, gap->cpu);
	struct tb_gap copy = *gap;

	witness->rows++;
	note_time(witness, gap->time_ns);
	/* No entry ends a gap on all CPUs, so it is drawn whole at once. */
	if (gap->cpu == TB_ALL_CPUS)
		note_time(witness, gap->until_ns);
	pairing_gap(witness->pairing, gap);

	carry_number(&witness->log, LOGGED_GAP);
	carry_gap(&witness->log, &copy);
	carry_number(&witness->log, cpu ? cpu->events : 0);
	return TB_CONTINUE;
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct index_witness *witness = user;
	struct uncharged *thread = must(array_at(&witness->threads, run->thread->index));

	thread->mode_ns = earlier(thread->mode_ns - 1, run->from_ns) + 1;
	thread->loan_ns = earlier(thread->loan_ns - 1, run->from_ns) + 1;
	return reach(witness, REACH_RUNS, run->from_ns);
}

static enum tb_next on_charge(void *user, const void *event)
{
	const struct cpu_charge *charge = event;
	struct index_witness *witness = user;
	struct uncharged *thread = must(array_at(&witness->threads, charge->thread->index));
	uint64_t *since_ns = charge->to < CHARGED_LENDER ? &thread->mode_ns : &thread->loan_ns;

	reach(witness, REACH_CHARGES, *since_ns - 1);
	*since_ns = 0;
	return reach(witness, REACH_CHARGES,
		     charge->cpu == TB_ALL_CPUS ? TB_UNKNOWN : charge->from_ns);
}

static enum tb_next on_wait(void *user, const void *wait)
{
	return reach(user, REACH_WAITS, ((const struct wait_slice *)wait)->from_ns);
}

static enum tb_next on_irq_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;

	if (irq->at_least_ns != TB_UNKNOWN)
		reach(user, REACH_RUNS, irq->until_ns - irq->at_least_ns);
	return reach(user, REACH_RUNS, earlier(irq->entered_ns, irq->from_ns));
}

static enum tb_next on_hold(void *user, const void *hold)
{
	return reach(user, REACH_HOLDS, ((const struct hold_slice *)hold)->from_ns);
}

static enum tb_next on_wake(void *user, const void *wake)
{
	return reach(user, REACH_WAKES, ((const struct tb_ready_data *)wake)->time_ns);
}

static void on_interval(void *witness, const struct interval *interval)
{
	reach(witness, REACH_INTERVALS + interval->kind, interval->from_ns);
}

static void on_feeds_interval(void *witness, const struct interval *interval)
{
	on_interval(witness, interval);
	if (interval->kind == INTERVAL_FUNCTION)
		reach(witness, REACH_CALLS, interval->from_ns);
}

static enum tb_next on_stretch(void *user, const struct stretch *stretch)
{
	struct index_witness *witness = user;

	reach(witness, REACH_STRETCHES, stretch->from_ns);
	return summary_take(&witness->summary, stretch);
}

/* The full mechanism comes first, since of two states with one name the first is saved. */
static int watch_intervals(struct index_witness *witness, struct tb_error *error)
{
	int status;

	witness->intervals.may_skip = true;
	intervals_listen(&witness->intervals, WITNESSED_KINDS, on_interval, witness);
	status = intervals_attach(&witness->intervals, witness->trace, error);
	if (status)
		return status;
	intervals_keep_levels(&witness->intervals);

	status = stretch_feed_new(witness->trace, (struct stretch_sink){ witness, on_stretch },
				  true, &witness->feed, error);
	intervals_listen(stretch_feed_intervals(witness->feed),
			 KIND_BIT(INTERVAL_FUNCTION) | KIND_BIT(READING_QUEUE), on_feeds_interval,
			 witness);
	return status;
}

static void carry_pairs(struct carrier *carrier, void *witness)
{
	pairing_carry(carrier, ((struct index_witness *)witness)->pairing);
}

static int watch_model(struct index_witness *witness, struct tb_error *error)
{
	const struct tb_consumer entries = { sizeof(entries), witness, .event = on_entry,
					     .gap = on_gap };
	const struct tb_consumer wakes = { sizeof(wakes), witness, .event = on_wake };
	const struct slice_handlers slices = { witness,	     on_run,  on_wait,
					       on_irq_slice, on_hold, .charge = on_charge };
	int status = tb_trace_consume(witness->trace, TB_STREAM_ENTRIES, &entries, error);

	if (!status)
		status = tb_trace_consume(witness->trace, TB_STREAM_READY_DATA, &wakes, error);
	return status ? status : trace_on_slices(witness->trace, &slices, error);
}

int witness_attach(struct index_witness *witness, struct tb_trace *trace, struct tb_error *error)
{
	int status;

	witness->trace = trace;
	witness->never.since = (struct moment){ true, true, UINT64_MAX };
	witness->totals.selection = witness->load.selection = &witness->never;
	witness->branches = (struct branch_totals){ &witness->never, .trace = trace };
	witness->history.max_bytes = HISTORY_BYTES;
	witness->pairing = pairing_new();
	witness_start_segment(witness);
	trace_carry(trace, (struct carried_state){ witness, ALL_PAIRS, .carry = carry_pairs });

	status = watch_model(witness, error);
	if (!status)
		status = totals_attach(&witness->totals, trace, error);
	if (!status)
		status = load_attach(&witness->load, trace, error);
	if (!status)
		status = branch_totals_attach(&witness->branches, error);
	if (!status)
		status = history_attach(&witness->history, trace, error);
	if (!status)
		history_allow_skipping(&witness->history);
	return status ? status : watch_intervals(witness, error);
}

void witness_free(struct index_witness *witness)
{
	summary_maker_free(&witness->summary);
	stretch_feed_free(witness->feed);
	intervals_free(&witness->intervals);
	history_free(&witness->history);
	load_free(&witness->load);
	totals_free(&witness->totals);
	pairing_free(witness->pairing);
	free(witness->threads.items);
	free(witness->log.out.bytes.items);
}
