/* The reader's clock under a fuzzer. Nothing is worth waiting for, so a sleep only moves it on. */
#include <time.h>

#include "reader/os/monotonic.h"

/* Each look at the clock takes this long, and each sleep at least this long. */
#define LOOK_NS NS_PER_US
#define SLEEP_NS (20 * NS_PER_MS)

static uint64_t now_ns = NS_PER_S;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	(void)clock;
	now_ns += LOOK_NS;
	*time = (struct timespec){ (time_t)(now_ns / NS_PER_S), (long)(now_ns % NS_PER_S) };
	return 0;
}

int __wrap_nanosleep(const struct timespec *span, struct timespec *left)
{
	(void)left;
	now_ns += SLEEP_NS + (uint64_t)span->tv_sec * NS_PER_S + (uint64_t)span->tv_nsec;
	return 0;
}
