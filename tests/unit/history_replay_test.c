/* The traces of real kernels, replayed at 168 MHz through a history like that of 8192 bytes. */
#include <stdio.h>

#include "history_fixture.h"

#define BLOCKS 17
#define SITES 56
#define HZ 168000000u

/* A dump from a little-endian board with one CPU, whose ring has not wrapped. */
static const struct tb_header *load_dump(const char *path)
{
	static uint64_t bytes[(4 << 20) / sizeof(uint64_t)];
	char command[200];
	FILE *pipe;

	snprintf(command, sizeof(command), "zstd -dc %s", path);
	pipe = popen(command, "r"); /* NOLINT(cert-env33-c): the path is our own */
	assert_non_null(pipe);
	assert_true(fread(bytes, 1, sizeof(bytes), pipe) > 0);
	assert_int_equal(pclose(pipe), 0);
	return memmem(bytes, sizeof(bytes), "TBUF\r\n", 6);
}

struct replay_figures {
	double bytes_per_event;
	uint32_t fewest; /* events that a dump holds; all of them, if it never wrapped */
};

static struct replay_figures replay(const char *dump, uint32_t blocks, uint32_t sites)
{
	static uint32_t events_before[MIRROR_SLOTS];
	const struct tb_header *header = load_dump(dump);
	const struct tb_ring *ring = (const void *)((const char *)header + header->ring_offset);
	const char *path = start_mirrored(1, blocks, sites);
	uint32_t events = 0, fewest = UINT32_MAX;
	struct comparison found;

	assert_in_range(ring->head.narrow[0], 1, header->slots);
	for (uint32_t i = 0; i < ring->head.narrow[0]; i++) {
		struct tb_entry slot = ((const struct tb_entry *)(ring + 1))[i];

		events_before[i] = events;
		if (!(slot.kind & TB_ENTRY_CONTINUES)) {
			slot.tsc = slot.tsc * HZ / header->tsc_hz;
			events++;
		}
		write_raw(slot);
		if (history_of(0)->opened > blocks &&
		    events - events_before[oldest_block()->first] < fewest)
			fewest = events - events_before[oldest_block()->first];
	}

	found = compare_trace(path);
	assert_int_equal(found.lost, found.first_delivered);
	assert_false(found.warned);
	return (struct replay_figures){ history_of(0)->opened * 248.0 / events,
					fewest < events ? fewest : events };
}

static void replay_within(const char *dump, double most_bytes)
{
	struct replay_figures usual = replay(dump, BLOCKS, SITES);

	print_message("%s: %.2f bytes an event, at least %u events; %.2f bytes with 32 sites\n",
		      dump, usual.bytes_per_event, usual.fewest,
		      replay(dump, BLOCKS, 32).bytes_per_event);
	assert_true(usual.bytes_per_event <= most_bytes);
	replay(dump, 2000, SITES);
	assert_true(history_of(0)->opened < 2000);
}

TEST(freertos)
{
	replay_within(SHARED_FILE("data/freertos-motor.buf.zst"), 4.2);
}

TEST(zephyr)
{
	replay_within(SHARED_FILE("data/zephyr-m3.buf.zst"), 4.2);
}

/* Its hooks log a thread's name at each wake-up, which is text in a second slot. */
TEST(threadx)
{
	replay_within(SHARED_FILE("data/threadx-m3.buf.zst"), 7.5);
}

RUN_TESTS(cmocka_unit_test(freertos), cmocka_unit_test(zephyr), cmocka_unit_test(threadx))
