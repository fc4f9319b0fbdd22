/*
 * Stamping entries with their time.
 *
 * The TSC gives the time, in exact integer arithmetic. The kernel clock is coarse and may lag, but
 * it never runs ahead, so it gives a floor: it tells how often a narrow TSC wrapped in a silence,
 * and by how much one that stops in sleep has fallen behind. A writer reads it after the TSC, so
 * the floor does not hold for an entry whose writer was held up between the two.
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
/*
 * The kernel clock may gain two ticks, this much and 1/32 of the step before that counts as sleep.
 */
#define SLACK_NS (200 * NS_PER_US)
#define BUSY_SLACK_NS (100 * NS_PER_MS)
#define DRIFT_SHIFT 5
/* A TSC that gains under 1/256 of its range in a long idle time has most likely stopped. */
#define STILL_SHIFT 8
/* The most for which a second's nanoseconds, so shifted, fit in 64 bits. */
#define SCALE_BITS 34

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

static void rebase(struct cpu_clock *state, uint64_t tsc, uint64_t time_ns)
{
	state->base_tsc = tsc;
	state->base_ns = time_ns;
}

/* The time at `cycles` after the CPU's base. They amount to less than a second. */
static inline uint64_t time_after_base(const struct cpu_clock *state, uint64_t cycles)
{
	return state->base_ns + cycles * NS_PER_S / state->hz;
}

/*
 * The same with no division, which takes up to 90 cycles on some CPUs. `scale` is the nanoseconds
 * of 2^SCALE_BITS cycles, rounded down, so below that many cycles the estimate is at most 1 short.
 */
static inline uint64_t time_by_scale(const struct cpu_clock *state, uint64_t scale, uint64_t cycles)
{
	uint64_t ns = cycles * scale >> SCALE_BITS;

	return state->base_ns + ns + (cycles * NS_PER_S - ns * state->hz >= state->hz);
}

static inline void convert(struct cpu_clock *state)
{
	uint64_t cycles = state->tsc - state->base_tsc;

	if (cycles >= state->hz) {
		/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): calibration leaves no rate 0. */
		uint64_t whole = cycles - cycles % state->hz;

		rebase(state, state->base_tsc + whole,
		       later_by(state->base_ns, to_ns(whole, state->hz)));
		cycles -= whole;
	}
	state->time_ns = time_after_base(state, cycles);
}

/* Converts, passing the changes of rate that other CPUs have logged. */
static void convert_across_changes(struct clock *clock, struct cpu_clock *state, uint32_t cpu)
{
	uint64_t before_ns = state->time_ns;

	convert(state);
	for (; state->next_change < clock->changes.count; state->next_change++) {
		const struct rate_change *change = &clock->changes.items[state->next_change];
		uint64_t at_ns = change->time_ns > before_ns ? change->time_ns : before_ns;
		uint64_t cycles;

		if (change->time_ns > state->time_ns || (change->cpu == cpu && state->started))
			break;
		cycles = to_cycles(state->time_ns - at_ns, state->hz);
		rebase(state, state->tsc - cycles, at_ns);
		state->hz = change->hz;
		before_ns = at_ns;
		convert(state);
	}
}

/*
 * Other CPUs' entries from after a change may have been converted before it was read, so their
 * times are marked unreliable. Each such CPU continues from the right time. If that is earlier than
 * its last, its time stays constant until the right one has caught up.
 */
static void correct_others(struct clock *clock, const struct rate_change *change)
{
	for (uint32_t cpu = 0; cpu < clock->cpus.count; cpu++) {
		struct cpu_clock *state = &clock->cpus.items[cpu];
		uint64_t wrong_ns = state->time_ns;
		uint64_t cycles;

		if (cpu == change->cpu || !state->started || wrong_ns <= change->time_ns ||
		    state->next_change + 1 != clock->changes.count)
			continue;
		cycles = to_cycles(wrong_ns - change->time_ns, state->hz);
		rebase(state, state->tsc - cycles, change->time_ns);
		state->hz = change->hz;
		state->next_change++;
		convert(state);
		state->held_ns = wrong_ns;
		doubt_step(clock, state, change->time_ns,
			   later_by(wrong_ns > state->time_ns ? wrong_ns : state->time_ns, 1));
	}
}

static void change_rate(struct clock *clock, struct cpu_clock *state,
			const struct tb_record *record)
{
	struct rate_change change = { state->time_ns, record_new_hz(record), record->number,
				      record->cpu };
	struct rate_change *changes;
	size_t known = clock->changes.count;
	size_t at = 0;

	if (change.hz - 1 >= MAX_TSC_HZ) {
		meta_fault(clock->meta, FAULT_CLOCK, state->time_ns,
			   "a change of the TSC's rate to %" PRIu64 " Hz is ignored", change.hz);
		return;
	}
	if (!clock->dry_run && !clock->changes.count && record_old_hz(record) &&
	    record_old_hz(record) != state->hz && state->hz == clock->meta->header.tsc_hz) {
		doubt_step(clock, state, 0, state->time_ns);
		meta_fault(
			clock->meta, FAULT_CLOCK, state->time_ns,
			"the TSC ran at %" PRIu64
			" Hz before its first change, which came too late in the trace to be seen in time; give that rate as --tsc-hz",
			record_old_hz(record));
	}
	rebase(state, state->tsc, state->time_ns);
	state->hz = change.hz;
	note_rate(clock, change.hz);

	/* The dry run in calibrate.c may have listed it already. */
	changes = clock->changes.items;
	for (at = state->next_change; at < clock->changes.count; at++)
		if (changes[at].cpu == change.cpu && changes[at].number == change.number)
			break;
	if (at == clock->changes.count && !array_reserve(&clock->changes, at + 1)) {
		clock->meta->out_of_memory = true;
		return;
	}

	clock->changes.count += at == clock->changes.count;
	changes = clock->changes.items;
	for (; at > state->next_change; at--)
		changes[at] = changes[at - 1];
	changes[state->next_change++] = change;
	if (!clock->dry_run && at == known)
		correct_others(clock, &change);
}

/* How often a narrow TSC wrapped besides `step`, while the kernel clock gained `expected`. */
static uint64_t count_wraps(const struct clock *clock, uint64_t step, uint64_t expected,
			    uint64_t coarseness, bool idled)
{
	uint64_t range = clock->mask + 1;
	uint64_t slack = coarseness + (expected >> DRIFT_SHIFT);
	uint64_t wraps;

	if (idled && (clock->sleeps || !step))
		return 0;

	/* With slack for drift, any long sleep would match some number of wraps. */
	if (idled && step < range >> STILL_SHIFT)
		slack = coarseness;
	slack = slack < range / 2 ? slack : range / 2;
	wraps = step > expected + slack ? 0 : (expected + slack - step) / range;

	/* If even these wraps leave it far behind the kernel clock, the CPU slept instead. */
	return step + wraps * range + slack < expected ? 0 : wraps;
}

/* The TSC's step, with the wraps that fit the kernel clock's step. Negative if it went back. */
static int64_t tsc_step(struct clock *clock, const struct cpu_clock *state, uint64_t tsc,
			uint32_t ticks, bool idled)
{
	uint64_t step = (tsc - state->tsc) & clock->mask;
	uint64_t range = clock->mask + 1;
	uint64_t coarseness;
	uint64_t expected;
	uint64_t slack;
	uint64_t wraps;

	if (clock->mask >= WIDE_MASK)
		return step > clock->mask / 2 ? (int64_t)(step | ~clock->mask) : (int64_t)step;
	if (!clock->has_kclock || clock->dead) {
		uint64_t jitter = state->started ? JITTER_CYCLES : range;

		jitter = jitter < range / 16 || !state->started ? jitter : range / 16;
		return step > range / 2 && range - step <= jitter ? (int64_t)(step - range)
								  : (int64_t)step;
	}

	expected = to_cycles(to_ns(ticks, clock->meta->header.kclock_hz), state->hz);
	coarseness = to_cycles(2 * tick_ns(clock) + SLACK_NS, state->hz);
	slack = coarseness + (expected >> DRIFT_SHIFT);
	slack = slack < range / 2 ? slack : range / 2;
	if (step > expected + slack) {
		bool back = step > range / 2 && (range - step <= JITTER_CYCLES || !state->started);

		return back ? (int64_t)(step - range) : (int64_t)step;
	}

	wraps = count_wraps(clock, step, expected, coarseness, idled);
	clock->wraps += state->started ? wraps : 0;
	return (int64_t)((step + wraps * range) & INT64_MAX);
}

/*
 * A tickless kernel may log a wake-up before it updates its tick count. If the TSC is then behind
 * by a multiple of its range, it wrapped while idle and did not stop. Returns the time of those
 * wraps, or 0.
 */
static uint64_t add_wraps(struct clock *clock, struct cpu_clock *state, uint64_t behind_ns)
{
	uint64_t slack_ns = 2 * tick_ns(clock) + SLACK_NS;
	uint64_t range_ns = to_ns(clock->mask + 1, state->hz);
	uint64_t before_ns = state->time_ns;
	uint64_t wraps;

	if (clock->sleeps || clock->mask >= WIDE_MASK || range_ns >> STILL_SHIFT < slack_ns)
		return 0;
	wraps = (behind_ns + slack_ns) / range_ns;
	if (!wraps || wraps * range_ns + slack_ns < behind_ns)
		return 0;

	clock->wraps += wraps;
	state->tsc += wraps * (clock->mask + 1);
	convert(state);
	return state->time_ns - before_ns;
}

/* Raises the time to the least that the kernel clock allows. Returns what it added. */
static uint64_t repair(struct clock *clock, struct cpu_clock *state, struct queue_place place,
		       uint32_t ticks, bool idled)
{
	uint32_t hz = clock->meta->header.kclock_hz;
	uint64_t elapsed_ns = to_ns(state->ticks, hz);
	uint64_t floor_ns = later_by(state->anchor_ns, elapsed_ns) - state->drift_ns;
	uint64_t slack_ns;
	uint64_t behind_ns;
	uint64_t wraps_ns;

	if (floor_ns <= state->time_ns)
		return 0;
	behind_ns = floor_ns - state->time_ns;
	slack_ns = 2 * tick_ns(clock) + (idled ? SLACK_NS : BUSY_SLACK_NS) +
		   (to_ns(ticks, hz) >> DRIFT_SHIFT);

	/* Sleeps too short to detect one by one still add up to more than drift could. */
	if (!clock->sleeps && !state->still.stuck && behind_ns <= slack_ns &&
	    state->drift_ns <=
		    (elapsed_ns >> (DRIFT_SHIFT - 1)) + 8 * tick_ns(clock) + BUSY_SLACK_NS) {
		state->drift_ns += behind_ns;
		return 0;
	}

	if (behind_ns > slack_ns && tsc_catches_up(clock, state, place, behind_ns))
		return 0;

	wraps_ns = idled && !state->still.stuck ? add_wraps(clock, state, behind_ns) : 0;
	if (wraps_ns)
		return wraps_ns;

	if (!state->still.stuck) {
		/* A busy CPU did not sleep, so it is unknown where the time was lost. */
		if (!idled && !clock->dead && behind_ns > slack_ns)
			doubt_step(clock, state, state->time_ns, floor_ns);
		clock->sleeps |= idled;
		clock->repairs++;
		clock->repaired_ns += behind_ns;
	}
	state->time_ns = floor_ns;
	rebase(state, state->tsc, floor_ns);
	return behind_ns;
}

static void anchor(struct cpu_clock *state, uint32_t kclock)
{
	state->started = true;
	state->kclock = kclock;
	state->ticks = 0;
	state->anchor_ns = state->time_ns;
	state->drift_ns = 0;
}

static void start_first(struct clock *clock, struct cpu_clock *state,
			const struct tb_record *record)
{
	state->tsc = record->tsc & clock->mask;
	state->hz = clock->hz;
	state->time_ns = 0;
	rebase(state, -state->skew, clock->lead_ns);
	if (clock->dead && clock->has_kclock) {
		rebase(state, state->tsc, to_ns(record->kclock, clock->meta->header.kclock_hz));
	} else if (to_ns(state->tsc, state->hz) > LAST_NS - LAST_NS / 4) {
		meta_warn(
			clock->meta,
			"the TSC is too far on for nanoseconds in 64 bits, so times count from near the first entry");
		rebase(state, state->tsc - state->tsc % state->hz - state->hz, 0);
	}
	convert(state);
	anchor(state, record->kclock);
}

/* A CPU's first entry is timed relative to the last entry stamped on another CPU. */
static void start_by_other(struct clock *clock, struct cpu_clock *state, uint32_t cpu,
			   const struct tb_record *record, struct queue_place place)
{
	const struct cpu_clock own = *state;
	uint64_t shift = clock->recent.skew - own.skew;
	uint32_t ticks = 0;
	int64_t step;

	*state = clock->recent;
	state->offset_ns = own.offset_ns;
	state->skew = own.skew;
	state->given_ns = state->held_ns = 0;
	state->still = (struct standstill){ 0 };
	state->started = false;

	/* As this CPU's own TSC read at that time. A narrow one is kept from going below 0. */
	if (clock->mask < WIDE_MASK)
		shift &= clock->mask;
	state->tsc += shift;
	state->base_tsc += shift;
	if (clock->has_kclock)
		ticks = kclock_step(&clock->meta->header, state->kclock, record->kclock);

	/* A follower may have read the other CPU some way past this entry. */
	if (ticks > kclock_reach(&clock->meta->header))
		ticks = 0;
	step = tsc_step(clock, state, record->tsc, ticks, clock->sleeps);
	state->tsc += (uint64_t)step;

	if (step >= 0) {
		convert_across_changes(clock, state, cpu);
	} else {
		/* Back by whole seconds, which keeps the conversion exact. */
		uint64_t seconds = -(uint64_t)step / state->hz + 1;
		uint64_t ns = to_ns(seconds, 1);

		if (ns <= state->base_ns) {
			rebase(state, state->base_tsc - seconds * state->hz, state->base_ns - ns);
		} else if ((int64_t)(state->tsc - state->base_tsc) < 0) {
			ns = to_ns(state->base_tsc - state->tsc, state->hz);
			rebase(state, state->tsc, ns < state->base_ns ? state->base_ns - ns : 0);
		}
		convert(state);
	}

	state->ticks += ticks;
	if (ticks && (clock->sleeps || clock->mask < WIDE_MASK))
		repair(clock, state, place, ticks, true);
	anchor(state, record->kclock);
}

static void step_back(struct clock *clock, struct cpu_clock *state, uint32_t cpu, int64_t step)
{
	uint64_t back_ns = to_ns(-(uint64_t)step, state->hz);

	if (back_ns <= JITTER_NS)
		return;
	meta_fault(
		clock->meta, FAULT_CLOCK, state->time_ns,
		"CPU %u: the TSC steps back by %" PRIu64
		" ns, as if it was reset; time goes on from where it was, and a duration across that is unknown",
		cpu, back_ns);
	doubt_lost_time(clock, cpu, state->time_ns, state->time_ns);
	state->tsc += (uint64_t)step;
	rebase(state, state->tsc, state->time_ns);
}

/* Returns how much had to be added to the time. */
static uint64_t advance(struct clock *clock, struct cpu_clock *state, uint32_t cpu,
			const struct tb_record *record, struct queue_place place, bool idled)
{
	uint64_t before_ns = state->time_ns;
	uint32_t ticks = 0;
	bool set_back;
	int64_t step;

	if (clock->has_kclock)
		ticks = kclock_step(&clock->meta->header, state->kclock, record->kclock);
	set_back = kclock_was_set_back(clock, state, record, ticks);
	ticks = set_back ? 0 : ticks;
	step = tsc_step(clock, state, record->tsc, ticks, idled || state->still.stuck);
	if (step < 0) {
		step_back(clock, state, cpu, step);
	} else {
		state->tsc += (uint64_t)step;
		convert_across_changes(clock, state, cpu);
	}

	if (set_back)
		report_set_back(clock, cpu, before_ns, state->time_ns);
	if (set_back ||
	    (clock->has_kclock && state->time_ns - before_ns >= clock->kclock_reach_ns)) {
		anchor(state, record->kclock);
		return 0;
	}
	if (!ticks)
		return 0;
	/* A kernel clock that stood at 0 through the boot counts from here. */
	if (!state->kclock && !state->ticks &&
	    state->time_ns - state->anchor_ns > (ticks + 2ull) * tick_ns(clock)) {
		anchor(state, record->kclock);
		return 0;
	}
	state->kclock = record->kclock;
	state->ticks += ticks;
	return repair(clock, state, place, ticks, idled);
}

static inline uint64_t corrected(const struct cpu_clock *state)
{
	return with_offset(state,
			   state->time_ns > state->held_ns ? state->time_ns : state->held_ns);
}

/* The usual entry: the kernel clock has not ticked, and the TSC has gone on a little. */
static inline bool is_routine(const struct clock *clock, const struct cpu_clock *state,
			      const struct tb_record *record)
{
	return state->started && record->kclock == state->kclock &&
	       ((record->tsc - state->tsc) & clock->mask) <= clock->mask / 2 &&
	       state->next_change == clock->changes.count;
}

/* Whether the TSC stood still before this entry, or the CPU was silent for long. */
static inline bool is_suspect(const struct clock *clock, const struct cpu_clock *state,
			      const struct tb_record *record)
{
	return ((record->tsc - state->tsc) & clock->mask) - 1 >= clock->routine_cycles ||
	       state->still.stuck || is_restart(record);
}

/* The entries since the last idle stretch of this tick. */
struct awake {
	struct tb_record *first; /* of those in this call; NULL if there was no such stretch */
	struct waking *earlier;	 /* those of earlier calls, or NULL */
};

/* The tick is counted after the wake-up, but the time was lost before it. */
static void shift_forward(const struct awake *awake, const struct tb_record *end, uint64_t ns)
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
static NEVER_INLINE struct tb_record *stamp_routine_run(const struct clock *clock,
							struct cpu_clock *state,
							struct tb_record *record,
							const struct tb_record *end)
{
	const struct cpu_clock was = *state;
	const uint64_t mask = clock->mask;
	const uint64_t most = clock->routine_cycles;
	const struct tb_record *first = record;
	uint64_t tsc = was.tsc;
	uint64_t scale;

	if (!was.started || was.hz >> SCALE_BITS || was.may_sleep || was.offset_ns ||
	    was.still.stuck || was.held_ns > was.time_ns || was.next_change != clock->changes.count)
		return record;

	scale = (NS_PER_S << SCALE_BITS) / was.hz;
	for (; record < end; record++) {
		uint64_t step = (record->tsc - tsc) & mask;
		uint64_t cycles = tsc + step - was.base_tsc;

		if ((record->flags & TB_RECORD_NO_TSC) || record->kclock != was.kclock ||
		    step - 1 >= most || cycles >= was.hz ||
		    record_type(record) == TB_EV_CLOCK_CHANGE)
			break;
		/* Idle is thread 0. Looking for that first saves a branch on the type. */
		if ((!record->ctx || !record_thread(record)) && leaves_idle(record))
			break;
		tsc += step;
		record->tsc = tsc;
		record->time_ns = time_by_scale(&was, scale, cycles);
	}

	if (record > first) {
		state->tsc = tsc;
		state->time_ns = record[-1].time_ns;
	}
	return record;
}

/*
 * Where a clock is coarse or ticks at every entry, few runs begin, so it looks before it sets up.
 */
static inline struct tb_record *stamp_routine(const struct clock *clock, struct cpu_clock *state,
					      struct tb_record *record, const struct tb_record *end)
{
	if (record == end || record->kclock != state->kclock ||
	    !((record->tsc - state->tsc) & clock->mask))
		return record;
	return stamp_routine_run(clock, state, record, end);
}

/*
 * A port's span around a tickless sleep holds one sleep, which its first interrupt ends. The ticks
 * are counted later, so the time that was lost lies before that interrupt and not after it.
 */
static inline void note_sleep(struct cpu_clock *state, const struct tb_record *record)
{
	uint32_t type = record_type(record);

	state->may_sleep = leaves_idle(record);
	if (state->may_sleep && type != TB_EV_IRQ_EXIT)
		state->idle_span = type == TB_EV_SPAN_BEGIN;
	state->woke_in_span = state->may_sleep && state->idle_span && type == TB_EV_IRQ_EXIT;
}

size_t clock_stamp(struct clock *clock, uint32_t cpu, struct tb_record *records, size_t count,
		   struct queue_place first, struct waking *waking)
{
	struct cpu_clock *state = &clock->cpus.items[cpu];
	const struct tb_record *end = records + count;
	struct awake awake = { 0 };
	size_t stamped = count;

	if (waking && waking->count)
		awake = (struct awake){ records, waking };

	for (struct tb_record *record = records;
	     (record = stamp_routine(clock, state, record, end)) < end; record++) {
		struct queue_place place = { first.batch, first.at + (uint32_t)(record - records) };
		uint64_t before_ns;
		bool suspect;

		if (record->flags & TB_RECORD_NO_TSC) {
			stamped--;
			state->gap_ns =
				record->kind == KIND_GAP ? state->time_ns + 1 : state->gap_ns;
			record->time_ns = record > records ? record[-1].time_ns : state->given_ns;
			continue;
		}

		if (state->may_sleep && !(state->woke_in_span && awake.first))
			awake = (struct awake){ record, NULL };
		before_ns = state->time_ns;
		suspect = state->started && is_suspect(clock, state, record);
		if (suspect)
			watch_standstill(clock, cpu, record);

		if (is_routine(clock, state, record)) {
			state->tsc += (record->tsc - state->tsc) & clock->mask;
			convert(state);
		} else if (state->started) {
			uint32_t kclock = state->kclock;
			uint64_t added_ns = advance(clock, state, cpu, record, place, awake.first);

			if (added_ns && awake.first)
				shift_forward(&awake, record, added_ns);
			if (kclock != state->kclock)
				awake = (struct awake){ 0 };
		} else if (clock->recent.started) {
			start_by_other(clock, state, cpu, record, place);
		} else {
			start_first(clock, state, record);
		}

		if (suspect)
			checker_step(clock, cpu, record, before_ns);
		if (record_type(record) == TB_EV_CLOCK_CHANGE && !is_restart(record))
			change_rate(clock, state, record);
		note_sleep(state, record);
		record->tsc = state->tsc;
		record->time_ns = corrected(state);
	}

	if (waking)
		keep_waking(clock, &awake, end, waking);
	if (state->started && (!clock->recent.started || state->time_ns >= clock->recent.time_ns))
		clock->recent = *state;
	if (count)
		state->given_ns = records[count - 1].time_ns;
	return stamped;
}

static void report_fast_tsc(struct clock *clock)
{
	const struct cpu_clock *state = &clock->recent;
	uint64_t kclock_ns = to_ns(state->ticks, clock->meta->header.kclock_hz);
	uint64_t tsc_ns = state->time_ns - state->anchor_ns;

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

	free(clock->cpus.items);
	free(clock->changes.items);
}
