/* Adding intervals and readings to their subjects' sums. */
#include "reader/analysis/intervals/subjects.h"

#include <math.h>
#include <stdlib.h>

#include "reader/event/value.h"

static bool is_finer_than_clocks(const struct meta *meta, const struct interval *interval,
				 uint64_t from_ns, uint64_t ns)
{
	return elapsed_across_ns(meta, from_ns, interval->far_cpu, from_ns + ns, interval->cpu) ==
	       TB_UNKNOWN;
}

static NEVER_INLINE struct interval_sums *make_sums(struct subject_sums *summary,
						    enum interval_kind kind, uint64_t key)
{
	struct interval_sums *sums;

	if (summary->kinds[kind].count == MOST_SUBJECTS && !kind_is_of_threads(kind)) {
		summary->overflowed = true;
		return NULL;
	}
	sums = must(map_make(&summary->kinds[kind], key, sizeof(*sums)));
	sums->ip = TB_UNKNOWN;
	if (kind_is_reading(kind) && kind != READING_VALUE)
		sums->detail.level = (struct level_sums){ .last = TB_UNKNOWN,
							  .min_at_ns = TB_UNKNOWN,
							  .max_at_ns = TB_UNKNOWN,
							  .capacity = TB_UNKNOWN };
	return sums;
}

static inline void note_worst(struct interval_sums *sums, const struct interval *interval)
{
	sums->thread = interval->thread;
	sums->peer = interval->peer;
	sums->ip = interval->ip;
}

/* Lengths */

/* Clocks whose error has a bound leave out the shortest, and those still add up. */
static NEVER_INLINE bool add_if_timed(const struct meta *meta, struct spread *spread,
				      const struct interval *interval, uint64_t from_ns,
				      uint64_t ns)
{
	if (!is_finer_than_clocks(meta, interval, from_ns, ns))
		return true;
	spread->lacks_shortest |= time_error_ns(meta, from_ns, interval->far_cpu, from_ns + ns,
						interval->cpu) != TB_UNKNOWN;
	return false;
}

static ALWAYS_INLINE void add_duration(const struct meta *meta, struct spread *spread,
				       const struct interval *interval, uint64_t from_ns,
				       uint64_t ns, bool whole)
{
	bool doubted = meta->timeless | meta->doubt_count;

	if (ns == TB_UNKNOWN)
		return;
	if (whole && (!doubted || add_if_timed(meta, spread, interval, from_ns, ns)))
		spread_add(spread, ns, interval_at_ns(interval));
	else if (!whole && (!doubted || !is_finer_than_clocks(meta, interval, from_ns, ns)))
		spread_add_unfinished(spread, ns, interval_at_ns(interval));
}

/* The counters are not read at the edges of a window, so a gain across one cannot be shared out. */
static inline void add_gains(const struct intervals *intervals, struct interval_sums *sums,
			     const struct interval *interval)
{
	if ((interval->pmc[0] & interval->pmc[1]) == TB_UNKNOWN) {
		sums->lacks_gains |=
			interval->cut_ns ||
			(interval->open && interval->until_ns == intervals->window.until_ns);
		return;
	}
	sums->lacks_gains |= (sums->pmc[0].known || sums->pmc[1].known) &&
			     sums->counter_set != interval->counter_set;
	sums->counter_set = interval->counter_set;
	sum_add(&sums->pmc[0], interval->pmc[0]);
	sum_add(&sums->pmc[1], interval->pmc[1]);
}

/* A history gives states that are older than the trace, and totals are clipped to it. */
static inline void add_totals(const struct intervals *intervals, struct interval_sums *sums,
			      const struct interval *interval)
{
	const struct meta *meta = intervals->meta;
	uint64_t ns = interval->least;

	if (interval->from_ns < intervals->first_ns)
		ns -= earlier(ns, intervals->first_ns - interval->from_ns);
	if ((!ns && is_at_least(interval)) ||
	    ((meta->timeless | meta->doubt_count) &&
	     time_error_ns(meta, interval->from_ns, 0, interval->from_ns + ns, 0) == TB_UNKNOWN))
		return;

	sum_add(&sums->total_ns, interval->nested ? 0 : ns);
	sum_add(&sums->cpu_ns, interval->cpu_ns);
	add_gains(intervals, sums, interval);
}

static void add_block(struct interval_sums *sums, const struct interval *block)
{
	sums->ip = block->ip;
	if (block->open && block->most == TB_UNKNOWN) {
		sums->detail.live.doubted++;
	} else if (block->open) {
		sums->detail.live.count++;
		sum_add(&sums->detail.live.bytes, block->amount);
	}
}

/* The client and the server are the same in all of a subject's calls. */
static void add_round_trip(struct interval_sums *sums, const struct interval *call)
{
	const uint64_t *parts_ns = call->detail.ipc.parts_ns;

	sums->thread = call->thread;
	sums->peer = call->peer;
	sums->detail.ipc.endpoint = call->detail.ipc.endpoint;
	if (parts_ns[0] == TB_UNKNOWN)
		sums->detail.ipc.unsplit_ns += call->least;
	for (size_t part = 0; sums->total_ns.known && part < IPC_PARTS; part++)
		sum_add(&sums->detail.ipc.parts_ns[part], parts_ns[part]);
}

static void add_ipi(struct interval_sums *sums, const struct interval *ipi)
{
	sums->detail.ipi.from_cpu = ipi->far_cpu;
	sums->detail.ipi.to_cpu = ipi->cpu;
}

static inline void add_length(const struct intervals *intervals, struct interval_sums *sums,
			      const struct interval *interval)
{
	const struct meta *meta = intervals->meta;
	uint64_t at_ns = interval->from_ns;
	bool whole = !is_at_least(interval);

	add_totals(intervals, sums, interval);
	add_duration(meta, &sums->lengths, interval, at_ns, interval->least, whole);
	if (interval->least >= later(sums->lengths.whole.max, sums->lengths.unfinished_ns) &&
	    spread_max_at_ns(&sums->lengths) == interval_at_ns(interval))
		note_worst(sums, interval);
	add_duration(meta, &sums->cpu_times, interval, at_ns, interval->cpu_ns, whole);
	add_duration(meta, &sums->periods, interval, at_ns - interval->period_ns,
		     interval->period_ns, true);

	if (interval->kind == INTERVAL_SYSCALL || interval->kind == INTERVAL_FAULT)
		sum_add(&sums->detail.off_cpu_ns,
			sums->cpu_ns.known ? off_cpu_ns(interval) : TB_UNKNOWN);
	else if (interval->kind == INTERVAL_IPC)
		add_round_trip(sums, interval);
	else if (interval->kind == INTERVAL_IPI)
		add_ipi(sums, interval);
	else if (interval->kind == INTERVAL_BLOCK)
		add_block(sums, interval);
	else if (interval->kind == INTERVAL_DEADLINE &&
		 interval->detail.job.deadline_ns != TB_UNKNOWN)
		sums->detail.deadline_ns = interval->detail.job.deadline_ns;
}

/* Readings */

static void add_level(const struct intervals *intervals, struct interval_sums *sums,
		      const struct interval *reading)
{
	struct level_sums *level = &sums->detail.level;
	bool is_known = reading->least || reading->most != TB_UNKNOWN;

	if (reading->from_ns < intervals->window.from_ns) {
		level->min_at_ns = level->max_at_ns = TB_UNKNOWN;
		level->has_doubt = false;
	}
	level->last = is_known ? reading->least : TB_UNKNOWN;
	level->last_is_exact = !is_at_least(reading);
	level->has_doubt |= is_at_least(reading);
	if (reading->detail.level.capacity != TB_UNKNOWN)
		level->capacity = reading->detail.level.capacity;

	if (is_known && (level->min_at_ns == TB_UNKNOWN || reading->least < level->min)) {
		level->min = reading->least;
		level->min_at_ns = reading->from_ns;
	}
	if (is_known && (level->max_at_ns == TB_UNKNOWN || reading->least > level->max)) {
		level->max = reading->least;
		level->max_at_ns = reading->from_ns;
		note_worst(sums, reading);
	}
}

/* Integers compare exactly, also beyond the 53 bits of a double. */
static bool is_less(struct logged_value left, struct logged_value right)
{
	struct value_sample a = decode_value(left.type, left.bits);
	struct value_sample b = decode_value(right.type, right.bits);

	if (a.type == SAMPLE_FLOAT || b.type == SAMPLE_FLOAT)
		return a.as_double < b.as_double;
	if (a.type != b.type)
		return a.type == SAMPLE_SIGNED;
	return a.type == SAMPLE_SIGNED ? a.as_signed < b.as_signed : a.as_unsigned < b.as_unsigned;
}

static void add_value(struct value_sums *values, const struct interval *reading)
{
	struct logged_value value = { reading->detail.value.bits, reading->detail.value.type };
	struct value_sample sample = decode_value(value.type, value.bits);

	/* String id 0 stands for every name that the table had no room for. */
	values->last = reading->subject.key ? value : (struct logged_value){ .type = UINT32_MAX };
	if (!reading->subject.key || sample.type == SAMPLE_UNKNOWN || isnan(sample.as_double))
		return;
	values->total += (long double)sample.as_double;
	if (values->numbers && sample.as_double > values->low && sample.as_double < values->high) {
		values->numbers++;
		return;
	}

	if (!values->numbers || is_less(value, values->min)) {
		values->min = value;
		values->low = sample.as_double;
		values->min_at_ns = reading->from_ns;
	}
	if (!values->numbers || is_less(values->max, value)) {
		values->max = value;
		values->high = sample.as_double;
		values->max_at_ns = reading->from_ns;
	}
	values->numbers++;
}

void subject_sums_take(void *user, const struct interval *interval)
{
	struct subject_sums *summary = user;
	const struct intervals *intervals = summary->intervals;
	struct interval_sums *sums =
		map_get(&summary->kinds[interval->kind], interval->subject.key);

	if (interval->kind == READING_VALUE && !interval->is_new)
		return;
	if (!sums && !(sums = make_sums(summary, interval->kind, interval->subject.key)))
		return;

	sums->subject = interval->subject;
	if (kind_is_of_threads(interval->kind))
		sums->thread = interval->thread;
	if (interval->is_new && interval->from_ns >= intervals->first_ns) {
		sums->count++;
		sums->unfinished += is_at_least(interval);
		sums->outcomes[interval->outcome]++;
	} else if (interval->outcome == OUTCOME_FAILED && !kind_is_reading(interval->kind)) {
		sums->outcomes[OUTCOME_FAILED]++;
	}

	if (interval->kind == READING_VALUE)
		add_value(&sums->detail.values, interval);
	else if (kind_is_reading(interval->kind))
		add_level(intervals, sums, interval);
	else
		add_length(intervals, sums, interval);
}

/* Copying and folding */

static void unshare(struct spread *spread)
{
	const struct histogram shared = spread->whole;

	spread->whole = (struct histogram){ 0 };
	must(histogram_merge(&spread->whole, &shared));
}

void subject_sums_copy(const struct subject_sums *summary, struct subject_sums *copy)
{
	*copy = (struct subject_sums){ .intervals = summary->intervals,
				       .overflowed = summary->overflowed };
	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++) {
		const struct interval_sums *sums;

		for (size_t cursor = 0; (sums = map_next(&summary->kinds[kind], &cursor));) {
			struct interval_sums *its =
				must(map_make(&copy->kinds[kind], sums->subject.key, sizeof(*its)));

			*its = *sums;
			unshare(&its->lengths);
			unshare(&its->cpu_times);
			unshare(&its->periods);
		}
	}
}

void subject_sums_pin(const struct subject_sums *summary)
{
	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++) {
		const struct interval_sums *sums;

		for (size_t cursor = 0; (sums = map_next(&summary->kinds[kind], &cursor));) {
			trace_pin(summary->intervals->trace,
				  kind_is_of_threads(kind) ? NULL : sums->thread, NULL);
			trace_pin(summary->intervals->trace, sums->peer, sums->subject.name);
		}
	}
}

static void free_sums(void *value)
{
	struct interval_sums *sums = value;

	histogram_free(&sums->lengths.whole);
	histogram_free(&sums->cpu_times.whole);
	histogram_free(&sums->periods.whole);
	free(sums);
}

/* Periods and deadlines are each thread's own, and mean nothing for many. */
static void fold_sums(enum interval_kind kind, struct interval_sums *into,
		      const struct interval_sums *from)
{
	into->count += from->count;
	into->unfinished += from->unfinished;
	for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
		into->outcomes[outcome] += from->outcomes[outcome];
	sum_merge(&into->total_ns, from->total_ns);
	sum_merge(&into->cpu_ns, from->cpu_ns);
	spread_merge(&into->lengths, &from->lengths);
	spread_merge(&into->cpu_times, &from->cpu_times);
	if (kind_is_reading(kind) && (into->detail.level.min_at_ns == TB_UNKNOWN ||
				      from->detail.level.min < into->detail.level.min))
		into->detail.level = from->detail.level;
}

void subject_sums_fold(struct subject_sums *summary, const struct tb_thread *thread,
		       const struct tb_thread *stand_in)
{
	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++) {
		struct interval_sums *from =
			kind_is_of_threads(kind) ? map_remove(&summary->kinds[kind], thread->index)
						 : NULL;
		struct interval_sums *into = map_get(&summary->kinds[kind], stand_in->index);

		if (!from)
			continue;
		if (!into)
			into = make_sums(summary, kind, stand_in->index);
		into->subject = thread_subject(stand_in);
		into->thread = stand_in;
		fold_sums(kind, into, from);
		free_sums(from);
	}
}

void subject_sums_free(struct subject_sums *summary)
{
	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++)
		map_free(&summary->kinds[kind], free_sums);
}
