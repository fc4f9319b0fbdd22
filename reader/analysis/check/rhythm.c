/* The spacing of the slow runs among all. */
#include "reader/analysis/check/rhythm.h"

/* A host's scheduler lets a process run for at least this long before it preempts it. */
#define LEAST_TIME_SLICE_NS 500000u

/* A busy host makes the same work take up to so many times as long. */
#define MOST_STRETCH 4u

/* Runs that follow each other closely use up a time slice after the same number each time. */
static bool fill_time_slice(const struct rhythm *rhythm, uint64_t now_ns)
{
	return rhythm->runs_ns >= LEAST_TIME_SLICE_NS &&
	       rhythm->since_ns + 2 * rhythm->runs_ns > now_ns;
}

void rhythm_add(struct rhythm *rhythm, struct time_range range, uint64_t length_ns, bool slow)
{
	bool in_step;

	rhythm->runs++;
	if (!slow) {
		rhythm->runs_ns += length_ns;
		return;
	}

	in_step = rhythm->runs == rhythm->spacing && rhythm->runs > 1 &&
		  later(length_ns, rhythm->slow_ns) / MOST_STRETCH <=
			  earlier(length_ns, rhythm->slow_ns) &&
		  !fill_time_slice(rhythm, range.from_ns);
	if (in_step && rhythm->was_in_step)
		rhythm->every = rhythm->runs;
	rhythm->in_step += in_step;
	rhythm->was_in_step = in_step;
	rhythm->slow_ns = length_ns;
	rhythm->spacing = rhythm->slow++ ? rhythm->runs : 0;

	rhythm->since_ns = range.until_ns;
	rhythm->runs = rhythm->runs_ns = 0;
}

/* A stall between two slow runs puts three out of step, so a third is enough. */
uint64_t rhythm_every(const struct rhythm *rhythm)
{
	return rhythm->in_step >= rhythm->slow / 3 ? rhythm->every : 0;
}
