/*
 * Two processes on one CPU hand it back and forth. Prints the nanoseconds for each switch, which
 * under QEMU's -icount shift=0 are instructions: first by yielding, then by a pipe, which adds a
 * wake-up to each switch.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/os/monotonic.h"

/* Short batches, so that the best has no timer tick in it. */
#define BATCHES 40
#define ROUNDS 100

static int pipes[2][2];

static void yield(int side)
{
	(void)side;
	sched_yield();
}

static void bounce(int side)
{
	char ball;

	if (read(pipes[side][0], &ball, 1) != 1 || write(pipes[!side][1], &ball, 1) != 1)
		err(1, "pipe");
}

static long own_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static double best_batch(void (*step)(int side))
{
	double best = 0;

	for (int batch = 0; batch < BATCHES; batch++) {
		long switches = own_switches();
		uint64_t start = monotonic_ns();
		double each;

		for (int round = 0; round < ROUNDS; round++)
			step(0);
		each = (double)(monotonic_ns() - start) / (2 * ROUNDS);

		/* A batch in which some round did not switch would look cheap. */
		if (own_switches() - switches >= ROUNDS && (best == 0 || each < best))
			best = each;
	}
	if (best == 0)
		errx(1, "no batch switched in every round");
	return best;
}

static double measure(void (*step)(int side))
{
	pid_t partner = fork();
	double best;

	if (partner < 0)
		err(1, "fork");
	if (!partner)
		for (;;)
			step(1);

	best = best_batch(step);
	kill(partner, SIGKILL);
	waitpid(partner, NULL, 0);
	return best;
}

int main(void)
{
	struct sched_param priority = { .sched_priority = 1 };

	/* First in, first out: each yield switches, no wake-up preempts, and nothing else runs. */
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "sched_setscheduler");
	if (pipe(pipes[0]) || pipe(pipes[1]) || write(pipes[0][1], "o", 1) != 1)
		err(1, "pipe");

	printf("%.1f ", measure(yield));
	printf("%.1f\n", measure(bounce));
	return 0;
}
