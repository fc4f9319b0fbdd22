/* A clear leaves no byte of the old entries, and tears none that is written meanwhile. */
#include <string.h>

#include "port/fake.h"
#include "port/written.h"
#include "reader/source/buffer/control.h"
#include "reader/source/source.h"
#include "reader/trace/trace.h"
#include "single_step.h"

#define SLOTS 8u
#define HOST_SLOTS 256u
#define SECRET "hunter2!"

static long strike_at;
static uint32_t burst;

static const char *fill(uint32_t slots, uint32_t entries)
{
	const char *path = fake_start(fake_config(1, slots));
	uint64_t secret;

	memcpy(&secret, SECRET, sizeof(secret));
	for (uint32_t i = 0; i < entries; i++)
		tb_event(1, secret, secret);
	assert_non_null(memmem(fake_slot(0, 0), slots * sizeof(struct tb_entry), SECRET, 8));
	return path;
}

static void strike(long step)
{
	for (uint32_t i = 0; step == strike_at && i < burst; i++)
		tb_event(2, i);
}

/* Returns how many entries the ring holds. */
static uint32_t assert_wiped_and_whole(uint32_t slots)
{
	uint32_t first;
	uint32_t end;

	assert_null(memmem(fake_slot(0, 0), slots * sizeof(struct tb_entry), SECRET, 8));
	assert_int_equal(tb_range(0, &first, &end), 0);
	for (uint32_t number = first; number != end; number++)
		assert_int_not_equal(TB_KIND_TYPE(entry_at(0, number).kind), TB_EV_USER + 1);
	return end - first;
}

TEST(the_runtimes_clear_wipes_a_ring_of_any_fill)
{
	for (uint32_t entries = 1; entries <= 3 * SLOTS; entries++) {
		fill(SLOTS, entries);
		tb_clear();
		assert_int_equal(assert_wiped_and_whole(SLOTS), 0);
	}
}

TEST(a_writer_may_interrupt_the_runtimes_clear_at_any_instruction)
{
	uint32_t kept = 0;
	long steps = 1;

	for (strike_at = 0; strike_at < steps; strike_at += 3) {
		burst = 1 + (uint32_t)strike_at / 3 % (SLOTS + 2);
		fill(SLOTS, SLOTS + 3);
		steps = single_step(tb_clear, strike);
		if (steps < 0)
			skip();
		kept += assert_wiped_and_whole(SLOTS);
	}
	assert_int_not_equal(kept, 0);
}

static int (*real_zero)(struct memory *memory, uint64_t address, size_t size,
			struct tb_error *error);
static long zero_calls;

/* The writer gets in between the host's look at the head and its stores. */
static int strike_and_zero(struct memory *memory, uint64_t address, size_t size,
			   struct tb_error *error)
{
	strike(zero_calls++);
	return real_zero(memory, address, size, error);
}

static uint32_t clear_from_host(void)
{
	struct tb_open_options options = { .size = sizeof(options), .flags = TB_OPEN_WRITE };
	struct tb_trace *trace;
	struct region *region;

	assert_int_equal(tb_trace_open(fill(HOST_SLOTS, HOST_SLOTS + 10), &options, &trace, NULL),
			 0);
	region = trace_source(trace)->region;
	real_zero = region->memory->zero;
	region->memory->zero = strike_and_zero;
	zero_calls = 0;
	assert_int_equal(control_clear(region, NULL), 0);
	tb_trace_close(trace);
	return assert_wiped_and_whole(HOST_SLOTS);
}

TEST(a_writer_may_interrupt_the_hosts_clear)
{
	for (strike_at = 0; strike_at < 5; strike_at++)
		for (burst = 1; burst < 2 * HOST_SLOTS; burst += 31)
			clear_from_host();

	/* Far from the slots that are being wiped, it loses nothing. */
	strike_at = 0;
	burst = 20;
	assert_int_equal(clear_from_host(), 20);
}

static ssize_t (*real_read)(struct memory *memory, uint64_t address, void *bytes, size_t size,
			    struct tb_error *error);
static uint64_t lost_by[TB_GAP_PAUSED + 1];

/* The clear comes between a follower's look at the head and its copying of the slots. */
static ssize_t clear_and_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			      struct tb_error *error)
{
	if (size == HOST_SLOTS * sizeof(struct tb_entry))
		tb_clear();
	return real_read(memory, address, bytes, size, error);
}

static enum tb_next count_loss(void *user, const struct tb_gap *gap)
{
	(void)user;
	lost_by[gap->cause] += gap->count;
	return TB_CONTINUE;
}

static enum tb_next stop(void *trace)
{
	tb_trace_stop(trace);
	return TB_CONTINUE;
}

TEST(a_follower_takes_wiped_slots_for_cleared_and_not_for_torn)
{
	struct tb_open_options options = { .size = sizeof(options), .flags = TB_OPEN_FOLLOW };
	struct tb_consumer consumer = { .size = sizeof(consumer), .gap = count_loss, .idle = stop };
	struct tb_trace *trace;

	assert_int_equal(tb_trace_open(fill(HOST_SLOTS, HOST_SLOTS), &options, &trace, NULL), 0);
	real_read = trace_source(trace)->region->memory->read;
	trace_source(trace)->region->memory->read = clear_and_read;
	consumer.user = trace;
	assert_int_equal(tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, NULL), 0);
	assert_int_equal(tb_trace_process(trace, NULL), 0);
	tb_trace_close(trace);

	assert_int_equal(lost_by[TB_GAP_CLEARED], HOST_SLOTS);
	assert_int_equal(lost_by[TB_GAP_TORN], 0);
}

RUN_TESTS(cmocka_unit_test(the_runtimes_clear_wipes_a_ring_of_any_fill),
	  cmocka_unit_test(a_writer_may_interrupt_the_runtimes_clear_at_any_instruction),
	  cmocka_unit_test(a_writer_may_interrupt_the_hosts_clear),
	  cmocka_unit_test(a_follower_takes_wiped_slots_for_cleared_and_not_for_torn))
