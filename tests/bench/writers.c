/*
 * One process of the benchmark of two writers: each scene in turn, several times.
 *
 * A writer works in short steps, timed by its own CPU time, so the reader's turns on its CPU are
 * not charged to it. A step counts only if the thread that it is measured beside ran meanwhile, so
 * a busy machine cannot hide contention by running the threads one after the other.
 */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <tbuf/hosted.h>
#include <tbuf/reader.h>

#define WRITERS 2
#define ROUNDS 4
#define SCENE_NS 100000000
#define EVENTS_A_STEP 16384
#define FEWEST_STEPS 5
#define OVERLAP_PERCENT 90
#define CACHE_LINE 64

struct actor {
	_Alignas(CACHE_LINE) pthread_t thread;
	clockid_t clock;
	const struct actor *beside;
	uint64_t events[WRITERS]; /* written or read, in each writer's ring */
	uint64_t steps;		  /* those that count, and their time */
	uint64_t steps_ns;
};

static struct actor writers[WRITERS];
static struct actor reader;
static int cpus[WRITERS];
static struct {
	_Alignas(CACHE_LINE) atomic_bool running;
	pthread_barrier_t start;
} scene;

static void fail(const char *message)
{
	fprintf(stderr, "writers: %s\n", message);
	exit(1);
}

/* 0 once the clock's thread has ended. */
static int64_t nanoseconds(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void choose_cpus(void)
{
	cpu_set_t allowed;
	int found = 0;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		fail("cannot tell which CPUs this process may use");
	for (int cpu = 0; cpu < CPU_SETSIZE && found < WRITERS; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			cpus[found++] = cpu;
	if (found < WRITERS)
		fail("this needs two CPUs");
}

static void start_on(int cpu, struct actor *actor, void *(*work)(void *), void *argument)
{
	pthread_attr_t attributes;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	pthread_attr_init(&attributes);
	if (pthread_attr_setaffinity_np(&attributes, sizeof(one), &one) ||
	    pthread_create(&actor->thread, &attributes, work, argument) ||
	    pthread_getcpuclockid(actor->thread, &actor->clock))
		fail("cannot start a thread");
	pthread_attr_destroy(&attributes);
}

static uint32_t head_of(int cpu)
{
	uint32_t first;
	uint32_t end;

	if (tb_range((unsigned int)cpu, &first, &end))
		fail("there is no buffer; is TBUF_BUFFER set?");
	return end;
}

/* Of the second writer's, which is the one that is measured beside the reader. */
static uint64_t entries_read(void)
{
	return __atomic_load_n(&reader.events[1], __ATOMIC_RELAXED);
}

static void write_step(struct actor *writer)
{
	uint64_t read = entries_read();
	int64_t wall = nanoseconds(CLOCK_MONOTONIC);
	int64_t other = nanoseconds(writer->beside->clock);
	int64_t own = nanoseconds(CLOCK_THREAD_CPUTIME_ID);

	for (uint64_t i = 0; i < EVENTS_A_STEP; i++)
		tb_event(1, i, ~i);

	own = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - own;
	other = nanoseconds(writer->beside->clock) - other;
	wall = nanoseconds(CLOCK_MONOTONIC) - wall;
	if (100 * other >= OVERLAP_PERCENT * wall &&
	    (writer->beside != &reader || entries_read() != read)) {
		writer->steps++;
		writer->steps_ns += (uint64_t)own;
	}
}

static void *write_events(void *argument)
{
	struct actor *writer = argument;
	size_t index = (size_t)(writer - writers);
	uint32_t head = head_of(cpus[index]);

	pthread_barrier_wait(&scene.start);
	for (; atomic_load(&scene.running); writer->events[index] += EVENTS_A_STEP)
		write_step(writer);

	if (head_of(cpus[index]) - head < writer->events[index])
		fail("a ring lacks some of its writer's events");
	return NULL;
}

/* The rings were cleared, so what counts was written in this scene and read while it ran. */
static enum tb_next count_entry(void *user, const struct tb_record *record)
{
	uint64_t *count = &reader.events[record->cpu == (uint32_t)cpus[1]];

	(void)user;
	if (!atomic_load(&scene.running))
		return TB_STOP;
	if (TB_KIND_TYPE(record->kind) != (TB_EV_USER | 1))
		return TB_CONTINUE;
	if (record->words[0] != ~record->words[1])
		fail("the reader got a torn entry");

	__atomic_store_n(count, *count + 1, __ATOMIC_RELAXED);
	return TB_CONTINUE;
}

static void *read_entries(void *trace)
{
	struct tb_error error;

	pthread_barrier_wait(&scene.start);
	if (tb_trace_process(trace, &error))
		fail(error.message);
	return NULL;
}

static struct tb_trace *follow(void)
{
	const struct tb_open_options options = { .size = sizeof(options), .flags = TB_OPEN_FOLLOW };
	struct tb_trace *trace;
	struct tb_error error;

	if (tb_trace_open(getenv("TBUF_BUFFER"), &options, &trace, &error) ||
	    tb_trace_on_entries(trace, TB_FIRST_PASS, count_entry, NULL, &error))
		fail(error.message);
	return trace;
}

/* Each writer is measured beside an actor, which may be itself. With NULL it does not write. */
static void play(const struct actor *beside_first, const struct actor *beside_second)
{
	const struct timespec length = { .tv_nsec = SCENE_NS };
	struct tb_trace *trace;

	writers[0] = (struct actor){ .beside = beside_first };
	writers[1] = (struct actor){ .beside = beside_second };
	reader = (struct actor){ 0 };
	tb_clear();
	trace = beside_second == &reader ? follow() : NULL;

	atomic_store(&scene.running, true);
	pthread_barrier_init(&scene.start, NULL, 1u + !!beside_first + !!beside_second + !!trace);
	for (int i = 0; i < WRITERS; i++)
		if (writers[i].beside)
			start_on(cpus[i], &writers[i], write_events, &writers[i]);
	if (trace)
		start_on(cpus[0], &reader, read_entries, trace);

	pthread_barrier_wait(&scene.start);
	nanosleep(&length, NULL);
	atomic_store(&scene.running, false);

	for (int i = 0; i < WRITERS; i++)
		if (writers[i].beside)
			pthread_join(writers[i].thread, NULL);
	if (trace) {
		tb_trace_stop(trace);
		pthread_join(reader.thread, NULL);
		tb_trace_close(trace);
	}
	pthread_barrier_destroy(&scene.start);
}

static void report(const char *key, const struct actor *writer)
{
	if (writer->steps >= FEWEST_STEPS)
		printf("%s %.3f\n", key,
		       (double)writer->steps_ns / (double)(writer->steps * EVENTS_A_STEP));
}

static void play_round(void)
{
	play(&writers[0], NULL);
	report("first_alone_ns", &writers[0]);
	play(NULL, &writers[1]);
	report("second_alone_ns", &writers[1]);

	play(&writers[1], &writers[0]);
	report("first_paired_ns", &writers[0]);
	report("second_paired_ns", &writers[1]);

	/* The reader shares the first writer's CPU. It must have read from both rings. */
	play(&writers[1], &reader);
	printf("written %" PRIu64 "\n", writers[0].events[0] + writers[1].events[1]);
	printf("read %" PRIu64 "\n", reader.events[0] + reader.events[1]);
	if (reader.events[0] && reader.events[1]) {
		report("first_read_ns", &writers[0]);
		report("second_read_ns", &writers[1]);
	}
}

int main(void)
{
	choose_cpus();
	head_of(cpus[1]);
	for (int round = 0; round < ROUNDS; round++)
		play_round();
	return 0;
}
