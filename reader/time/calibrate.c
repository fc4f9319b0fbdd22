/* Setting the clock up: the user's settings, the rate to use, and where each CPU's time begins. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/os/monotonic.h"
#include "reader/time/clock.h"
#include "reader/time/clock_faults.h"
#include "reader/time/rate.h"
#include "reader/time/skew.h"
#include "shared/mutes.h"

#define MAX_LEAD_SECONDS (1ull << 31)

/*
 * A measured rate replaces the stated one if they differ by more. An RC oscillator is off by less.
 */
#define RATE_TOLERANCE 0.05
#define MAX_REHEARSALS 8

static bool parse_offset(const char **text, uint64_t *cpu, int64_t *ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "", 1 } };
	double amount;
	size_t unit = 0;
	char *end;

	*cpu = strtoull(*text, &end, 10);
	if (!isdigit((uint8_t) * *text) || *end != '=')
		return false;
	*text = end + 1;
	amount = strtod(*text, &end);
	if (end == *text)
		return false;

	while (strncmp(end, units[unit].name, strlen(units[unit].name)) != 0)
		unit++;
	end += strlen(units[unit].name);
	amount *= units[unit].ns;
	if (!(amount > -1e18 && amount < 1e18) || (*end && *end != ','))
		return false;

	*ns = (int64_t)(amount < 0 ? amount - 0.5 : amount + 0.5);
	*text = *end ? end + 1 : end;
	return true;
}

static int take_offsets(struct clock *clock, const char *given, struct tb_error *error)
{
	for (const char *text = given; text && *text;) {
		uint64_t cpu;
		int64_t ns;

		if (!parse_offset(&text, &cpu, &ns))
			return error_set(
				error, TB_E_USAGE,
				"--clock-offset takes CPU=TIME, as in 1=+100ns,2=-1.5us, not \"%s\"",
				given);
		if (cpu >= clock->cpus.count)
			return error_set(error, TB_E_USAGE,
					 "--clock-offset: the trace has no CPU %" PRIu64, cpu);
		clock->cpus.items[cpu].offset_ns = ns;
	}
	return TB_OK;
}

int clock_init(struct clock *clock, struct meta *meta, struct tb_error *error)
{
	int status;

	*clock = (struct clock){ .meta = meta, .mask = UINT64_MAX >> (64 - meta->header.tsc_bits) };
	if (!array_reserve(&clock->cpus, meta->header.cpus))
		return error_memory(error);
	clock->cpus.count = meta->header.cpus;

	status = meta_setting_number(meta, "tsc-hz", &clock->hz, error);
	if (!status && meta_setting(meta, "tsc-hz") && clock->hz - 1 >= MAX_TSC_HZ)
		return error_set(error, TB_E_USAGE, "--tsc-hz takes a rate from 1 to %llu",
				 MAX_TSC_HZ);
	return status ? status : take_offsets(clock, meta_setting(meta, "clock-offset"), error);
}

static uint64_t usable(uint64_t hz)
{
	return hz <= MAX_TSC_HZ ? hz : 0;
}

static bool exceeds(uint64_t a, uint64_t b)
{
	return (double)a > (double)b * (1 + RATE_TOLERANCE);
}

static uint64_t check_stated_rate(struct clock *clock, uint64_t stated,
				  const struct rate_survey *survey)
{
	uint64_t measured = usable(survey->steady_hz);

	/* Sleep can only make the overall rate lower. */
	if (!measured && exceeds(usable(survey->overall_hz), stated))
		measured = survey->overall_hz;

	if (survey->loses_ticks && exceeds(measured, stated)) {
		meta_warn(
			clock->meta,
			"the kernel clock has lost about %.0f%% of its ticks, as when interrupts stay masked for longer than one; times follow the TSC",
			100 * (1 - (double)stated / (double)measured));
		clock->loses_ticks = true;
		return stated;
	}

	if (measured && (exceeds(measured, stated) || exceeds(stated, measured))) {
		meta_fault(
			clock->meta, FAULT_CLOCK, TB_UNKNOWN,
			"the TSC's rate is given as %" PRIu64
			" Hz, but the kernel clock measures %" PRIu64
			" Hz, which is used; correct tsc_hz or kclock_hz, or insist with --tsc-hz",
			stated, measured);

		/*
		 * With no idle time in the trace, this could also be a TSC that stops in periodic
		 * sleep.
		 */
		if (measured < stated && !survey->has_switches)
			doubt_below_a_tick(clock);
		return measured;
	}
	return stated;
}

static uint64_t estimate_rate(struct clock *clock, const struct rate_survey *survey)
{
	uint64_t hz = usable(survey->steady_hz ? survey->steady_hz : survey->overall_hz);

	if (hz)
		meta_warn(
			clock->meta,
			"the TSC's rate was not given, and is estimated from the kernel clock as %" PRIu64
			" Hz; set tsc_hz, or give --tsc-hz",
			hz);
	return hz;
}

static void do_without_rate(struct clock *clock, const struct rate_survey *survey)
{
	clock->hz = NS_PER_S;
	clock->has_kclock = false;
	clock->meta->timeless = true;
	if (clock->dead)
		meta_fault(
			clock->meta, FAULT_CLOCK, TB_UNKNOWN,
			"neither the TSC nor a kernel clock runs, so durations are unknown; enable the cycle counter");
	else if (survey->entries)
		meta_fault(
			clock->meta, FAULT_CLOCK, TB_UNKNOWN,
			"the TSC's rate was not given and cannot be measured, so times are in its ticks and durations are unknown; set tsc_hz, or give --tsc-hz");
}

static void choose_rate(struct clock *clock, uint64_t stated, const struct rate_survey *survey)
{
	if (clock->dead && clock->has_kclock && (survey->kclock_moves || stated)) {
		meta_fault(
			clock->meta, FAULT_CLOCK, TB_UNKNOWN,
			"the TSC does not run, so times come from the kernel clock, at %u Hz; enable the cycle counter",
			clock->meta->header.kclock_hz);
		clock->hz = clock->hz ? clock->hz : stated ? stated : NS_PER_S;
		clock->sleeps = true;
		doubt_below_a_tick(clock);
		return;
	}

	if (!clock->hz)
		clock->hz = stated ? check_stated_rate(clock, stated, survey)
				   : estimate_rate(clock, survey);
	if (!clock->hz || clock->dead)
		do_without_rate(clock, survey);
	else if (survey->unwrapped_hz && survey->idles && exceeds(clock->hz, survey->unwrapped_hz))
		clock->sleeps = (double)clock->mask / (double)clock->hz > 1;
}

static struct queue_place first_entry(const struct queue *queue)
{
	return next_with_tsc((struct queue_place){ queue->first, 0 });
}

static bool is_earlier(const struct clock *clock, const struct tb_record *a,
		       const struct tb_record *b)
{
	const struct tb_header *header = &clock->meta->header;
	uint64_t skew = clock->cpus.items[a->cpu].skew - clock->cpus.items[b->cpu].skew;

	if (clock->has_kclock && a->kclock != b->kclock)
		return (int32_t)((a->kclock - b->kclock) << (32 - header->kclock_bits)) < 0;
	return ((a->tsc - b->tsc + skew) & clock->mask) > clock->mask / 2;
}

static void stamp_copy(struct clock *clock, struct queue_place place, uint32_t kind)
{
	struct tb_record copy = *record_at(place);

	copy.kind = kind;
	clock_stamp(clock, copy.cpu, &copy, 1, place, NULL);
}

/* Uses only the entry's clock readings, and ignores its event. */
static void start_at(struct clock *clock, struct queue_place place)
{
	stamp_copy(clock, place, TB_EV_RESUME);
}

/* Starts the clock of the CPU with the earliest entry, and aligns the others to it. */
static void start_cpus(struct clock *clock, const struct feed *feed)
{
	struct queue_place earliest = { 0 };
	struct cpu_clock origin;

	for (size_t i = 0; i < clock->cpus.count; i++) {
		struct queue_place first = first_entry(&feed->queues.items[i]);
		struct cpu_clock *queue = &clock->cpus.items[i];

		*queue = (struct cpu_clock){ .offset_ns = queue->offset_ns, .skew = queue->skew };
		if (first.batch &&
		    (!earliest.batch || is_earlier(clock, record_at(first), record_at(earliest))))
			earliest = first;
	}
	clock->recent.started = false;
	if (!earliest.batch)
		return;

	start_at(clock, earliest);
	origin = clock->recent;
	for (size_t i = 0; i < clock->cpus.count; i++) {
		struct queue_place first = first_entry(&feed->queues.items[i]);

		if (first.batch && first.batch != earliest.batch)
			start_at(clock, first);
		clock->recent = origin;
		/*
		 * The record itself is stamped later, and a gap before it must sort before
		 * everything.
		 */
		clock->cpus.items[i].given_ns = 0;
	}
}

/* A change of rate is logged in one ring and holds for all, so its time is needed beforehand. */
static void dry_run_changes(struct clock *clock, const struct feed *feed)
{
	bool sleeps = clock->sleeps;

	clock->dry_run = true;
	for (size_t round = 0; round < MAX_REHEARSALS && round <= clock->changes.count; round++) {
		start_cpus(clock, feed);
		for (size_t i = 0; i < clock->cpus.count; i++)
			for (struct queue_place place = { feed->queues.items[i].first, 0 };
			     (place = next_with_tsc(place)).batch; place.at++)
				stamp_copy(clock, place, record_at(place)->kind);
		clock->sleeps = sleeps;
	}
	clock->dry_run = false;
	clock->repairs = clock->repaired_ns = clock->wraps = 0;
}

static void note_blind_spot(struct clock *clock)
{
	uint32_t bits = clock->meta->header.tsc_bits;
	double period = ((double)clock->mask + 1) / (double)clock->hz;

	if (meta_may_hide_wrap(clock->meta) && !clock->meta->timeless)
		meta_add_property(
			clock->meta,
			"clock limit=the %u-bit TSC wraps every %.3g s and %s, so a longer silence on a CPU reads too short; give the port a kernel clock",
			bits, period,
			clock->has_kclock ? "the kernel clock is too coarse to count that"
					  : "there is no kernel clock");
}

static void report_unlogged_change(struct clock *clock, const struct rate_survey *survey)
{
	const uint32_t *halves = clock->meta->header.unlogged_hz;
	uint64_t hz = usable(halves[0] | (uint64_t)halves[1] << 32);

	if (!hz || hz == clock->hz || clock->hz != clock->meta->header.tsc_hz ||
	    survey->steady_hz || meta_setting(clock->meta, "tsc-hz"))
		return;
	meta_doubt_time(clock->meta, (struct time_doubt){ 0, UINT64_MAX, TB_UNKNOWN, TB_ALL_CPUS });
	meta_warn(
		clock->meta,
		"the TSC's rate changed while the buffer was frozen or full, so durations are unknown; for entries from before that, give --tsc-hz %" PRIu64
		", and for later ones %" PRIu64,
		hz, clock->hz);
}

static bool begins_in_gap(const struct feed *feed)
{
	for (size_t i = 0; i < feed->queues.count; i++) {
		const struct batch *batch = feed->queues.items[i].first;

		if (batch && batch->count && batch->records[0].kind == KIND_GAP)
			return true;
	}
	return false;
}

/* In whole seconds. The delay that fired a trigger may have begun before the TSC last wrapped. */
static uint64_t choose_lead(const struct clock *clock, const struct feed *feed)
{
	const struct tb_header *header = &clock->meta->header;
	uint64_t cycles = feed->lead_cycles;
	uint64_t seconds = feed->lead_ns ? feed->lead_ns / NS_PER_S + 1 : 0;

	if (header->freeze_reason == TB_FREEZE_LATE && header->tsc_bits < TB_WIDE_TSC_BITS &&
	    begins_in_gap(feed))
		cycles = cycles > UINT32_MAX ? cycles : UINT32_MAX;
	if (cycles && clock->hz)
		seconds += cycles / clock->hz + 1;
	return seconds < MAX_LEAD_SECONDS ? seconds * NS_PER_S : 0;
}

bool clock_calibrate(struct clock *clock, const struct feed *feed, bool must)
{
	const struct tb_header *header = &clock->meta->header;
	struct rate_survey survey;
	uint64_t stated;

	rate_survey(feed, &survey);
	stated = usable(survey.first_hz ? survey.first_hz : header->tsc_hz);
	/* A steady TSC of a known rate has nothing to learn from the kernel clock. */
	clock->has_kclock = header->kclock_hz && !(stated && header->flags & TB_HEADER_STEADY_TSC);
	if (!must &&
	    (!survey.entries || (!stated && !clock->hz && clock->has_kclock && !survey.steady_hz)))
		return false;

	/* A slow TSC repeats its readings too, so only the kernel clock or zeros prove it dead. */
	for (size_t i = 0; !survey.tsc_moves && i < clock->cpus.count; i++) {
		const struct tb_record *first = record_at(first_entry(&feed->queues.items[i]));

		clock->dead |= first && survey.entries > 1 && (survey.kclock_moves || !first->tsc);
	}

	choose_rate(clock, stated, &survey);
	if (clock->has_kclock)
		clock->kclock_reach_ns = kclock_reach(header) * NS_PER_S / header->kclock_hz;
	note_rate(clock, clock->hz);
	note_blind_spot(clock);
	clock->lead_ns = choose_lead(clock, feed);
	if (survey.kclock_moves && !survey.first_hz && !clock->sleeps && !clock->meta->timeless &&
	    !meta_setting(clock->meta, "clock-offset"))
		skew_correct(clock, feed);
	if (!survey.first_hz)
		report_unlogged_change(clock, &survey);
	if (survey.first_hz && clock->cpus.count > 1)
		dry_run_changes(clock, feed);
	start_cpus(clock, feed);
	return true;
}
