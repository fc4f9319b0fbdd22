/*
 * Clocks that fail.
 *
 * A slow or coarse TSC gives several entries the same reading, so one repeat proves nothing. The
 * TSC has stuck once more has happened at one reading than fits between two of its counts.
 */
#include "reader/time/clock_faults.h"

#include <inttypes.h>

#include "reader/time/rate.h"

/* No CPU ends runs, interrupts, spans or calls faster than this. */
#define SHORTEST_INTERVAL_NS 10u
/* Some counters, emulated ones above all, count in jumps of many cycles. */
#define STUCK_ENDS 16u
#define STUCK_TICKS 2u
/* Up to this many entries may share a reading across a sleep in which the TSC stops. */
#define SLEEP_ENTRIES 3u

static uint64_t stated_silence_ns(const struct clock *clock)
{
	return (clock->meta->header.flags >> TB_HEADER_SILENCE_SHIFT) * NS_PER_MS;
}

void note_rate(struct clock *clock, uint64_t hz)
{
	struct meta *meta = clock->meta;
	double silence = (double)stated_silence_ns(clock) / 1e9 * (double)hz;

	if (!clock->routine_cycles)
		clock->routine_cycles = clock->mask / 2;
	if (silence >= 1 && silence < (double)clock->routine_cycles)
		clock->routine_cycles = (uint64_t)silence;

	if (hz > meta->fastest_hz) {
		meta->fastest_hz = hz;
		meta->doubt_revision += meta->header.tsc_bits < TB_WIDE_TSC_BITS;
	}
}

static void doubt(struct clock *clock, struct time_doubt doubt)
{
	if (!clock->dry_run)
		meta_doubt_time(clock->meta, doubt);
}

void doubt_step(struct clock *clock, const struct cpu_clock *state, uint64_t from_ns,
		uint64_t until_ns)
{
	/* A duration that ends at the first entry, or begins at the second, is sound. */
	uint64_t margin = until_ns - from_ns > 1;

	doubt(clock, (struct time_doubt){ with_offset(state, from_ns + margin),
					  with_offset(state, until_ns - margin), TB_UNKNOWN,
					  TB_ALL_CPUS });
}

void doubt_lost_time(struct clock *clock, uint32_t cpu, uint64_t from_ns, uint64_t until_ns)
{
	from_ns = with_offset(&clock->cpus.items[cpu], from_ns);
	until_ns = with_offset(&clock->cpus.items[cpu], until_ns);
	doubt(clock, (struct time_doubt){ from_ns, until_ns, TB_UNKNOWN, TB_ALL_CPUS });
	if (clock->cpus.count > 1)
		doubt(clock, (struct time_doubt){ from_ns, UINT64_MAX, TB_UNKNOWN, cpu });
}

void doubt_below_a_tick(struct clock *clock)
{
	doubt(clock, (struct time_doubt){ 0, UINT64_MAX, tick_ns(clock) - 1, TB_ALL_CPUS });
}

bool kclock_was_set_back(const struct clock *clock, const struct cpu_clock *state,
			 const struct tb_record *record, uint32_t ticks)
{
	const struct tb_header *header = &clock->meta->header;
	double seconds;

	/* A narrower kernel clock can pass over half its range in an ordinary sleep. */
	if (ticks <= INT32_MAX)
		return false;
	seconds = (double)((record->tsc - state->tsc) & clock->mask) / (double)state->hz;
	return seconds * header->kclock_hz < ticks / 2.0;
}

void report_set_back(struct clock *clock, uint32_t cpu, uint64_t from_ns, uint64_t until_ns)
{
	doubt_step(clock, &clock->cpus.items[cpu], from_ns, until_ns);
	meta_fault(
		clock->meta, FAULT_CLOCK, from_ns,
		"CPU %u: the kernel clock was set back, or leapt by over half its range while the TSC did not; a duration across that is unknown",
		cpu);
}

bool tsc_catches_up(const struct clock *clock, const struct cpu_clock *state,
		    struct queue_place place, uint64_t behind_ns)
{
	const struct tb_header *header = &clock->meta->header;
	const struct tb_record *before = record_at(place);
	uint64_t tsc = state->tsc;
	double gained_ns = 0;

	for (uint32_t i = 0; i < CLOCK_WITNESSES; i++) {
		const struct tb_record *next;
		uint64_t step;

		place.at++;
		place = next_with_tsc(place);
		next = record_at(place);
		if (!next || record_type(before) == TB_EV_CLOCK_CHANGE)
			return false;
		step = (next->tsc - tsc) & clock->mask;
		if (step > clock->mask / 2)
			return false;

		gained_ns +=
			(double)step * 1e9 / (double)state->hz -
			kclock_step(header, before->kclock, next->kclock) * 1e9 / header->kclock_hz;
		if (gained_ns + (double)tick_ns(clock) >= (double)behind_ns)
			return true;
		before = next;
		tsc = next->tsc;
	}
	return false;
}

static bool ends_interval(const struct tb_record *record)
{
	uint32_t type = record_type(record);

	return tb_is_switch(type) || type == TB_EV_IRQ_EXIT || type == TB_EV_SPAN_END ||
	       type == TB_EV_OBJECT_SPAN_END || type == TB_EV_FUNCTION_SPAN_END ||
	       type == TB_EV_FUNCTION_EXIT;
}

static bool has_stuck(const struct clock *clock, const struct cpu_clock *state)
{
	const struct standstill *still = &state->still;
	uint64_t count_ns = NS_PER_S / state->hz;

	if (still->ends >= STUCK_ENDS + count_ns / SHORTEST_INTERVAL_NS)
		return true;
	return clock->has_kclock && still->ticks >= STUCK_TICKS + count_ns / tick_ns(clock) &&
	       (!state->may_sleep || still->entries > SLEEP_ENTRIES);
}

void watch_standstill(struct clock *clock, uint32_t cpu, const struct tb_record *record)
{
	struct cpu_clock *state = &clock->cpus.items[cpu];
	struct standstill *still = &state->still;

	if (clock->dead || clock->meta->timeless)
		return;
	if (!still->stuck && (still->tsc != state->tsc || !still->entries))
		*still = (struct standstill){ .tsc = state->tsc,
					      .from_ns = state->time_ns,
					      .entries = 1 };

	if (is_restart(record)) {
		/*
		 * The entry before it is reliable, since the port checks the counter for every
		 * entry.
		 */
		still->from_ns += !still->stuck;
		still->stuck = true;
		meta_fault(
			clock->meta, FAULT_CLOCK, state->time_ns,
			"CPU %u: the TSC had been switched off, as by a debug probe that disconnects, and the port started it again; a duration across that is unknown",
			cpu);
	}
	if (still->stuck || (record->tsc - state->tsc) & clock->mask)
		return;

	still->entries++;
	still->ends += ends_interval(record);
	if (clock->has_kclock && (!state->may_sleep || still->entries > SLEEP_ENTRIES))
		still->ticks += kclock_step(&clock->meta->header, state->kclock, record->kclock);
	still->stuck = has_stuck(clock, state);
	if (still->stuck)
		meta_fault(
			clock->meta, FAULT_CLOCK, still->from_ns,
			"CPU %u: the TSC has stuck, and durations are unknown until it counts again; a debug probe that disconnects can switch a cycle counter off",
			cpu);
}

static void check_silence(struct clock *clock, uint32_t cpu, uint64_t before_ns)
{
	const struct cpu_clock *state = &clock->cpus.items[cpu];
	uint64_t silence_ns = state->time_ns - before_ns;
	uint64_t stated_ns = stated_silence_ns(clock);

	if (!stated_ns || silence_ns <= stated_ns || clock->has_kclock || clock->dry_run ||
	    state->gap_ns == before_ns + 1 || clock->meta->overran_silence ||
	    clock->meta->timeless || clock->meta->header.tsc_bits >= TB_WIDE_TSC_BITS)
		return;

	clock->meta->overran_silence = true;
	clock->meta->doubt_revision++;
	meta_fault(
		clock->meta, FAULT_CLOCK, before_ns,
		"CPU %u is silent for at least %" PRIu64
		" ms, which is over TB_LONGEST_SILENCE_MS, so a wrap of the TSC may be hidden; give the port a kernel clock",
		cpu, (uint64_t)(silence_ns / NS_PER_MS));
}

void checker_step(struct clock *clock, uint32_t cpu, const struct tb_record *record,
		  uint64_t before_ns)
{
	struct cpu_clock *state = &clock->cpus.items[cpu];
	struct standstill *still = &state->still;
	bool counts = state->tsc != still->tsc || is_restart(record);

	if (!still->stuck) {
		if (record_type(record) != TB_EV_RESUME)
			check_silence(clock, cpu, before_ns);
		return;
	}

	doubt_lost_time(clock, cpu,
			still->from_ns < state->time_ns ? still->from_ns : state->time_ns,
			state->time_ns - (counts && state->time_ns > still->from_ns));
	if (counts)
		*still = (struct standstill){ 0 };
}
