/*
 * crowd FILE ROUNDS THREADS CPUS [sched|churn]: writes a seeded trace of any size, through the real
 * runtime under the tests' port, and prints its own account of each thread that ran:
 *
 *	thread,name,switches,run_ns,whole_ready_max_ns,ready_max_ns
 *
 * The last also counts a ready time that the trace ends in.
 *
 * A round is on a CPU chosen at random. An interrupt in a function wakes a thread, the function
 * logs and returns, and the CPU switches to a ready thread. Both threads are chosen at random, and
 * a quarter of all are ready at a time, so that waits end out of order.
 *
 *	sched	a round is the wake-up and the switch alone
 *	churn	a thread exits after one run, and one with a new id and name is created
 */
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "port/fake.h"
#include "random.h"

#define START_NS 5000000000ull
#define LEAST_STEP_NS 50
#define STEP_SPREAD_NS 2000
#define FIRST_ID 1000
#define PRIORITY 20
#define NIC 33
#define FUNCTIONS 16
#define SLOTS_TO_CREATE 2
#define SPARE_SLOTS 16

struct member {
	uintptr_t id;
	uint64_t since_ns; /* ready or running */
	uint64_t switches;
	uint64_t run_ns;
	uint64_t ready_max_ns;
	uint64_t unfinished_ns;
};

struct group {
	struct member **members;
	size_t count;
};

static struct member *running[FAKE_MAX_CPUS];
static struct group waiting;
static struct group ready;
static uintptr_t next_id = FIRST_ID;
static uint64_t seed = 1;
static bool sched_only;
static bool churn;

static uint64_t step(void)
{
	return fake.tsc += LEAST_STEP_NS + random_below(&seed, STEP_SPREAD_NS);
}

static void join(struct group *group, struct member *member)
{
	group->members[group->count++] = member;
}

static struct member *draw(struct group *group)
{
	struct member **place = &group->members[random_below(&seed, group->count)];
	struct member *member = *place;

	*place = group->members[--group->count];
	return member;
}

static const char *name_of(const struct member *member)
{
	static const char *const kinds[] = { "io", "worker", "compositor" };
	static char name[TB_NAME_BYTES];

	snprintf(name, sizeof(name), "%s-%" PRIuPTR, kinds[member->id % 3], member->id);
	return name;
}

static void create(struct member *member)
{
	*member = (struct member){ .id = next_id++ };
	step();
	tb_thread_create(member->id, name_of(member), PRIORITY);
	join(&waiting, member);
}

static void report(const struct member *member)
{
	if (member->switches)
		printf("%" PRIuPTR ",%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
		       member->id, name_of(member), member->switches, member->run_ns,
		       member->ready_max_ns,
		       member->unfinished_ns > member->ready_max_ns ? member->unfinished_ns
								    : member->ready_max_ns);
}

static void wake_one(void)
{
	struct member *member = draw(&waiting);

	member->since_ns = step();
	tb_ready(member->id);
	join(&ready, member);
}

/* NULL is idle. */
static void switch_to(struct member *next, bool prev_exits)
{
	struct member *prev = running[fake.cpu];
	enum tb_thread_state state = prev_exits ? TB_EXITED : TB_WAIT_SLEEP;
	uint64_t now_ns;

	if (prev && prev_exits) {
		step();
		tb_thread_exit(prev->id);
	}
	now_ns = step();
	tb_switch(prev ? prev->id : 0, PRIORITY, prev ? state : TB_PREEMPTED, next ? next->id : 0,
		  PRIORITY);
	running[fake.cpu] = next;

	if (next) {
		if (now_ns - next->since_ns > next->ready_max_ns)
			next->ready_max_ns = now_ns - next->since_ns;
		next->since_ns = now_ns;
		next->switches++;
	}
	if (!prev)
		return;

	prev->run_ns += now_ns - prev->since_ns;
	if (prev_exits) {
		report(prev);
		create(prev);
	} else {
		join(&waiting, prev);
	}
}

static void wake_one_amid_work(unsigned long round)
{
	uintptr_t function = 1 + random_below(&seed, FUNCTIONS);

	step();
	tb_function_enter(function);
	step();
	tb_irq_enter(NIC);
	wake_one();
	step();
	tb_irq_exit(NIC);
	step();
	TB_LOG("packet %lu of %d bytes", round, (int)random_below(&seed, 1500));
	step();
	tb_function_exit(function);
}

/* Every CPU has one round in each turn, so that the rings fill evenly. */
static unsigned int cpu_for(unsigned long round, uint32_t cpus)
{
	static unsigned int order[FAKE_MAX_CPUS];
	size_t done = round % cpus;
	size_t place = done + random_below(&seed, cpus - done);
	unsigned int cpu;

	for (unsigned int i = 0; !round && i < cpus; i++)
		order[i] = i;
	cpu = order[place];
	order[place] = order[done];
	order[done] = cpu;
	return cpu;
}

static void name_things(void)
{
	char name[TB_NAME_BYTES];

	tb_name_irq(NIC, "eth0");
	for (unsigned int function = 1; function <= FUNCTIONS; function++) {
		snprintf(name, sizeof(name), "handle_case_%u", function);
		tb_name_function(function, name);
	}
}

static void play(unsigned long rounds, struct member *members, size_t threads, uint32_t cpus)
{
	fake_at(0, START_NS);
	name_things();
	for (size_t i = 0; i < threads; i++) {
		fake.cpu = (unsigned int)(i % cpus);
		create(&members[i]);
	}
	for (size_t i = 0; i < threads / 4; i++) {
		fake.cpu = (unsigned int)(i % cpus);
		wake_one();
	}

	for (unsigned long round = 0; round < rounds; round++) {
		fake.cpu = cpu_for(round, cpus);
		if (sched_only)
			wake_one();
		else
			wake_one_amid_work(round);
		switch_to(draw(&ready), churn);
	}

	for (fake.cpu = 0; fake.cpu < cpus; fake.cpu++)
		if (running[fake.cpu])
			switch_to(NULL, false);
	for (size_t i = 0; i < ready.count; i++)
		ready.members[i]->unfinished_ns = fake.tsc - ready.members[i]->since_ns;
	for (size_t i = 0; i < threads; i++)
		report(&members[i]);
}

/* Nothing wraps, and the table of names has room for all that live at one time. */
static struct tb_config config_for(unsigned long rounds, size_t threads, uint32_t cpus)
{
	uint64_t a_round = sched_only ? 2 : churn ? 8 + SLOTS_TO_CREATE : 7;
	uint64_t needed = (rounds / cpus + 1) * a_round +
			  (threads / cpus + 1) * (SLOTS_TO_CREATE + 1) + SPARE_SLOTS;
	struct tb_config config = fake_config(cpus, TB_MIN_SLOTS);

	while (config.slots < needed)
		config.slots *= 2;
	config.names += 2 * (uint32_t)threads;
	return config;
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 4 ? strtoul(argv[2], NULL, 10) : 0;
	size_t threads = argc > 4 ? strtoul(argv[3], NULL, 10) : 0;
	uint32_t cpus = argc > 4 ? (uint32_t)strtoul(argv[4], NULL, 10) : 0;
	struct member *members;
	char *folder;
	const char *path;

	sched_only = argc > 5 && !strcmp(argv[5], "sched");
	churn = argc > 5 && !strcmp(argv[5], "churn");
	if (!cpus || cpus > FAKE_MAX_CPUS || threads < 2 * cpus ||
	    argc != 5 + (sched_only || churn)) {
		fputs("usage: crowd FILE ROUNDS THREADS CPUS [sched|churn]\n"
		      "with 1 to 256 CPUs, and at least twice as many threads\n",
		      stderr);
		return 2;
	}

	folder = strdup(argv[1]);
	members = calloc(threads, sizeof(*members));
	waiting.members = calloc(threads, sizeof(struct member *));
	ready.members = calloc(threads, sizeof(struct member *));
	if (!folder || !members || !waiting.members || !ready.members)
		abort();

	/* The port's temporary file is made beside FILE, and a link keeps it. */
	setenv("TMPDIR", dirname(folder), 1);
	path = fake_start(config_for(rounds, threads, cpus));
	play(rounds, members, threads, cpus);
	free(members);
	free(folder);
	if (link(path, argv[1])) {
		perror(argv[1]);
		return 1;
	}
	return 0;
}
