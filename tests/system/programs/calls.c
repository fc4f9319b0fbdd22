/*
 * Calls with known counts: recursion, longjmp, frames and several threads, each kept to a CPU of
 * its own. It prints "function count" lines from its own counters. With -DPEER it needs no tbuf.
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PEER
#define TB_CLASSES 0
#define tb_hosted_bind_cpu(cpu) ((void)(cpu))
#include <tbuf/tbuf.h>
#else
#include <tbuf/hosted.h>
#endif

#define THREADS 3
#define FIB_OF 8
#define APART __attribute__((noinline))
#define EACH(X) X(leaf) X(fib) X(thrower) X(passer) X(catcher) X(recover) X(step) X(worker)
#define DECLARE(name) static unsigned long name##_calls;
#define PRINT(name) printf(#name " %lu\n", name##_calls);
#define COUNT(name) __atomic_fetch_add(&name##_calls, 1, __ATOMIC_RELAXED)

EACH(DECLARE)

static long rounds = 5;

static APART void leaf(void)
{
	COUNT(leaf);
}

static APART int fib(int n)
{
	COUNT(fib);
	if (n >= 2)
		return fib(n - 1) + fib(n - 2);
	leaf();
	return n;
}

static APART void thrower(jmp_buf back)
{
	COUNT(thrower);
	longjmp(back, 1);
}

static APART void passer(jmp_buf back)
{
	COUNT(passer);
	thrower(back);
}

static APART void recover(void)
{
	COUNT(recover);
}

static APART void catcher(void)
{
	jmp_buf back;

	COUNT(catcher);
	if (!setjmp(back))
		passer(back);
	recover();
}

static APART void step(int n)
{
	COUNT(step);
	if (fib(n) < 0)
		abort();
#ifndef NO_LONGJMP
	catcher();
#endif
}

static APART void *worker(void *argument)
{
	unsigned int cpu = (unsigned int)(uintptr_t)argument;

	COUNT(worker);
	for (long i = 0; i < rounds * cpu; i++)
		step(FIB_OF);
	return NULL;
}

#ifndef PEER
TB_HOSTED_MANUAL_START;

static TB_UNTRACED __attribute__((constructor)) void open_buffer(void)
{
	struct tb_hosted_options options = { .size = sizeof(options), .cpus = THREADS + 1 };

	tb_hosted_open(NULL, &options);
	tb_hosted_bind_cpu(0);
}
#endif

/* Untraced, since a thread has to choose its ring before its first event. */
static TB_UNTRACED void *start_worker(void *argument)
{
	tb_hosted_bind_cpu((unsigned int)(uintptr_t)argument);
	return worker(argument);
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc > 1)
		rounds = strtol(argv[1], NULL, 10);

	for (int n = 1; n <= 3; n++) {
		tb_frame_begin("render");
		step(n);
		tb_frame_end("render");
	}

	for (uintptr_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, start_worker, (void *)(i + 1)))
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	printf("main 1\n");
	EACH(PRINT)
	return 0;
}
