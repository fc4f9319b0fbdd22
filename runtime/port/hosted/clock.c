/*
 * The system's clock, the rate of the TSC against it, and each thread's kernel clock.
 *
 * Reading the system's clock costs as much as several events. So a thread reads it once a lease,
 * and in between follows a line through that reading, whose slope is a little too low. The lease
 * grows only while Linux keeps time by the same TSC, and each reading confirms the line before.
 */
#include "hosted.h"

#include <string.h>
#include <time.h>

#define TRIES 16
#define STEP_NS 2000000
#define MAX_STEPS 25
#define WANTED_PRECISION 20000u /* the span, over the doubt at its two ends */

#define CLOCKSOURCE_FILE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define SHORT_LEASE_US 8u
#define LONG_LEASE_US 1000u

/* Together these keep the kernel clock behind the system's by less than 8 us. */
#define COPY_LIFE_US 3u
#define ONE_US (1ull << 32)
#define SLOWER_SHIFT 10 /* twice what NTP may slew */
#define MARGIN (ONE_US / 2)
#define TOLERANCE (ONE_US / 8)
#define MAX_DOUBT_US 2u

/*
 * A word each, which any CPU stores at once. Below 1 MHz the rate may not fit, but no lease is
 * given.
 */
static struct {
	uintptr_t rate;
	uintptr_t max_doubt; /* in cycles, like the leases */
	uintptr_t copy_life;
	uintptr_t short_lease;
	uintptr_t long_lease;
} line;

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

/* Linux uses the TSC only while it keeps its rate, never stops, and is the same on all CPUs. */
static TB_UNTRACED bool system_follows_tsc(void)
{
#ifdef TB_ARCH_CLOCKSOURCE
	char name[TB_HOSTED_TEXT_BYTES];

	tb_hosted_read_text(CLOCKSOURCE_FILE, name);
	return !strcmp(name, TB_ARCH_CLOCKSOURCE "\n");
#else
	return !TB_ARCH_HAS_CYCLES;
#endif
}

TB_UNTRACED void tb_hosted_set_tsc_rate(uint64_t hz)
{
	uint64_t rate = hz ? ONE_US * TB_HOSTED_KCLOCK_HZ / hz : 0;
	uintptr_t cycles_a_us = (uintptr_t)(hz / TB_HOSTED_KCLOCK_HZ);
	uintptr_t longest_us = system_follows_tsc() ? LONG_LEASE_US : SHORT_LEASE_US;

	tb_arch_store(&line.rate, (uintptr_t)(rate - (rate >> SLOWER_SHIFT)));
	tb_arch_store(&line.copy_life, cycles_a_us * COPY_LIFE_US);
	tb_arch_store(&line.short_lease, cycles_a_us * SHORT_LEASE_US);
	tb_arch_store(&line.long_lease, cycles_a_us * longest_us);
	tb_arch_store_release(&line.max_doubt, cycles_a_us * MAX_DOUBT_US);
}

/* Twice the time for which the last line held, so that an error can at most double. */
static TB_UNTRACED uint64_t earned_lease(uint64_t cycles, uint64_t rate, uint64_t lag)
{
	if (lag + TOLERANCE > (cycles * rate >> (SLOWER_SHIFT - 1)) + 2 * TOLERANCE ||
	    cycles < line.short_lease / 2)
		return line.short_lease;
	return cycles < line.long_lease / 2 ? 2 * cycles : line.long_lease;
}

/* A handler may renew it in between. Either reading's offset fits the rate that both have. */
TB_UNTRACED void tb_hosted_renew_clock(uint64_t before, bool brief)
{
	const uint64_t ns_a_us = TB_NS_PER_SECOND / TB_HOSTED_KCLOCK_HZ;
	struct tb_hosted_thread *self = &tb_hosted_thread;
	uint64_t max_doubt = tb_arch_load_acquire(&line.max_doubt);
	uint64_t rate = tb_arch_load(&line.rate);
	uint64_t ns = tb_hosted_nanoseconds();
	uint64_t after = TB_ARCH_HAS_CYCLES ? tb_port_tsc() : ns;
	uint64_t now = ns / ns_a_us * ONE_US + ns % ns_a_us * (ONE_US / ns_a_us);
	uint64_t offset = now - MARGIN - after * rate;
	uint64_t lease = brief ? line.short_lease
			       : earned_lease(after - self->read_at, rate, offset - self->offset);

	self->lease = 0;
	self->copy_life = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->rate = rate;
	self->offset = offset;
	self->read_at = before;
	tb_hosted_copy_kclock(after);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);

	/* After a slow or interrupted reading, the doubt takes all the lag that is allowed. */
	if (after - before < max_doubt) {
		self->lease = lease;
		self->copy_life = line.copy_life;
	} else {
		self->lease = line.short_lease - max_doubt / MAX_DOUBT_US;
	}
}

TB_UNTRACED void tb_hosted_shorten_lease(void)
{
	struct tb_hosted_thread *self = &tb_hosted_thread;
	uint64_t lease = tb_port_tsc() - self->read_at + line.short_lease;

	if (lease < self->lease)
		self->lease = lease;
}
