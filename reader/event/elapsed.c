/* Decides whether the clocks are accurate enough to give a duration. */
#include <string.h>

#include "reader/event/meta.h"
#include "reader/event/record.h"

/* A duration is given only if it is this many times its possible error. */
#define LEAST_ERRORS 4u

static bool can_join(const struct time_doubt *a, const struct time_doubt *b)
{
	return a->cpu == b->cpu && a->error_ns == b->error_ns && a->from_ns <= b->until_ns &&
	       b->from_ns <= a->until_ns;
}

void meta_doubt_time(struct meta *meta, struct time_doubt doubt)
{
	struct time_doubt *kept = meta->doubts;

	while (kept < meta->doubts + meta->doubt_count && !can_join(kept, &doubt))
		kept++;
	if (kept == meta->doubts + MAX_TIME_DOUBTS) {
		/* When the array is full, the last item grows to cover the new one. */
		kept--;
		kept->cpu = TB_ALL_CPUS;
		kept->error_ns = TB_UNKNOWN;
	} else if (kept == meta->doubts + meta->doubt_count) {
		*kept = doubt;
		meta->doubt_count++;
	}

	kept->from_ns = doubt.from_ns < kept->from_ns ? doubt.from_ns : kept->from_ns;
	kept->until_ns = doubt.until_ns > kept->until_ns ? doubt.until_ns : kept->until_ns;
	meta->doubt_revision++;
}

static bool may_be_on(uint32_t cpu, uint32_t given)
{
	return given == cpu || given == TB_ALL_CPUS;
}

uint64_t time_error_ns(const struct meta *meta, uint64_t from_ns, uint32_t from_cpu,
		       uint64_t until_ns, uint32_t until_cpu)
{
	bool one_cpu = from_cpu == until_cpu && from_cpu != TB_ALL_CPUS;
	uint64_t error_ns = 0;

	if (meta->timeless || until_ns < from_ns)
		return TB_UNKNOWN;

	for (const struct time_doubt *doubt = meta->doubts;
	     doubt < meta->doubts + meta->doubt_count; doubt++) {
		bool crosses = !one_cpu && (may_be_on(doubt->cpu, from_cpu) ||
					    may_be_on(doubt->cpu, until_cpu));

		if (from_ns <= doubt->until_ns && until_ns >= doubt->from_ns &&
		    (doubt->cpu == TB_ALL_CPUS || crosses))
			error_ns = sum_or_unknown(error_ns, doubt->error_ns);
	}
	return error_ns;
}

uint64_t doubted_elapsed_ns(const struct meta *meta, uint64_t from_ns, uint32_t from_cpu,
			    uint64_t until_ns, uint32_t until_cpu)
{
	uint64_t error_ns = time_error_ns(meta, from_ns, from_cpu, until_ns, until_cpu);

	return error_ns <= (until_ns - from_ns) / LEAST_ERRORS ? until_ns - from_ns : TB_UNKNOWN;
}

bool meta_may_hide_wrap(const struct meta *meta)
{
	const struct tb_header *header = &meta->header;
	uint32_t silence_ms = header->flags >> TB_HEADER_SILENCE_SHIFT;
	uint64_t hz = meta->fastest_hz ? meta->fastest_hz : header->tsc_hz;
	double period;

	if (!header->magic[0] || header->tsc_bits >= TB_WIDE_TSC_BITS || !hz)
		return false;

	/* Two readings of the kernel clock give a silence only to within a tick either way. */
	period = (double)(1ull << header->tsc_bits) / (double)hz;
	if (header->kclock_hz * period > 2)
		return false;
	return !silence_ms || silence_ms / 1e3 >= period || meta->overran_silence;
}

const char *meta_clock_doubt(const struct meta *meta, uint64_t from_ns, uint64_t until_ns)
{
	const char *clock = meta_property(meta, "clock");

	if (meta->timeless)
		return "the clock has no unit";
	if (meta_may_hide_wrap(meta))
		return "a silence could hide a wrap of the TSC, so each duration is only an \"at least\"";
	if (time_error_ns(meta, from_ns, TB_ALL_CPUS, until_ns, TB_ALL_CPUS) == TB_UNKNOWN)
		return "the clock failed for a time";
	if (clock && !strcmp(clock, "SysTick"))
		return "the clock is made from SysTick, and misses each period that passes with that interrupt masked; give the port a free-running counter";
	return NULL;
}
