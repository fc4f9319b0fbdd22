/*
 * A load that is heavy in wake-ups, and leaves its CPU in every state. `load ROUNDS` prints:
 *
 *   mark PID             a child that exited on one CPU; one before the load and one after, on each
 *   worker PID NS RUNS   what /proc says of a child's run time, and of how often it got a CPU
 *
 * With ROUNDS of 0 it only bounces, on whichever CPUs there are, until it is killed.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CPUS 2
#define ANY_CPU (-1)
#define WORKERS 3
#define WORKER_BURSTS 10
#define BURST_NS 30000000
#define FAULTED_PAGES 500

static long rounds;

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	for (int i = 0; i < CPUS; i++)
		if (cpu == ANY_CPU || cpu == i)
			CPU_SET(i, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

static pid_t spawn(const char *name, int cpu, void (*work)(void))
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child)
		return child;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, name);
	pin(cpu);
	if (work)
		work();
	_exit(0);
}

static void mark_cpus(void)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		pid_t child = spawn("mark", cpu, NULL);

		waitpid(child, NULL, 0);
		printf("mark %d\n", child);
	}
}

static int ping[2];
static int pong[2];

static void bounce(int from, int to)
{
	char ball;

	for (long i = 0; !rounds || i < rounds; i++)
		if (read(from, &ball, 1) != 1 || write(to, &ball, 1) != 1)
			err(1, "pipe");
}

static void serve(void)
{
	bounce(pong[0], ping[1]);
}

static void answer(void)
{
	bounce(ping[0], pong[1]);
}

static void spawn_pair(int serving_cpu, int answering_cpu)
{
	if (pipe(ping) || pipe(pong) || write(ping[1], "o", 1) != 1)
		err(1, "pipe");
	spawn("serve", serving_cpu, serve);
	spawn("answer", answering_cpu, answer);
}

static long thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void compute(void)
{
	for (int i = 0; i < WORKER_BURSTS; i++) {
		long end = thread_ns() + BURST_NS;

		while (thread_ns() < end)
			;
		usleep(1000);
	}
}

static void fault(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);

	for (int i = 0; i < FAULTED_PAGES; i++) {
		char *fresh = mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (fresh == MAP_FAILED)
			err(1, "mmap");
		*fresh = 1;
	}
}

static int nap(void *microseconds)
{
	return usleep((useconds_t)(size_t)microseconds);
}

/* The parent of a vfork waits uninterruptibly. */
static void wait_uninterruptibly(void)
{
	static char stack[65536];

	waitpid(clone(nap, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, (void *)5000), NULL, 0);
}

static void stop(void)
{
	raise(SIGSTOP);
}

/* A child reports its stop before it leaves the CPU, so its parent shares that CPU and sleeps. */
static void stop_and_continue(void)
{
	pid_t child = spawn("stopper", 0, stop);

	waitpid(child, NULL, WUNTRACED);
	usleep(100000);
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
}

/* A child that has ended and is not yet reaped still has its figures. */
static void report_worker(pid_t worker)
{
	siginfo_t ended;
	char path[64];
	char line[128];
	FILE *file;
	char *rest;

	waitid(P_PID, (id_t)worker, &ended, WEXITED | WNOWAIT);
	usleep(20000);
	snprintf(path, sizeof(path), "/proc/%d/schedstat", worker);
	file = fopen(path, "r");
	if (!file || !fgets(line, sizeof(line), file))
		err(1, "%s", path);
	fclose(file);

	printf("worker %d %ld", worker, strtol(line, &rest, 10));
	strtol(rest, &rest, 10);
	printf(" %ld\n", strtol(rest, NULL, 10));
}

static void reap(void)
{
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	pid_t workers[WORKERS];

	if (argc != 2)
		errx(2, "usage: load ROUNDS");
	rounds = strtol(argv[1], NULL, 10);
	if (!rounds) {
		spawn_pair(ANY_CPU, ANY_CPU);
		spawn_pair(ANY_CPU, ANY_CPU);
		reap();
		return 1;
	}

	mark_cpus();
	spawn_pair(0, 0);
	spawn_pair(0, 1);
	spawn_pair(ANY_CPU, ANY_CPU);
	spawn("vforker", ANY_CPU, wait_uninterruptibly);
	spawn("faulter", ANY_CPU, fault);
	reap();
	spawn("continuer", 0, stop_and_continue);
	reap();

	for (int i = 0; i < WORKERS; i++)
		workers[i] = spawn("worker", ANY_CPU, compute);
	for (int i = 0; i < WORKERS; i++)
		report_worker(workers[i]);
	reap();
	mark_cpus();
	return 0;
}
