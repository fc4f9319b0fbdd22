/*
 * workday ROUNDS [WORD...]: writes a trace to standard output in which every table has work to do.
 *
 *   spans, queues   it has nothing but entries of that kind
 *   slower          each span takes 20 us longer
 *   stalled         one in a thousand takes 1 ms longer
 *   enclosed        a further thread is ready through all rounds, in the span "day"
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port/fake.h"

#define ENTRIES_A_ROUND 20
#define THREADS 8
#define STARVED 99
#define TICK 1

enum {
	LOCK = 1,
	QUEUE,
	HEAP
};

static void pass(uint64_t ns)
{
	static uint64_t now_ns;

	fake_at(0, now_ns += ns);
}

/* Two threads run, and the second waits for the first one's lock. */
static void play_round(unsigned long round, uint64_t extra_ns)
{
	uintptr_t first = 1 + round % THREADS;
	uintptr_t second = first + THREADS;
	uintptr_t block = 16 * first;

	pass(50000);
	tb_irq_enter(TICK);
	tb_ready(first);
	tb_ready(second);
	tb_irq_exit(TICK);
	tb_switch(0, 0, TB_PREEMPTED, first, 1);
	tb_span_begin("work");
	tb_lock_acquire(LOCK);
	tb_alloc(HEAP, block, 8 + round % 100);
	pass(1000 + round % 977);
	tb_ipc_send(QUEUE, 0);
	tb_switch(first, 1, TB_PREEMPTED, second, 2);
	tb_block(LOCK, TB_WAIT_LOCK);
	tb_switch(second, 2, TB_WAIT_LOCK, first, 1);
	pass(2000 - round % 977 + extra_ns);
	tb_lock_release(LOCK);
	tb_span_end("work");
	tb_ready(second);
	tb_switch(first, 1, TB_WAIT_SLEEP, second, 2);
	tb_ipc_receive(QUEUE, 0);
	tb_value("level", round % 1000);
	tb_free(HEAP, block);
	tb_switch(second, 2, TB_WAIT_SLEEP, 0, 0);
}

static void play_one_kind(unsigned long round, bool spans)
{
	if (!round)
		tb_switch(0, 0, TB_PREEMPTED, 1, 1);
	for (unsigned long i = 0; i < ENTRIES_A_ROUND / 2; i++) {
		if (spans)
			tb_span_begin("work");
		else
			tb_ipc_send(QUEUE, 0);
		pass(1000 + (round + i) % 977);
		if (spans)
			tb_span_end("work");
		else
			tb_ipc_receive(QUEUE, 0);
	}
}

static void run_starved(bool begins)
{
	if (begins)
		tb_ready(STARVED);
	tb_switch(0, 0, TB_PREEMPTED, STARVED, 1);
	if (begins)
		tb_span_begin("day");
	else
		tb_span_end("day");
	tb_switch(STARVED, 1, begins ? TB_PREEMPTED : TB_WAIT_SLEEP, 0, 0);
}

static bool given(char **words, const char *word)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words;
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	uint32_t slots = 64;
	char bytes[BUFSIZ];
	FILE *file;

	/* An allocation takes two slots. */
	while (slots < rounds * (ENTRIES_A_ROUND + 1))
		slots *= 2;
	file = fopen(fake_start(fake_config(1, slots)), "rb");
	if (!file)
		return 1;

	if (given(argv, "enclosed"))
		run_starved(true);
	for (unsigned long round = 0; round < rounds; round++) {
		if (given(argv, "spans") || given(argv, "queues"))
			play_one_kind(round, given(argv, "spans"));
		else if (given(argv, "stalled"))
			play_round(round, round % 1000 == 500 ? 1000000 : 0);
		else
			play_round(round, given(argv, "slower") ? 20000 : 0);
	}
	if (given(argv, "enclosed"))
		run_starved(false);
	for (size_t got; (got = fread(bytes, 1, sizeof(bytes), file));)
		fwrite(bytes, 1, got, stdout);
	return fclose(file) != 0;
}
