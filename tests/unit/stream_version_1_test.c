/*
 * Damage to streams of version 1, which the runtime no longer sends. The stored streams are held to
 * the slots of the stored buffers of the same story.
 */
#include "captured.h"

#define STORY_SLOTS 130
#define STORY_EVENTS 112
#define MOST_SLOTS_A_FRAME 64
#define OVERWRITTEN 6

static uint8_t changed[CAPTURE_BYTES];

static size_t load(const char *name, void *bytes, size_t room)
{
	char path[64];
	FILE *file;
	size_t size;

	snprintf(path, sizeof(path), "tests/v1/files/%s", name);
	file = fopen(path, "rb");
	assert_non_null(file);
	size = fread(bytes, 1, room, file);
	fclose(file);
	return size;
}

static void load_story(const char *stream)
{
	static uint64_t region[4096];
	const struct tb_header *header = (const void *)region;

	load("story-le64.buf", region, sizeof(region));
	for (uint32_t cpu = 0; cpu < header->cpus; cpu++) {
		const struct tb_ring *ring = (const void *)((char *)region + header->ring_offset +
							    cpu * TB_RING_BYTES(header->slots));
		const struct tb_entry *slots = (const void *)(ring + 1);

		for (uint32_t i = 0; i < header->slots && slots[i].kind; i++)
			capture.written[cpu][slots[i].number] = slots[i];
	}
	capture.size = load(stream, capture.bytes, CAPTURE_BYTES);
}

TEST(a_stream_cut_at_any_byte_gives_what_came_before)
{
	uint64_t before = 0;

	load_story("story-le64.stream");
	for (size_t cut = 0; cut <= capture.size; cut++) {
		read_bytes(capture.bytes, cut, NULL);
		assert_true(reading.events >= before);
		before = reading.events;
	}
	assert_int_equal(before, STORY_EVENTS);
	assert_int_equal(reading.lost, OVERWRITTEN);
}

TEST(a_byte_flipped_anywhere_but_in_the_header_costs_only_its_frame)
{
	const uint8_t *header_end;
	uint64_t harmed = 0;
	uint64_t seed = 1;

	load_story("story-le64.stream");
	header_end = memchr(capture.bytes, 0x1f, capture.size);
	for (size_t at = (size_t)(header_end + 1 - capture.bytes); at < capture.size; at++) {
		memcpy(changed, capture.bytes, capture.size);
		changed[at] ^= (uint8_t)(1 << random_below(&seed, 8));
		read_bytes(changed, capture.size, NULL);
		assert_int_equal(reading.status, 0);
		assert_in_range(reading.delivered, STORY_SLOTS - OVERWRITTEN - MOST_SLOTS_A_FRAME,
				STORY_SLOTS - OVERWRITTEN);
		if (reading.events < STORY_EVENTS) {
			assert_says(reading.warnings, "damaged");
			harmed++;
		}
	}
	assert_true(harmed > capture.size / 2);
}

TEST(a_board_that_is_flashed_from_one_version_to_the_other_has_two_boots)
{
	size_t size;

	capture_start(fake_config(1, 64), 0);
	size = capture.size = load("story-le64.stream", capture.bytes, CAPTURE_BYTES);
	capture_workload(3);
	read_bytes(capture.bytes, capture.size, "2");
	assert_all_delivered();

	memcpy(changed, capture.bytes + size, capture.size - size);
	memcpy(changed + capture.size - size, capture.bytes, size);
	size = capture.size;
	load_story("story-le64.stream");
	read_bytes(changed, size, "2");
	assert_int_equal(reading.events, STORY_EVENTS);
}

RUN_TESTS(cmocka_unit_test(a_stream_cut_at_any_byte_gives_what_came_before),
	  cmocka_unit_test(a_byte_flipped_anywhere_but_in_the_header_costs_only_its_frame),
	  cmocka_unit_test(a_board_that_is_flashed_from_one_version_to_the_other_has_two_boots))
