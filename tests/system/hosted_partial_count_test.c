/*
 * Perf events that miss some of a thread's time, or gain much. A hybrid CPU's event counts on one
 * kind of core alone. So does a software event that is bound to one CPU, which stands in for it.
 */
#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>

#include "port/written.h"
#include "scratch_buffer.h"

static long only_cpu = -1;
static uint64_t added_count;

/* The port makes its system calls through this. */
__attribute__((no_sanitize_address)) long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	va_list list;
	long result;
	long a[6];

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);

	result = real(number, a[0], a[1], number == SYS_perf_event_open ? only_cpu : a[2], a[3],
		      a[4], a[5]);
	if (number == SYS_read && result > 0)
		*(uint64_t *)a[1] += added_count;
	return result;
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		skip();
}

static void count(const char *event)
{
	scratch_buffer(1, 16, 0);
	if (tb_hosted_set_counter(0, event) == TB_ERR_UNSUPPORTED)
		skip();
}

static bool reads(void)
{
	tb_event(1);
	return newest(0).kind & TB_ENTRY_PMC(0);
}

TEST(a_gain_that_32_bits_cannot_hold_reads_unknown)
{
	count("minor-faults");
	assert_true(reads());
	added_count = 5000000000;
	assert_false(reads());
	(void)reads();
	assert_true(reads());
	added_count = 0;
}

TEST(an_event_that_stood_still_reads_unknown)
{
	move_to(0);
	only_cpu = 0;
	count("page-faults");
	assert_true(reads());
	move_to(1);
	assert_false(reads());
	move_to(0);
	assert_false(reads());
}

RUN_TESTS(cmocka_unit_test(a_gain_that_32_bits_cannot_hold_reads_unknown),
	  cmocka_unit_test(an_event_that_stood_still_reads_unknown))
