/*
 * Makes stretches from the model's slices and from intervals, so that a picture has no own rules.
 */
#include "reader/analysis/timeline/stretches.h"

#include <math.h>
#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"
#include "reader/event/masked.h"
#include "reader/event/record.h"
#include "reader/event/types.h"
#include "reader/event/value.h"

#define PLAIN_KINDS                                                                        \
	(KIND_BIT(INTERVAL_SPAN) | KIND_BIT(INTERVAL_SYSCALL) | KIND_BIT(INTERVAL_FAULT) | \
	 KIND_BIT(INTERVAL_IPC) | KIND_BIT(READING_QUEUE) | KIND_BIT(READING_HEAP) |       \
	 KIND_BIT(READING_VALUE))
#define DETAILED_KINDS (PLAIN_KINDS | KIND_BIT(INTERVAL_FUNCTION))

/* A gap or a level that has begun, and lasts until something ends it. */
struct lasting {
	bool open;
	uint64_t from_ns;
	double level;
};

struct plotted {
	struct track_key key;
	struct lasting now;
	struct lasting before_visit;
};

struct stretch_feed {
	struct tb_trace *trace;
	const struct meta *meta;
	bool detailed;
	struct stretch_sink sink;
	enum tb_next next; /* what the sink last said */
	struct intervals intervals;
	ARRAY(struct lasting) gaps; /* by CPU */
	struct map plots[SERIES_COUNTER];
};

static const uint32_t series_classes[SERIES_COUNTER] = {
	[SERIES_VALUE] = TB_CLASS_VALUE,
	[SERIES_DEPTH] = TB_CLASS_IPC,
	[SERIES_HEAP] = TB_CLASS_MEMORY,
};

static struct track_key key_of(enum stretch_activity activity, const struct tb_thread *thread,
			       uint32_t cpu, uint64_t detail)
{
	return (struct track_key){ .detail = detail,
				   .thread = thread && thread->id ? thread->index : NO_THREAD,
				   .cpu = (uint16_t)cpu,
				   .activity = (uint8_t)activity };
}

static enum tb_next pass(struct stretch_feed *feed, const struct stretch *stretch)
{
	if (stretch->from_ns <= stretch->until_ns)
		feed->next = feed->sink.take(feed->sink.user, stretch);
	return feed->next;
}

static enum tb_next give(struct stretch_feed *feed, struct track_key key, uint64_t from_ns,
			 uint64_t until_ns, bool whole)
{
	return pass(feed, &(struct stretch){ key, from_ns, until_ns, { .whole = whole } });
}

/* One whose length the clocks do not show has no place in a picture. */
static bool is_timed(const struct stretch_feed *feed, uint64_t from_ns, uint64_t until_ns)
{
	return feed->meta->timeless || elapsed_ns(feed->meta, from_ns, until_ns) != TB_UNKNOWN;
}

/* A slice of no length is drawn only if it is `real`: if it is known to have happened. */
static enum tb_next give_slice(struct stretch_feed *feed, struct track_key key,
			       struct time_range times, bool real, bool whole)
{
	if (!is_timed(feed, times.from_ns, times.until_ns) ||
	    (!real && times.from_ns == times.until_ns))
		return feed->next;
	return give(feed, key, times.from_ns, times.until_ns, whole);
}

static void give_counters(struct stretch_feed *feed, const struct run_slice *run)
{
	for (unsigned int i = 0; i < COUNT_OF(run->pmc); i++) {
		struct stretch rate = { key_of(ACTIVITY_LEVEL, NULL, run->cpu, i),
					run->from_ns,
					run->until_ns,
					{ 0 } };

		if (run->pmc[i] == TB_UNKNOWN)
			continue;
		rate.key.reason = SERIES_COUNTER;
		rate.level = (double)run->pmc[i] * (double)NS_PER_US /
			     (double)(run->until_ns - run->from_ns);
		pass(feed, &rate);
	}
}

static enum tb_next on_run(void *user, const void *slice)
{
	struct stretch_feed *feed = user;
	const struct run_slice *run = slice;
	bool whole = run->begin_seen && run->end_seen;

	if (feed->detailed && whole && run->from_ns < run->until_ns &&
	    is_timed(feed, run->from_ns, run->until_ns))
		give_counters(feed, run);
	return give_slice(feed,
			  key_of(run->thread->id ? ACTIVITY_RUNNING : ACTIVITY_IDLE, run->thread,
				 run->cpu, TB_UNKNOWN),
			  (struct time_range){ run->from_ns, run->until_ns }, run->begin_seen,
			  whole);
}

static enum tb_next on_wait(void *user, const void *slice)
{
	struct stretch_feed *feed = user;
	const struct wait_slice *wait = slice;
	struct track_key key = key_of(ACTIVITY_READY, wait->thread, wait->cpu, TB_UNKNOWN);

	if (!wait->ready && !state_is_wait(wait->reason))
		return feed->next;
	if (!wait->ready) {
		key.activity = ACTIVITY_WAITING;
		key.reason = (uint8_t)wait->reason;
		key.detail = wait->object;
	}
	return give_slice(feed, key, (struct time_range){ wait->from_ns, wait->until_ns },
			  wait->ready && wait->end_seen, wait->end_seen);
}

static enum tb_next on_irq(void *feed, const void *slice)
{
	const struct irq_slice *irq = slice;
	bool whole = irq->at_least_ns == TB_UNKNOWN;

	return give_slice(feed, key_of(ACTIVITY_IRQ, irq->thread, irq->cpu, irq->irq),
			  (struct time_range){ irq->from_ns, irq->until_ns }, whole, whole);
}

static enum tb_next on_hold(void *feed, const void *slice)
{
	const struct hold_slice *hold = slice;

	return give_slice(feed, key_of(ACTIVITY_HOLDING, hold->owner, hold->cpu, hold->lock),
			  (struct time_range){ hold->from_ns, hold->until_ns }, hold->end_seen,
			  hold->end_seen);
}

static enum tb_next on_ready(void *user, const void *event)
{
	struct stretch_feed *feed = user;
	const struct tb_ready_data *data = event;
	bool by_thread = !data->in_irq && data->readier && data->readier->id;
	bool whole = data->latency_ns != TB_UNKNOWN;

	if (data->effect == TB_READY_REDUNDANT)
		return feed->next;
	return give(feed,
		    key_of(ACTIVITY_WAKE, data->thread, data->cpu,
			   by_thread ? data->readier->index : NO_THREAD),
		    data->time_ns, data->time_ns + (whole ? data->latency_ns : 0), whole);
}

static void end_level(struct stretch_feed *feed, struct plotted *plot, uint64_t time_ns)
{
	const struct lasting *now = &plot->now;

	if (now->open)
		pass(feed, &(struct stretch){ plot->key,
					      now->from_ns,
					      later(time_ns, now->from_ns),
					      { .level = now->level } });
	plot->now.open = false;
}

/* A level that is not finite is unknown. */
static void set_level(struct stretch_feed *feed, enum series series, const struct interval *reading,
		      double level)
{
	struct plotted *plot =
		must(map_obtain(&feed->plots[series], reading->subject.key, sizeof(*plot)));

	if (plot->now.open && plot->now.level == level)
		return;
	plot->key = key_of(ACTIVITY_LEVEL, NULL, EVERY_CPU, reading->subject.key);
	plot->key.reason = (uint8_t)series;
	end_level(feed, plot, reading->from_ns);
	plot->now = (struct lasting){ isfinite(level), reading->from_ns, level };
}

static double level_of(const struct interval *reading)
{
	struct value_sample value;

	if (reading->kind != READING_VALUE)
		return reading->least == reading->most ? (double)reading->least : NAN;
	value = decode_value(reading->detail.value.type, reading->detail.value.bits);
	return value.type == SAMPLE_UNKNOWN ? NAN : value.as_double;
}

static void on_interval(void *user, const struct interval *interval)
{
	struct stretch_feed *feed = user;
	struct track_key key =
		key_of(ACTIVITY_SPAN, interval->thread, interval->cpu, interval->subject.key);

	switch (interval->kind) {
	case READING_VALUE:
		set_level(feed, SERIES_VALUE, interval, level_of(interval));
		return;
	case READING_QUEUE:
		set_level(feed, SERIES_DEPTH, interval, level_of(interval));
		return;
	case READING_HEAP:
		set_level(feed, SERIES_HEAP, interval, level_of(interval));
		return;
	case INTERVAL_FUNCTION:
		key.activity = ACTIVITY_CALL;
		key.detail = interval->subject.id;
		break;
	case INTERVAL_SYSCALL:
	case INTERVAL_FAULT:
	case INTERVAL_IPC:
		key.activity = ACTIVITY_REQUEST;
		key.reason = interval->kind == INTERVAL_SYSCALL ? TB_NAME_SYSCALL
			     : interval->kind == INTERVAL_FAULT ? TB_NAME_FAULT
								: TB_NAME_LABEL;
		key.detail = interval->subject.id;
		break;
	default:
		key.reason = (uint8_t)interval->detail.span.type;
		key.detail = interval->detail.span.id;
	}
	give_slice(feed, key,
		   (struct time_range){ interval->from_ns, interval_shown_until_ns(interval) },
		   !is_at_least(interval), !is_at_least(interval));
}

static void end_levels(struct stretch_feed *feed, uint32_t classes, uint64_t time_ns)
{
	struct plotted *plot;

	for (enum series series = 0; series < SERIES_COUNTER; series++)
		for (size_t cursor = 0; (classes & series_classes[series]) &&
					(plot = map_next(&feed->plots[series], &cursor));)
			end_level(feed, plot, time_ns);
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	uint64_t from_ns = gap->from_ns == TB_UNKNOWN ? 0 : gap->from_ns;
	struct stretch_feed *feed = user;
	struct lasting *cpu;

	end_levels(feed, gap->classes, from_ns);
	if (!(gap->classes & TB_CLASS_SCHED))
		return feed->next;
	if (gap->cpu == TB_ALL_CPUS)
		return give(feed, key_of(ACTIVITY_GAP, NULL, EVERY_CPU, TB_UNKNOWN), from_ns,
			    gap->until_ns == TB_UNKNOWN ? gap->time_ns : gap->until_ns, true);

	cpu = must(array_at(&feed->gaps, gap->cpu));
	if (!cpu->open)
		*cpu = (struct lasting){ .open = true, .from_ns = from_ns };
	return feed->next;
}

static void give_masked(struct stretch_feed *feed, const struct tb_record *record)
{
	struct masked_section section = masked_section(feed->meta, record);

	give(feed, key_of(ACTIVITY_MASKED, NULL, record->cpu, TB_UNKNOWN), section.begin_ns,
	     record->time_ns, section.length_ns != TB_UNKNOWN && !section.at_least);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct stretch_feed *feed = user;

	/* A CPU's next entry ends its gap. */
	if (record->cpu < feed->gaps.count && feed->gaps.items[record->cpu].open &&
	    !(record->flags & TB_RECORD_IMPLIED)) {
		feed->gaps.items[record->cpu].open = false;
		give(feed, key_of(ACTIVITY_GAP, NULL, record->cpu, TB_UNKNOWN),
		     feed->gaps.items[record->cpu].from_ns, record->time_ns, true);
	}

	if (record_type(record) == TB_EV_MASKED)
		give_masked(feed, record);
	else if (feed->detailed && event_type(record->kind)->role == EXPORT_MESSAGE &&
		 !(record->flags & TB_RECORD_HIDDEN))
		give(feed,
		     key_of(ACTIVITY_MARK, logging_thread(&feed->intervals, record), record->cpu,
			    TB_UNKNOWN),
		     record->time_ns, record->time_ns, true);
	return feed->next;
}

static void carry_lasting(struct carrier *carrier, struct lasting *lasting)
{
	CARRIES(struct lasting);
	CARRY(carrier, lasting->open, lasting->from_ns);
	lasting->level = carry_double(carrier, lasting->level);
	carry_require(carrier, !lasting->open || isfinite(lasting->level));
}

static void *carry_plot(struct carrier *carrier, void *series, uint64_t subject, void *value)
{
	struct plotted *plot = must(carry_object(carrier, value, sizeof(*plot)));

	CARRIES(struct plotted);
	NOT_CARRIED(plot->before_visit);
	plot->key = key_of(ACTIVITY_LEVEL, NULL, EVERY_CPU, subject);
	plot->key.reason = (uint8_t) * (const enum series *)series;
	carry_lasting(carrier, &plot->now);
	return plot;
}

static void carry_feed(struct carrier *carrier, void *user)
{
	struct stretch_feed *feed = user;

	CARRIES(struct stretch_feed);
	NOT_CARRIED(feed->trace, feed->meta, feed->detailed, feed->sink, feed->next,
		    feed->intervals);
	CARRY_LENGTH(carrier, &feed->gaps);
	for (size_t cpu = 0; cpu < feed->gaps.count; cpu++)
		carry_lasting(carrier, &feed->gaps.items[cpu]);
	for (enum series series = 0; series < SERIES_COUNTER; series++)
		carry_map(carrier, &feed->plots[series], carry_plot, &series, free);
}

struct intervals *stretch_feed_intervals(struct stretch_feed *feed)
{
	return &feed->intervals;
}

static struct slice_handlers handlers_for(struct stretch_feed *feed)
{
	return (struct slice_handlers){ feed, on_run, on_wait, on_irq, .hold = on_hold };
}

int stretch_feed_new(struct tb_trace *trace, struct stretch_sink sink, bool detailed,
		     struct stretch_feed **made, struct tb_error *error)
{
	struct stretch_feed *feed = must(calloc(1, sizeof(*feed)));
	const struct tb_consumer entries = {
		.size = sizeof(entries), .user = feed, .event = on_entry, .gap = on_gap
	};
	const struct tb_consumer wakes = { .size = sizeof(wakes), .user = feed, .event = on_ready };
	const struct slice_handlers handlers = handlers_for(feed);
	int status;

	*made = feed;
	feed->trace = trace;
	feed->meta = trace_meta(trace);
	feed->detailed = detailed;
	feed->sink = sink;
	feed->intervals.may_skip = true;
	trace_carry(trace, (struct carried_state){ feed, "stretches", carry_feed,
						   .reaches = REACH_BIT(REACH_STRETCHES) });

	/* First, so that the readings which a gap releases come before it ends their levels. */
	intervals_listen(&feed->intervals, detailed ? DETAILED_KINDS : PLAIN_KINDS, on_interval,
			 feed);
	status = intervals_attach(&feed->intervals, trace, error);
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &entries, error);
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_READY_DATA, &wakes, error);
	return status ? status : trace_on_slices(trace, &handlers, error);
}

void stretch_feed_free(struct stretch_feed *feed)
{
	if (!feed)
		return;
	intervals_free(&feed->intervals);
	for (enum series series = 0; series < SERIES_COUNTER; series++)
		map_free(&feed->plots[series], free);
	free(feed->gaps.items);
	free(feed);
}

/*
 * Readings that were held back move the levels during a visit, which must leave them as they were.
 */
static void mark_levels(struct stretch_feed *feed, bool going_back)
{
	struct plotted *plot;

	for (enum series series = 0; series < SERIES_COUNTER; series++) {
		for (size_t cursor = 0; (plot = map_next(&feed->plots[series], &cursor));) {
			if (going_back)
				plot->now = plot->before_visit;
			else
				plot->before_visit = plot->now;
		}
	}
}

void stretch_feed_visit_open(struct stretch_feed *feed, struct stretch_sink sink)
{
	const struct slice_handlers handlers = handlers_for(feed);
	uint64_t last_ns = tb_trace_info(feed->trace)->last_ns;
	const struct stretch_sink usual = feed->sink;
	enum tb_next next = feed->next;

	feed->sink = sink;
	trace_visit_open(feed->trace, &handlers);

	mark_levels(feed, false);
	intervals_visit_open(&feed->intervals);
	end_levels(feed, TB_CLASS_ALL, last_ns);
	mark_levels(feed, true);

	for (uint32_t cpu = 0; cpu < feed->gaps.count; cpu++)
		if (feed->gaps.items[cpu].open)
			give(feed, key_of(ACTIVITY_GAP, NULL, cpu, TB_UNKNOWN),
			     feed->gaps.items[cpu].from_ns, last_ns, false);
	feed->sink = usual;
	feed->next = next;
}
