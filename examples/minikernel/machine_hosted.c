/* The minikernel as a Linux process: a CPU is a pthread, and an interrupt is a signal. */
#include <errno.h>
#include <getopt.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include <tbuf/hosted.h>

#include "machine.h"

#define TICK_SIGNAL SIGALRM
#define RESCHEDULE_SIGNAL SIGUSR1
#define TICK_NS 1000000
#define STACK_BYTES (256 * 1024)
#define EXIT_USAGE 2

/* Older versions of glibc have no public name for this field. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* The buffer needs a ring for each of our CPUs, not for each of the host's. */
TB_HOSTED_MANUAL_START;

static const char usage[] =
	"usage: [TBUF_BUFFER=FILE] minikernel [--ticks N] [--cpus N] [--inherit]\n"
	"  --ticks N   run for N ticks of 1 ms (default 1000), or with 0 until Ctrl-C\n"
	"  --cpus N    from 1 to 8 (default 2)\n"
	"  --inherit   switch priority inheritance on\n";

static pthread_t cpus[MAX_CPUS];
static pthread_barrier_t all_cpus;
static sigset_t interrupts;
static _Alignas(16) char stacks[MAX_THREADS][STACK_BYTES];
static bool locked;
static __thread unsigned int this_cpu;

static void check(int error, const char *action)
{
	if (!error)
		return;
	fprintf(stderr, "minikernel: cannot %s: %s\n", action, strerror(error));
	exit(EXIT_FAILURE);
}

unsigned int machine_cpu(void)
{
	return this_cpu;
}

uintptr_t machine_lock(void)
{
	sigset_t before;

	pthread_sigmask(SIG_BLOCK, &interrupts, &before);
	tb_masked_begin_at(TB_RETURN_ADDRESS());
	/* The host may have taken the holder off its own CPU. */
	while (__atomic_test_and_set(&locked, __ATOMIC_ACQUIRE))
		sched_yield();
	return sigismember(&before, TICK_SIGNAL) == 1;
}

void machine_unlock(uintptr_t was_masked)
{
	__atomic_clear(&locked, __ATOMIC_RELEASE);
	tb_masked_end();
	if (!was_masked)
		pthread_sigmask(SIG_UNBLOCK, &interrupts, NULL);
}

static void (*thread_start)(void);

/* setcontext() sets the mask before the stack, so interrupts come on only here. */
static void enter_thread(void)
{
	pthread_sigmask(SIG_UNBLOCK, &interrupts, NULL);
	thread_start();
}

void *machine_new_context(unsigned int index, void (*start)(void))
{
	static ucontext_t first_contexts[MAX_THREADS];

	getcontext(&first_contexts[index]);
	first_contexts[index].uc_stack.ss_sp = stacks[index];
	first_contexts[index].uc_stack.ss_size = STACK_BYTES;
	makecontext(&first_contexts[index], enter_thread, 0);
	thread_start = start;
	return &first_contexts[index];
}

uintptr_t machine_stack(unsigned int index, uint32_t *bytes)
{
	*bytes = STACK_BYTES;
	return (uintptr_t)&stacks[index];
}

void machine_reschedule(unsigned int cpu)
{
	pthread_kill(cpus[cpu], RESCHEDULE_SIGNAL);
}

void machine_idle(void)
{
	pause();
}

void machine_print(const char *text)
{
	fputs(text, stdout);
}

/* A thread that is switched out rests here. Not swapcontext(), of which AddressSanitizer warns. */
static void on_reschedule(int signal)
{
	volatile bool resumed = false;
	ucontext_t here;

	(void)signal;
	getcontext(&here);
	if (!resumed) {
		resumed = true;
		setcontext(kernel_switch(&here));
	}
}

static void on_tick(int signal)
{
	(void)signal;
	kernel_tick();
}

static void on_stop(int signal)
{
	(void)signal;
	kernel_stop();
}

static void handle(int signal, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_mask = interrupts };

	sigaction(signal, &action, NULL);
}

static void *run_cpu(void *number)
{
	const struct itimerspec period = { { 0, TICK_NS }, { 0, TICK_NS } };
	struct sigevent tick = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL };
	timer_t timer;

	this_cpu = (unsigned int)(uintptr_t)number;
	cpus[this_cpu] = pthread_self();
	tb_hosted_bind_cpu(this_cpu);
	tb_set_context(0);
	tick.sigev_notify_thread_id = gettid();
	check(timer_create(CLOCK_MONOTONIC, &tick, &timer) ? errno : 0, "create a timer");

	pthread_barrier_wait(&all_cpus);
	timer_settime(timer, 0, &period, NULL);
	pthread_sigmask(SIG_UNBLOCK, &interrupts, NULL);
	kernel_run();
	pthread_sigmask(SIG_BLOCK, &interrupts, NULL);
	timer_delete(timer);
	pthread_barrier_wait(&all_cpus);
	return NULL;
}

static void run_cpus(unsigned int count)
{
	pthread_t others[MAX_CPUS];

	pthread_sigmask(SIG_BLOCK, &interrupts, NULL);
	pthread_barrier_init(&all_cpus, NULL, count);
	for (uintptr_t cpu = 1; cpu < count; cpu++)
		check(pthread_create(&others[cpu], NULL, run_cpu, (void *)cpu), "start a CPU");
	run_cpu(NULL);
	for (unsigned int cpu = 1; cpu < count; cpu++)
		pthread_join(others[cpu], NULL);
}

static uint32_t number_of(const char *option, uint32_t least, uint32_t most)
{
	char *end;
	long long value = strtoll(optarg, &end, 10);

	if (end == optarg || *end || value < least || value > most) {
		fprintf(stderr, "minikernel: %s is \"%s\"; give a whole number from %u to %u\n",
			option, optarg, least, most);
		exit(EXIT_USAGE);
	}
	return (uint32_t)value;
}

static struct kernel_options parse(int argc, char **argv)
{
	static const struct option known[] = {
		{ "ticks", required_argument, NULL, 't' },
		{ "cpus", required_argument, NULL, 'c' },
		{ "inherit", no_argument, NULL, 'i' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct kernel_options options = { .cpus = 2, .ticks = 1000 };

	for (;;) {
		int option = getopt_long(argc, argv, "h", known, NULL);

		if (option == -1 && optind == argc)
			return options;
		if (option == 't') {
			options.ticks = number_of("--ticks", 0, UINT32_MAX);
		} else if (option == 'c') {
			options.cpus = number_of("--cpus", 1, MAX_CPUS);
		} else if (option == 'i') {
			options.inherit = true;
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
		}
	}
}

int main(int argc, char **argv)
{
	struct kernel_options options = parse(argc, argv);
	struct tb_hosted_options buffer = { .size = sizeof(buffer), .cpus = options.cpus };
	int error;

	sigemptyset(&interrupts);
	sigaddset(&interrupts, TICK_SIGNAL);
	sigaddset(&interrupts, RESCHEDULE_SIGNAL);
	handle(TICK_SIGNAL, on_tick);
	handle(RESCHEDULE_SIGNAL, on_reschedule);
	handle(SIGINT, on_stop);
	handle(SIGTERM, on_stop);

	/* With no file named, it runs untraced. */
	error = tb_hosted_open(NULL, &buffer);
	if (error)
		fprintf(stderr, "minikernel: %s\n", tb_hosted_error());
	if (error && error != TB_ERR_NO_BUFFER)
		return EXIT_USAGE;

	kernel_init(&options);
	run_cpus(options.cpus);
	kernel_report();
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
