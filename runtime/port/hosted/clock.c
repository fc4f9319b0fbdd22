/* The system's clock, and the rate of the TSC against it. */
#include "hosted.h"

#include <time.h>

#define TRIES 16
#define STEP_NS 2000000
#define MAX_STEPS 25
#define WANTED_PRECISION 20000u /* the span, over the doubt at its two ends */

/* The two clocks at one moment, which is known to within `doubt` ticks. */
struct clock_pair {
	uint64_t tsc;
	uint64_t ns;
	uint64_t doubt;
};

TB_UNTRACED uint64_t tb_hosted_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * TB_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* The tightest of several tries, so that an interrupt spoils nothing. */
static TB_UNTRACED struct clock_pair read_both(void)
{
	struct clock_pair best = { .doubt = UINT64_MAX };

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = tb_port_tsc();
		uint64_t ns = tb_hosted_nanoseconds();
		uint64_t doubt = (tb_port_tsc() - before) / 2;

		if (doubt < best.doubt)
			best = (struct clock_pair){ before + doubt, ns, doubt };
	}
	return best;
}

TB_UNTRACED uint64_t tb_hosted_measure_tsc(void)
{
	const struct timespec step = { .tv_nsec = STEP_NS };
	struct clock_pair start;
	struct clock_pair end;
	int steps = 0;

	if (!TB_ARCH_HAS_CYCLES)
		return TB_NS_PER_SECOND;

	start = read_both();
	do {
		nanosleep(&step, NULL);
		end = read_both();
	} while ((end.tsc - start.tsc) / WANTED_PRECISION < start.doubt + end.doubt &&
		 ++steps < MAX_STEPS);

	if (end.ns == start.ns || end.tsc < start.tsc)
		return 0;
	return (uint64_t)((double)(end.tsc - start.tsc) * TB_NS_PER_SECOND /
			  (double)(end.ns - start.ns));
}
