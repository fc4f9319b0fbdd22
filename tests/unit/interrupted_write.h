/*
 * A write is interrupted at each of its instructions by writers that lap the ring, and from then on
 * the reader library looks after every instruction.
 */
#ifndef INTERRUPTED_WRITE_H
#define INTERRUPTED_WRITE_H

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "port/fake.h"
#include "single_step.h"
#include "unit.h"
#include "witness.h"

#define SLOTS 8
#define EARLIER_WRITES 5
#define MAX_BURST (2 * SLOTS + 1)
#define MAX_NOTES 2 /* of loss: one after the drain's second visit, and one by the victim */
#define VICTIM 1    /* the serial of the write that is interrupted */
#define MAX_SERIAL (VICTIM + SLOTS + MAX_BURST + 1)

/* The work grows with the square of a write's length, which the sanitizers multiply by five. */
#ifdef __SANITIZE_ADDRESS__
#define STEP_STRIDE 61
#else
#define STEP_STRIDE 1
#endif

struct scenario {
	uint32_t flags;
	bool long_victim;
	bool long_intruders;
	bool counts; /* an entry's counters must be its writer's serial, and the inverse */
	void (*prepare)(void);
	int bursts; /* how many lengths of burst are tried at each instruction */
	int echoes; /* instead, one write, and one more after each number of steps up to this */
	bool full;  /* the ring is full and no drain comes, so that every write is dropped */
};

static struct scenario scenario;
static struct {
	struct tb_ring ring;
	struct tb_entry slots[SLOTS];
} at_start, last_seen;

/* The run in hand. */
static uint64_t victim_words[WITNESS_LONG_WORDS];
static long strike_at;
static long echo_at;
static int burst;
static uint64_t serial;
static uint64_t slots_written;
static uint64_t intruders_head; /* a masked swap may put a lower one back, for a moment */
static uint64_t number_of[MAX_SERIAL];

/* The look in hand. */
static uint64_t last_tsc;
static uint64_t last_number;
static uint64_t last_serial;

static struct {
	long runs, looks, entries;
	long torn, backwards, miscounted;
} total;

/* A thread and a kernel clock for each serial put those fields under the check too. */
static void become(uint64_t writer)
{
	fake.context[0] = writer;
	fake.kclock = (uint32_t)writer;
}

static void write_one(bool is_long)
{
	uint64_t words[WITNESS_LONG_WORDS];

	become(++serial);
	fake.tsc++;
	witness_fill(words, serial);
	if (is_long)
		witness_write_long(words);
	else
		witness_write(serial);

	slots_written += is_long ? WITNESS_LONG_SLOTS : 1;
	number_of[serial] = fake_ring(0)->head.wide - (is_long ? WITNESS_LONG_SLOTS : 1);
	intruders_head = fake_ring(0)->head.wide;
	become(VICTIM);
}

static bool is_whole(const struct tb_record *record)
{
	uint32_t writer = (uint32_t)record->words[0];

	if (scenario.counts && (record->pmc[0] != writer || record->pmc[1] != ~writer))
		return false;
	return witness_is_whole(record);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	uint64_t writer = record->words[0];

	(void)user;
	if (TB_KIND_TYPE(record->kind) == TB_EV_RESUME ||
	    TB_KIND_TYPE(record->kind) == TB_EV_COUNTER)
		return TB_CONTINUE;

	total.entries++;
	total.torn += !is_whole(record) || record->ctx != writer || record->kclock != writer ||
		      writer > serial || (writer != VICTIM && record->number != number_of[writer]);
	total.backwards += record->tsc < last_tsc || (last_serial && record->number <= last_number);
	last_tsc = record->tsc;
	last_number = record->number;
	last_serial = writer;
	return TB_CONTINUE;
}

/* Through a pipe: in a live buffer the reader would wait 50 ms for each unfinished slot. */
static struct tb_trace *open_copy(void)
{
	const size_t bytes = TB_REGION_BYTES(1, SLOTS, 0, 0);
	struct tb_trace *trace;
	char path[32];
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], tb_buffer(), bytes), bytes);
	close(ends[1]);
	snprintf(path, sizeof(path), "/dev/fd/%d", ends[0]);
	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), 0);
	close(ends[0]);
	return trace;
}

/* Returns the slots that the reader accounted for, delivered and lost. */
static uint64_t look(void)
{
	const struct tb_consumer consumer = { sizeof(consumer), .event = on_entry };
	struct tb_trace *trace = open_copy();
	uint64_t head = fake_ring(0)->head.wide;
	uint64_t both;

	last_tsc = last_serial = 0;
	assert_int_equal(tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, NULL), 0);
	assert_int_equal(tb_trace_process(trace, NULL), 0);
	both = tb_trace_cpu(trace, 0)->delivered + tb_trace_cpu(trace, 0)->lost;
	tb_trace_close(trace);

	total.looks++;
	total.miscounted +=
		both != (head > intruders_head ? head : intruders_head) + fake_ring(0)->dropped;
	return both;
}

/* As a drain that has given up on the interrupted write, so that discard mode laps it too. */
static void intrude(void)
{
	for (int i = 0; i < burst; i++) {
		if (i % (SLOTS + 2) == 0 && !scenario.full)
			fake_ring(0)->tail = (uint32_t)fake_ring(0)->head.wide;
		write_one(scenario.long_intruders && i % 2);
	}
	fake.tsc++;
}

/* The same bytes would get the same answer, so only a step that changed some needs the library. */
static void at_step(long step)
{
	if (step == strike_at || step == echo_at)
		intrude();
	if (step >= strike_at && !scenario.echoes &&
	    memcmp(&last_seen, fake_ring(0), sizeof(last_seen)) != 0) {
		memcpy(&last_seen, fake_ring(0), sizeof(last_seen));
		look();
	}
}

static void write_victim(void)
{
	if (scenario.long_victim)
		witness_write_long(victim_words);
	else
		witness_write(VICTIM);
}

/* Returns whether the write was long enough to be interrupted at that step. */
static bool run_once(void)
{
	uint64_t accounted;
	long steps;

	memcpy(fake_ring(0), &at_start, sizeof(at_start));
	serial = VICTIM;
	slots_written = at_start.ring.head.wide;
	slots_written += scenario.long_victim ? WITNESS_LONG_SLOTS : 1;
	for (int i = 0; i < (scenario.full ? SLOTS : EARLIER_WRITES); i++)
		write_one(false);

	steps = single_step(write_victim, at_step);
	assert_true(steps > 0);

	/* Only the runtime's own notes of loss may be there beside what we wrote. */
	accounted = look();
	total.miscounted += accounted < slots_written ||
			    accounted > slots_written + (fake_ring(0)->dropped ? MAX_NOTES : 0);
	total.runs++;
	return strike_at < steps;
}

static void run(struct scenario wanted)
{
	struct tb_config config = fake_config(1, SLOTS);
	bool struck = true;

	config.flags = wanted.flags;
	config.names = 0;
	config.string_bytes = 0;
	fake_start(config);
	if (wanted.prepare)
		wanted.prepare();
	scenario = wanted;
	memset(&total, 0, sizeof(total));
	memcpy(&at_start, fake_ring(0), sizeof(at_start));
	witness_fill(victim_words, VICTIM);

	for (strike_at = 0; struck; strike_at += STEP_STRIDE) {
		burst = 1;
		for (echo_at = strike_at + wanted.echoes; echo_at > strike_at; echo_at--)
			struck = run_once();

		echo_at = -1;
		/* The first length is one lap exactly, which ends on the victim's slot. */
		for (int i = 0; i < wanted.bursts; i++) {
			burst = i ? 1 + (int)(strike_at * (wanted.bursts - 1) + i) % MAX_BURST
				  : SLOTS;
			struck = run_once();
		}
	}

	print_message("%ld instructions, %ld runs, %ld looks, %ld entries: "
		      "%ld torn, %ld out of order, %ld miscounted\n",
		      strike_at, total.runs, total.looks, total.entries, total.torn,
		      total.backwards, total.miscounted);
	assert_true(total.entries > total.looks);
	assert_int_equal(total.torn, 0);
	assert_int_equal(total.backwards, 0);
	assert_int_equal(total.miscounted, 0);
}

#endif
