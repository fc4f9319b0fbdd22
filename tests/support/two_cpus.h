/* Two of the host's CPUs, and threads that keep the ring of the first one busy. */
#ifndef TWO_CPUS_H
#define TWO_CPUS_H

#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

#include <tbuf/port.h>

#include "unit.h"

/* The first and the last CPU that this process may use, which may be the same. */
static unsigned int home, away;

static inline void choose_cpus(void)
{
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		away = CPU_ISSET(cpu, &allowed) ? cpu : away;
	while (!CPU_ISSET(home, &allowed))
		home++;
}

static inline void run_on(unsigned int cpu)
{
	cpu_set_t one = { 0 };

	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		abort();
}

static inline struct tb_ring *ring_of(unsigned int cpu)
{
	struct tb_header *header = tb_buffer();

	return (void *)((char *)header + header->ring_offset + cpu * TB_RING_BYTES(header->slots));
}

static inline uint64_t slots_won(void)
{
	return ring_of(home)->head.wide + (away != home ? ring_of(away)->head.wide : 0);
}

static inline void assert_ends_well(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

struct busy_writer {
	pthread_t thread;
	volatile bool stop;
	volatile uint64_t events;
};

static inline void *write_until_stopped(void *argument)
{
	struct busy_writer *writer = argument;

	run_on(home);
	for (; !writer->stop; writer->events++)
		tb_event(1, 2);
	return NULL;
}

static inline void start_writer(struct busy_writer *writer)
{
	*writer = (struct busy_writer){ 0 };
	assert_int_equal(pthread_create(&writer->thread, NULL, write_until_stopped, writer), 0);
	while (!writer->events)
		sched_yield();
}

/* Returns how many events it wrote. */
static inline uint64_t stop_writer(struct busy_writer *writer)
{
	writer->stop = true;
	assert_int_equal(pthread_join(writer->thread, NULL), 0);
	return writer->events;
}

#endif
