/*
 * lives FILE COUNT KIND: writes a trace in which one lasting thread meets COUNT short ones.
 *
 *	unique	each has an id, a name and a space of its own, wakes the lasting thread, and exits
 *	reused	likewise, but they share a few ids and have no space
 *	renamed	it is one thread, which takes a new name each time
 *	process	there is no switch: each names itself, logs, and logs its exit
 *	silent	there is no switch: each logs, with no name and no exit
 *	paused	as unique, but none exits, and the trace is paused after each
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "port/fake.h"

#define LASTING 900
#define SLEEPER 901
#define FIRST_ID 1000
#define SHARED_IDS 7
#define PRIORITY 20
#define LOCK 5
#define WORK 0x100
#define MAIN 0x200
#define SLOTS_A_LIFE 14

static const char *kind;

static bool is(const char *name)
{
	return !strcmp(kind, name);
}

static void step(void)
{
	fake.tsc += 100;
}

static void switch_to(uintptr_t prev, enum tb_thread_state state, uintptr_t next)
{
	step();
	tb_switch(prev, PRIORITY, state, next, PRIORITY);
	fake.context[0] = next;
}

static void work(void)
{
	tb_function_enter(WORK);
	step();
	tb_function_exit(WORK);
}

static void live_in_a_process(uintptr_t id, const char *name)
{
	fake.context[0] = id;
	step();
	if (is("process"))
		tb_thread_name(id, name);
	work();
	if (is("process"))
		tb_thread_exit(id);
}

/* The first life leaves a wake-up and a lock behind, which name it until the trace ends. */
static void live_in_a_kernel(unsigned long life, uintptr_t id, const char *name)
{
	bool exits = !is("renamed") && !is("paused");

	step();
	if (is("renamed"))
		tb_thread_name(id, name);
	else
		tb_thread_create(id, name, PRIORITY);
	if (is("unique"))
		tb_thread_space(id, id, name);
	tb_ready(id);
	fake.tsc += life % 50;
	switch_to(LASTING, TB_WAIT_SLEEP, id);
	if (!life) {
		tb_ready(SLEEPER);
		tb_lock_acquire(LOCK);
	}
	work();
	tb_ready(LASTING);
	if (exits)
		tb_thread_exit(id);
	switch_to(id, exits ? TB_EXITED : TB_WAIT_SLEEP, LASTING);
	if (is("paused")) {
		tb_freeze(0);
		step();
		tb_thaw();
	}
}

int main(int argc, char **argv)
{
	struct tb_config config = fake_config(1, TB_MIN_SLOTS);
	unsigned long count;
	const char *path;
	bool in_process;

	if (argc != 4) {
		fputs("usage: lives FILE COUNT KIND\n", stderr);
		return 2;
	}
	count = strtoul(argv[2], NULL, 10);
	kind = argv[3];
	in_process = is("process") || is("silent");
	while (config.slots < (count + 1) * SLOTS_A_LIFE)
		config.slots *= 2;

	setenv("TMPDIR", ".", 1);
	path = fake_start(config);
	tb_buffer()->pid = in_process ? LASTING : 0;
	fake_at(0, 1000000);
	if (!in_process) {
		tb_thread_create(LASTING, "lasting", PRIORITY);
		tb_thread_create(SLEEPER, "sleeper", PRIORITY);
		switch_to(0, TB_PREEMPTED, LASTING);
	}
	fake.context[0] = LASTING;
	tb_function_enter(MAIN);
	for (unsigned long life = 0; life < count; life++) {
		uintptr_t id = FIRST_ID + (is("renamed")  ? 0
					   : is("reused") ? life % SHARED_IDS
							  : life);
		char name[TB_NAME_BYTES];

		snprintf(name, sizeof(name), "life-%lu", life);
		if (in_process)
			live_in_a_process(id, name);
		else
			live_in_a_kernel(life, id, name);
	}
	fake.context[0] = LASTING;
	tb_function_exit(MAIN);
	if (!in_process) {
		switch_to(LASTING, TB_WAIT_SLEEP, SLEEPER);
		tb_lock_release(LOCK);
		switch_to(SLEEPER, TB_WAIT_SLEEP, 0);
	}
	if (link(path, argv[1])) {
		perror(argv[1]);
		return 1;
	}
	return 0;
}
