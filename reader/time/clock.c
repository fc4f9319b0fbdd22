/*
 * Stamping entries with their time.
 *
 * The TSC gives the time, in exact integer arithmetic. The kernel clock is coarse and may lag, but
 * it never runs ahead, so it gives a floor: it tells how often a narrow TSC wrapped in a silence,
 * and by how much one that stops in sleep has fallen behind.
 */
#include "reader/time/clock.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/event/payload.h"
#include "reader/os/monotonic.h"
#include "reader/time/clock_faults.h"
#include "reader/time/rate.h"

#define LAST_NS (UINT64_MAX / 2 + UINT64_MAX / 4)
/* A TSC this wide does not wrap. */
#define WIDE_MASK (UINT64_MAX >> (64 - TB_WIDE_TSC_BITS))
/* An unfenced read on a migrating thread steps back by less than this. */
#define JITTER_CYCLES 4096u
#define JITTER_NS NS_PER_MS
/* The kernel clock may gain two ticks and this much, and 1/32 of the step, before we take it for
 * sleep. */
#define SLACK_NS (200 * NS_PER_US)
#define BUSY_SLACK_NS (100 * NS_PER_MS)
#define DRIFT_SHIFT 5
/* A TSC that gains less than 1/256 of a turn in a long idle time has most likely stood still. */
#define STILL_SHIFT 8

static uint64_t to_ns(uint64_t count, uint64_t hz)
{
	uint64_t seconds = count / hz;

	return seconds > LAST_NS / NS_PER_S ? LAST_NS
					    : seconds * NS_PER_S + count % hz * NS_PER_S / hz;
}

static uint64_t to_cycles(uint64_t ns, uint64_t hz)
{
	return ns / NS_PER_S * hz + ns % NS_PER_S * hz / NS_PER_S;
}

static uint64_t later_by(uint64_t time_ns, uint64_t ns)
{
	return time_ns >= LAST_NS || ns > LAST_NS - time_ns ? LAST_NS : time_ns + ns;
}

static void rebase(struct cpu_clock *queue, uint64_t tsc, uint64_t time_ns)
{
	queue->base_tsc = tsc;
	queue->base_ns = time_ns;
}

/* `cycles` after the lane's base, which are less than a second. */
static inline uint64_t time_after_base(const struct cpu_clock *queue, uint64_t cycles)
{
	return queue->base_ns + cycles * NS_PER_S / queue->hz;
}

static inline void convert(struct cpu_clock *queue)
{
	uint64_t cycles = queue->tsc - queue->base_tsc;

	if (cycles >= queue->hz) {
		/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): calibration leaves no rate 0. */
		uint64_t whole = cycles - cycles % queue->hz;

		rebase(queue, queue->base_tsc + whole,
		       later_by(queue->base_ns, to_ns(whole, queue->hz)));
		cycles -= whole;
	}
	queue->time_ns = time_after_base(queue, cycles);
}

/* Converts, passing the changes of rate that other CPUs have logged. */
static void convert_across_changes(struct clock *clock, struct cpu_clock *queue, uint32_t cpu)
{
	uint64_t before_ns = queue->time_ns;

	convert(queue);
	for (; queue->next_change < clock->changes.count; queue->next_change++) {
		const struct rate_change *change = &clock->changes.items[queue->next_change];
		uint64_t at_ns = change->time_ns > before_ns ? change->time_ns : before_ns;
		uint64_t cycles;

		if (change->time_ns > queue->time_ns || (change->cpu == cpu && queue->started))
			break;
		cycles = to_cycles(queue->time_ns - at_ns, queue->hz);
		rebase(queue, queue->tsc - cycles, at_ns);
		queue->hz = change->hz;
		before_ns = at_ns;
		convert(queue);
	}
}

/*
 * Other CPUs' entries from after a change may have been converted before it was read. Those times
 * are in doubt. Each such CPU goes on from the right time, or is held until that has caught up.
 */
static void correct_others(struct clock *clock, const struct rate_change *change)
{
	for (uint32_t cpu = 0; cpu < clock->queues.count; cpu++) {
		struct cpu_clock *queue = &clock->queues.items[cpu];
		uint64_t wrong_ns = queue->time_ns;
		uint64_t cycles;

		if (cpu == change->cpu || !queue->started || wrong_ns <= change->time_ns ||
		    queue->next_change + 1 != clock->changes.count)
			continue;
		cycles = to_cycles(wrong_ns - change->time_ns, queue->hz);
		rebase(queue, queue->tsc - cycles, change->time_ns);
		queue->hz = change->hz;
		queue->next_change++;
		convert(queue);
		queue->held_ns = wrong_ns;
		doubt_step(clock, queue, change->time_ns,
			   later_by(wrong_ns > queue->time_ns ? wrong_ns : queue->time_ns, 1));
	}
}

static void change_rate(struct clock *clock, struct cpu_clock *queue,
			const struct tb_record *record)
{
	struct rate_change change = { queue->time_ns, record_new_hz(record), record->number,
				      record->cpu };
	struct rate_change *changes;
	size_t known = clock->changes.count;
	size_t at = 0;

	if (change.hz - 1 >= MAX_TSC_HZ) {
		meta_fault(clock->meta, FAULT_CLOCK, queue->time_ns,
			   "a change of the TSC's rate to %" PRIu64 " Hz is ignored", change.hz);
		return;
	}
	if (!clock->rehearsing && !clock->changes.count && record_old_hz(record) &&
	    record_old_hz(record) != queue->hz && queue->hz == clock->meta->header.tsc_hz) {
		doubt_step(clock, queue, 0, queue->time_ns);
		meta_fault(
			clock->meta, FAULT_CLOCK, queue->time_ns,
			"the TSC ran at %" PRIu64
			" Hz before its first change, which came too late in the trace to be seen in time; give that rate as --tsc-hz",
			record_old_hz(record));
	}
	rebase(queue, queue->tsc, queue->time_ns);
	queue->hz = change.hz;
	note_rate(clock, change.hz);

	/* A rehearsal may have listed it already. */
	changes = clock->changes.items;
	for (at = queue->next_change; at < clock->changes.count; at++)
		if (changes[at].cpu == change.cpu && changes[at].number == change.number)
			break;
	if (at == clock->changes.count && !array_reserve(&clock->changes, at + 1)) {
		clock->meta->out_of_memory = true;
		return;
	}

	clock->changes.count += at == clock->changes.count;
	changes = clock->changes.items;
	for (; at > queue->next_change; at--)
		changes[at] = changes[at - 1];
	changes[queue->next_change++] = change;
	if (!clock->rehearsing && at == known)
		correct_others(clock, &change);
}

/* The turns that a narrow TSC made besides `step`, where the kernel clock gained `expected`. */
static uint64_t turns_made(const struct clock *clock, uint64_t step, uint64_t expected,
			   uint64_t coarseness, bool idled)
{
	uint64_t turn = clock->mask + 1;
	uint64_t slack = coarseness + (expected >> DRIFT_SHIFT);
	uint64_t turns;

	if (idled && (clock->sleeps || !step))
		return 0;

	/* Any sleep that is long enough would fit some number of turns within the slack for drift.
	 */
	if (idled && step < turn >> STILL_SHIFT)
		slack = coarseness;
	slack = slack < turn / 2 ? slack : turn / 2;
	turns = step > expected + slack ? 0 : (expected + slack - step) / turn;

	/* Turns that leave it far short of the kernel clock were not made: the CPU slept. */
	return step + turns * turn + slack < expected ? 0 : turns;
}

/* How far the TSC has gone, with the whole turns that fit the kernel clock's step. Below 0: back.
 */
static int64_t tsc_step(struct clock *clock, const struct cpu_clock *queue, uint64_t tsc,
			uint32_t ticks, bool idled)
{
	uint64_t step = (tsc - queue->tsc) & clock->mask;
	uint64_t turn = clock->mask + 1;
	uint64_t coarseness;
	uint64_t expected;
	uint64_t slack;
	uint64_t turns;

	if (clock->mask >= WIDE_MASK)
		return step > clock->mask / 2 ? (int64_t)(step | ~clock->mask) : (int64_t)step;
	if (!clock->has_kclock || clock->dead) {
		uint64_t jitter = queue->started ? JITTER_CYCLES : turn;

		jitter = jitter < turn / 16 || !queue->started ? jitter : turn / 16;
		return step > turn / 2 && turn - step <= jitter ? (int64_t)(step - turn)
								: (int64_t)step;
	}

	expected = to_cycles(to_ns(ticks, clock->meta->header.kclock_hz), queue->hz);
	coarseness = to_cycles(2 * tick_ns(clock) + SLACK_NS, queue->hz);
	slack = coarseness + (expected >> DRIFT_SHIFT);
	slack = slack < turn / 2 ? slack : turn / 2;
	if (step > expected + slack) {
		bool back = step > turn / 2 && (turn - step <= JITTER_CYCLES || !queue->started);

		return back ? (int64_t)(step - turn) : (int64_t)step;
	}

	turns = turns_made(clock, step, expected, coarseness, idled);
	clock->wraps += queue->started ? turns : 0;
	return (int64_t)((step + turns * turn) & INT64_MAX);
}

/*
 * A tickless kernel may log a wake-up before it catches its count up. If the TSC is then behind by
 * whole turns, it wrapped in the idle time, and did not sleep. Returns those turns' time, or 0.
 */
static uint64_t add_turns(struct clock *clock, struct cpu_clock *queue, uint64_t behind_ns)
{
	uint64_t slack_ns = 2 * tick_ns(clock) + SLACK_NS;
	uint64_t turn_ns = to_ns(clock->mask + 1, queue->hz);
	uint64_t before_ns = queue->time_ns;
	uint64_t turns;

	if (clock->sleeps || clock->mask >= WIDE_MASK || turn_ns >> STILL_SHIFT < slack_ns)
		return 0;
	turns = (behind_ns + slack_ns) / turn_ns;
	if (!turns || turns * turn_ns + slack_ns < behind_ns)
		return 0;

	clock->wraps += turns;
	queue->tsc += turns * (clock->mask + 1);
	convert(queue);
	return queue->time_ns - before_ns;
}

/* Holds the time to the kernel clock's floor. Returns what it added. */
static uint64_t repair(struct clock *clock, struct cpu_clock *queue, uint32_t ticks, bool idled)
{
	uint32_t hz = clock->meta->header.kclock_hz;
	uint64_t elapsed_ns = to_ns(queue->ticks, hz);
	uint64_t floor_ns = later_by(queue->anchor_ns, elapsed_ns) - queue->forgiven_ns;
	uint64_t slack_ns;
	uint64_t behind_ns;
	uint64_t turns_ns;

	if (floor_ns <= queue->time_ns)
		return 0;
	behind_ns = floor_ns - queue->time_ns;
	slack_ns = 2 * tick_ns(clock) + (idled ? SLACK_NS : BUSY_SLACK_NS) +
		   (to_ns(ticks, hz) >> DRIFT_SHIFT);

	/* Naps too short to notice one by one still add up to more than drift could. */
	if (!clock->sleeps && !queue->still.stuck && behind_ns <= slack_ns &&
	    queue->forgiven_ns <=
		    (elapsed_ns >> (DRIFT_SHIFT - 1)) + 8 * tick_ns(clock) + BUSY_SLACK_NS) {
		queue->forgiven_ns += behind_ns;
		return 0;
	}

	turns_ns = idled && !queue->still.stuck ? add_turns(clock, queue, behind_ns) : 0;
	if (turns_ns)
		return turns_ns;

	if (!queue->still.stuck) {
		/* A CPU that had work did not sleep, so there is no telling where the time went. */
		if (!idled && !clock->dead && behind_ns > slack_ns)
			doubt_step(clock, queue, queue->time_ns, floor_ns);
		clock->sleeps |= idled;
		clock->repairs++;
		clock->repaired_ns += behind_ns;
	}
	queue->time_ns = floor_ns;
	rebase(queue, queue->tsc, floor_ns);
	return behind_ns;
}

static void anchor(struct cpu_clock *queue, uint32_t kclock)
{
	queue->started = true;
	queue->kclock = kclock;
	queue->ticks = 0;
	queue->anchor_ns = queue->time_ns;
	queue->forgiven_ns = 0;
}

static void start_first(struct clock *clock, struct cpu_clock *queue,
			const struct tb_record *record)
{
	queue->tsc = record->tsc & clock->mask;
	queue->hz = clock->hz;
	queue->time_ns = 0;
	rebase(queue, -queue->skew, 0);
	if (clock->dead && clock->has_kclock) {
		rebase(queue, queue->tsc, to_ns(record->kclock, clock->meta->header.kclock_hz));
	} else if (to_ns(queue->tsc, queue->hz) > LAST_NS - LAST_NS / 4) {
		meta_warn(
			clock->meta,
			"the TSC is too far on for nanoseconds in 64 bits, so times count from near the first entry");
		rebase(queue, queue->tsc - queue->tsc % queue->hz - queue->hz, 0);
	}
	convert(queue);
	anchor(queue, record->kclock);
}

/* A CPU's first entry is set by the last that was stamped on another. */
static void start_by_other(struct clock *clock, struct cpu_clock *queue, uint32_t cpu,
			   const struct tb_record *record)
{
	const struct cpu_clock own = *queue;
	uint64_t shift = clock->recent.skew - own.skew;
	uint32_t ticks = 0;
	int64_t step;

	*queue = clock->recent;
	queue->offset_ns = own.offset_ns;
	queue->skew = own.skew;
	queue->given_ns = queue->held_ns = 0;
	queue->still = (struct standstill){ 0 };
	queue->started = false;

	/* As this CPU's own TSC read at that time. A narrow one is kept from going below 0. */
	if (clock->mask < WIDE_MASK)
		shift &= clock->mask;
	queue->tsc += shift;
	queue->base_tsc += shift;
	if (clock->has_kclock)
		ticks = kclock_step(&clock->meta->header, queue->kclock, record->kclock);

	/* A follower may have read the other CPU some way past this entry. */
	if (ticks > kclock_reach(&clock->meta->header))
		ticks = 0;
	step = tsc_step(clock, queue, record->tsc, ticks, clock->sleeps);
	queue->tsc += (uint64_t)step;

	if (step >= 0) {
		convert_across_changes(clock, queue, cpu);
	} else {
		/* Back by whole seconds, which keeps the conversion exact. */
		uint64_t seconds = -(uint64_t)step / queue->hz + 1;
		uint64_t ns = to_ns(seconds, 1);

		if (ns <= queue->base_ns) {
			rebase(queue, queue->base_tsc - seconds * queue->hz, queue->base_ns - ns);
		} else if ((int64_t)(queue->tsc - queue->base_tsc) < 0) {
			ns = to_ns(queue->base_tsc - queue->tsc, queue->hz);
			rebase(queue, queue->tsc, ns < queue->base_ns ? queue->base_ns - ns : 0);
		}
		convert(queue);
	}

	queue->ticks += ticks;
	if (ticks && (clock->sleeps || clock->mask < WIDE_MASK))
		repair(clock, queue, ticks, true);
	anchor(queue, record->kclock);
}

static void step_back(struct clock *clock, struct cpu_clock *queue, uint32_t cpu, int64_t step)
{
	uint64_t back_ns = to_ns(-(uint64_t)step, queue->hz);

	if (back_ns <= JITTER_NS)
		return;
	meta_fault(
		clock->meta, FAULT_CLOCK, queue->time_ns,
		"CPU %u: the TSC steps back by %" PRIu64
		" ns, as if it was reset; time goes on from where it was, and a duration across that is unknown",
		cpu, back_ns);
	doubt_lost_time(clock, cpu, queue->time_ns, queue->time_ns);
	queue->tsc += (uint64_t)step;
	rebase(queue, queue->tsc, queue->time_ns);
}

/* Returns by how much the time had to be put forward. */
static uint64_t advance(struct clock *clock, struct cpu_clock *queue, uint32_t cpu,
			const struct tb_record *record, bool idled)
{
	uint64_t before_ns = queue->time_ns;
	uint32_t ticks = 0;
	bool set_back;
	int64_t step;

	if (clock->has_kclock)
		ticks = kclock_step(&clock->meta->header, queue->kclock, record->kclock);
	set_back = kclock_was_set_back(clock, queue, record, ticks);
	ticks = set_back ? 0 : ticks;
	step = tsc_step(clock, queue, record->tsc, ticks, idled || queue->still.stuck);
	if (step < 0) {
		step_back(clock, queue, cpu, step);
	} else {
		queue->tsc += (uint64_t)step;
		convert_across_changes(clock, queue, cpu);
	}

	if (set_back)
		report_set_back(clock, cpu, before_ns, queue->time_ns);
	if (set_back ||
	    (clock->has_kclock && queue->time_ns - before_ns >= clock->kclock_reach_ns)) {
		anchor(queue, record->kclock);
		return 0;
	}
	if (!ticks)
		return 0;
	/* A kernel clock that stood at 0 through the boot counts from here. */
	if (!queue->kclock && !queue->ticks &&
	    queue->time_ns - queue->anchor_ns > (ticks + 2ull) * tick_ns(clock)) {
		anchor(queue, record->kclock);
		return 0;
	}
	queue->kclock = record->kclock;
	queue->ticks += ticks;
	return repair(clock, queue, ticks, idled);
}

static inline uint64_t corrected(const struct cpu_clock *queue)
{
	return with_offset(queue,
			   queue->time_ns > queue->held_ns ? queue->time_ns : queue->held_ns);
}

/* The usual entry: the kernel clock has not ticked, and the TSC has gone on a little. */
static inline bool is_routine(const struct clock *clock, const struct cpu_clock *queue,
			      const struct tb_record *record)
{
	return queue->started && record->kclock == queue->kclock &&
	       ((record->tsc - queue->tsc) & clock->mask) <= clock->mask / 2 &&
	       queue->next_change == clock->changes.count;
}

/* Whether the TSC stood still before this entry, or the CPU was silent for long. */
static inline bool is_suspect(const struct clock *clock, const struct cpu_clock *queue,
			      const struct tb_record *record)
{
	return ((record->tsc - queue->tsc) & clock->mask) - 1 >= clock->routine_cycles ||
	       queue->still.stuck || is_restart(record);
}

/* The entries since the last idle stretch of this tick. */
struct awake {
	struct tb_record *first; /* of those in this call; NULL if there was no such stretch */
	struct waking *earlier;	 /* those of earlier calls, or NULL */
};

/* The tick is counted after the wake-up, but the time was lost before it. */
static void put_forward(const struct awake *awake, const struct tb_record *end, uint64_t ns)
{
	for (uint32_t i = 0; awake->earlier && i < awake->earlier->count; i++)
		awake->earlier->entries[i]->time_ns += ns;
	for (struct tb_record *record = awake->first; record < end; record++)
		record->time_ns += record->flags & TB_RECORD_NO_TSC ? 0 : ns;
}

static void keep_waking(const struct clock *clock, const struct awake *awake,
			const struct tb_record *end, struct waking *waking)
{
	bool may_move = clock->sleeps || (clock->has_kclock && clock->mask < WIDE_MASK);

	if (!awake->earlier)
		waking->count = 0;
	if (!awake->first || !may_move || end - awake->first > MAX_WAKING - waking->count) {
		waking->count = 0;
		return;
	}
	for (struct tb_record *record = awake->first; record < end; record++)
		if (!(record->flags & TB_RECORD_NO_TSC))
			waking->entries[waking->count++] = record;
}

/*
 * The fast path, for routine entries within one second, each with a new TSC, none of which changes
 * the rate or leaves the CPU idle. Returns the first that is not such.
 */
static inline struct tb_record *stamp_routine(const struct clock *clock, struct cpu_clock *queue,
					      struct tb_record *record, const struct tb_record *end)
{
	const struct cpu_clock was = *queue;
	const uint64_t mask = clock->mask;
	const uint64_t most = clock->routine_cycles;
	const struct tb_record *first = record;
	uint64_t tsc = was.tsc;

	if (!was.started || was.may_sleep || was.offset_ns || was.still.stuck ||
	    was.held_ns > was.time_ns || was.next_change != clock->changes.count)
		return record;

	for (; record < end; record++) {
		uint64_t step = (record->tsc - tsc) & mask;
		uint64_t cycles = tsc + step - was.base_tsc;

		if ((record->flags & TB_RECORD_NO_TSC) || record->kclock != was.kclock ||
		    step - 1 >= most || cycles >= was.hz ||
		    record_type(record) == TB_EV_CLOCK_CHANGE || leaves_idle(record))
			break;
		tsc += step;
		record->tsc = tsc;
		record->time_ns = time_after_base(&was, cycles);
	}

	if (record > first) {
		queue->tsc = tsc;
		queue->time_ns = record[-1].time_ns;
	}
	return record;
}

size_t clock_stamp(struct clock *clock, uint32_t cpu, struct tb_record *records, size_t count,
		   struct waking *waking)
{
	struct cpu_clock *queue = &clock->queues.items[cpu];
	const struct tb_record *end = records + count;
	struct awake awake = { 0 };
	size_t stamped = count;

	if (waking && waking->count)
		awake = (struct awake){ records, waking };

	for (struct tb_record *record = records;
	     (record = stamp_routine(clock, queue, record, end)) < end; record++) {
		uint64_t before_ns;
		bool suspect;

		if (record->flags & TB_RECORD_NO_TSC) {
			stamped--;
			queue->gap_ns =
				record->kind == KIND_GAP ? queue->time_ns + 1 : queue->gap_ns;
			record->time_ns = record > records ? record[-1].time_ns : queue->given_ns;
			continue;
		}

		if (queue->may_sleep)
			awake = (struct awake){ record, NULL };
		before_ns = queue->time_ns;
		suspect = queue->started && is_suspect(clock, queue, record);
		if (suspect)
			watch_standstill(clock, cpu, record);

		if (is_routine(clock, queue, record)) {
			queue->tsc += (record->tsc - queue->tsc) & clock->mask;
			convert(queue);
		} else if (queue->started) {
			uint32_t kclock = queue->kclock;
			uint64_t added_ns = advance(clock, queue, cpu, record, awake.first);

			if (added_ns && awake.first)
				put_forward(&awake, record, added_ns);
			if (kclock != queue->kclock)
				awake = (struct awake){ 0 };
		} else if (clock->recent.started) {
			start_by_other(clock, queue, cpu, record);
		} else {
			start_first(clock, queue, record);
		}

		if (suspect)
			checker_step(clock, cpu, record, before_ns);
		if (record_type(record) == TB_EV_CLOCK_CHANGE && !is_restart(record))
			change_rate(clock, queue, record);
		queue->may_sleep = leaves_idle(record);
		record->tsc = queue->tsc;
		record->time_ns = corrected(queue);
	}

	if (waking)
		keep_waking(clock, &awake, end, waking);
	if (queue->started && (!clock->recent.started || queue->time_ns >= clock->recent.time_ns))
		clock->recent = *queue;
	if (count)
		queue->given_ns = records[count - 1].time_ns;
	return stamped;
}

static void report_fast_tsc(struct clock *clock)
{
	const struct cpu_clock *queue = &clock->recent;
	uint64_t kclock_ns = to_ns(queue->ticks, clock->meta->header.kclock_hz);
	uint64_t tsc_ns = queue->time_ns - queue->anchor_ns;

	if (tsc_ns > kclock_ns + kclock_ns / 8 + 2 * tick_ns(clock) + NS_PER_S)
		meta_fault(
			clock->meta, FAULT_CLOCK, TB_UNKNOWN,
			"the TSC gained %.3f s while the kernel clock gained %.3f s; times follow the TSC, so check tsc_hz and kclock_hz",
			(double)tsc_ns / 1e9, (double)kclock_ns / 1e9);
}

void clock_finish(struct clock *clock)
{
	if (clock->repairs && !clock->dead)
		meta_fault(
			clock->meta, FAULT_CLOCK, TB_UNKNOWN,
			"the TSC fell behind the kernel clock, as one does that stops in sleep; %.6f s were put back, in %" PRIu64
			" steps, each as exact as a tick. Keep it running in sleep, or use a timer that does",
			(double)clock->repaired_ns / 1e9, clock->repairs);
	if (clock->wraps)
		meta_add_property(
			clock->meta,
			"clock repair=%" PRIu64
			" wraps of the TSC between entries were recovered from the kernel clock",
			clock->wraps);
	if (clock->has_kclock && clock->recent.started && !clock->loses_ticks)
		report_fast_tsc(clock);

	free(clock->queues.items);
	free(clock->changes.items);
}
