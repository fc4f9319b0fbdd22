/*
 * The program that each profiler records: a recursion over sixteen functions, with about as many
 * entries and exits as argv[1] says. It prints the nanoseconds of an event in its fastest round,
 * and the number of calls.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEPTH 9
#define CALLS_A_ROUND 25000 /* enough to fill several of uftrace's buffers */
#define LEAF(n)                                             \
	static __attribute__((noinline)) void leaf##n(void) \
	{                                                   \
		calls++;                                    \
		sum += (n);                                 \
	}
#define ADDRESS(n) leaf##n,
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14)

static volatile unsigned long sum;
static unsigned long calls;

EACH(LEAF)

static __attribute__((noinline)) void branch(int depth)
{
	static void (*const leaves[])(void) = { EACH(ADDRESS) };

	calls++;
	if (depth) {
		branch(depth - 1);
		branch(depth - 1);
	}
	leaves[calls % (sizeof(leaves) / sizeof(leaves[0]))]();
	sum++;
}

int main(int argc, char **argv)
{
	unsigned long events = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	double best = 0;

	while (2 * calls < events) {
		unsigned long before = calls;
		struct timespec start, end;
		double ns;

		clock_gettime(CLOCK_MONOTONIC, &start);
		while (calls - before < CALLS_A_ROUND)
			branch(DEPTH);
		clock_gettime(CLOCK_MONOTONIC, &end);

		ns = (double)(end.tv_sec - start.tv_sec) * 1e9 +
		     (double)(end.tv_nsec - start.tv_nsec);
		ns /= 2 * (double)(calls - before);
		if (!before || ns < best)
			best = ns;
	}

	printf("%.2f %lu\n", best, calls);
	return 0;
}
