/* The packed history gives back what the ring was given, and counts the rest in its place. */
#include <stdio.h>

#include "history_fixture.h"
#include "reader/source/buffer/control.h"
#include "reader/source/source.h"

static void ready_threads(uint32_t count)
{
	while (count--) {
		fake.tsc += 1000;
		MIRRORED(tb_ready(0x20000000 + count % 5 * 64));
	}
}

/* The bytes of all blocks that have been filled, and of the one that is being filled. */
static uint32_t bytes_packed(void)
{
	const struct tb_history *history = history_of(0);

	return (history->opened - 1) * history->block_bytes +
	       (uint32_t)sizeof(struct tb_block_head) +
	       TB_FILL_BYTES(block_at(0, history->newest)->fill);
}

TEST(every_field_of_every_entry_comes_back)
{
	for (uint64_t seed = 0; seed < 24; seed++) {
		uint32_t cpus = 1 + seed % 3;
		const char *path = start_mirrored(cpus, 600, seed % 2 ? 63 : 8);

		write_randomly(seed, cpus, 1500);
		assert_int_equal(compare_trace(path).lost, 0);
	}
}

TEST(a_history_that_has_wrapped_loses_only_its_oldest)
{
	for (uint64_t seed = 0; seed < 24; seed++) {
		/* Above 64 blocks, several share an epoch of the site table. */
		uint32_t blocks = seed % 7 ? 3 + (uint32_t)seed : 150;
		const char *path = start_mirrored(1, blocks, 4 + (uint32_t)seed * 2);
		struct comparison found;

		write_randomly(seed, 1, blocks * 120);
		found = compare_trace(path);
		assert_int_equal(found.gaps, 1);
		assert_int_equal(found.first_delivered, found.lost);
		assert_false(found.warned);

		/* A long entry may have begun in the block before. */
		assert_in_range(found.first_delivered - oldest_block()->first, 0, 4);
	}
}

TEST(what_the_packer_missed_is_counted_in_its_place)
{
	const char *path = start_mirrored(1, 8, 16);
	struct comparison found;

	ready_threads(60);
	/* No entry of an interrupt packs. */
	for (uint32_t i = 0; i < RING_SLOTS + 9; i++)
		MIRRORED(tb_irq_enter(i));
	while (tb_pack())
		continue;
	ready_threads(100);

	found = compare_trace(path);
	assert_int_equal(found.gaps, 1);
	assert_int_equal(found.lost_by[TB_GAP_OVERWRITTEN], 9);
}

TEST(a_slot_that_is_never_sealed_costs_only_itself)
{
	const char *path = start_mirrored(1, 8, 16);
	struct comparison found;

	ready_threads(20);
	MIRRORED(fake_ring(0)->head.wide++);
	ready_threads(100);

	found = compare_trace(path);
	assert_int_equal(found.lost, 1);
	assert_int_equal(found.lost_by[TB_GAP_TORN], 1);
}

TEST(a_flipped_bit_costs_at_most_its_block_and_changes_no_entry)
{
	const char *path = start_mirrored(1, 8, 56);
	struct tb_block_head *block = block_at(0, 2);
	uint8_t *bytes = (uint8_t *)block;
	uint32_t first, end, refused = 0;

	/* An entry that lies partly in the block is lost whole. */
	write_randomly(4, 1, 230);
	for (first = block->first; mirrors[0].slots[first].kind & TB_ENTRY_CONTINUES;)
		first--;
	for (end = block_at(0, 3)->first; mirrors[0].slots[end].kind & TB_ENTRY_CONTINUES;)
		end++;
	assert_in_range(history_of(0)->opened, 5, 8);

	for (uint32_t at = 0; at < sizeof(*block) + TB_FILL_BYTES(block->fill); at++) {
		/* The lowest may be an entry's hidden bit, which no check covers. */
		uint8_t bit = (uint8_t)(2u << at % 7);
		struct comparison found;

		bytes[at] ^= bit;
		found = compare_trace(path);
		bytes[at] ^= bit;
		assert_true(found.lost == end - first || !found.lost);
		assert_int_equal(found.lost_by[TB_GAP_TORN], found.lost);
		refused += found.warned;
	}
	assert_true(refused > 200);
}

TEST(a_history_whose_head_is_damaged_leaves_the_ring)
{
	const char *path = start_mirrored(1, 8, 16);
	struct comparison found;

	ready_threads(100);
	history_of(0)->block_count = 1u << 30;
	found = compare_trace(path);
	assert_true(found.warned);
	assert_int_equal(found.delivered, RING_SLOTS);
}

TEST(a_dump_that_ends_before_the_ring_still_has_its_history)
{
	const char *path = start_mirrored(1, 8, 16);

	ready_threads(10 * TB_PACK_LEAST);
	assert_int_equal(truncate(path, tb_buffer()->ring_offset), 0);
	assert_int_equal(compare_trace(path).delivered, 10 * TB_PACK_LEAST);
}

TEST(ticks_that_wake_nobody_cost_next_to_nothing_and_all_come_back)
{
	const char *path = start_mirrored(1, 17, 16);
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++)
		tick(i == 7777 ? 336000 : 168000, 150);
	assert_in_range(bytes_packed(), 1, 3 * 248);
	assert_int_equal(compare_trace(path).lost, 0);

	/* A core that spins when idle takes each interrupt up to a few cycles late. */
	path = start_mirrored(1, 17, 16);
	for (uint64_t i = 0, late = 0; i < 2000; i++) {
		uint64_t before = late;

		late = random_below(&seed, 6);
		tick(168000 + late - before, 150);
	}
	assert_in_range(bytes_packed(), 1, 2000 * 5 / 4);
	assert_int_equal(compare_trace(path).lost, 0);
}

static void write_heap_pair(uint32_t address, uint32_t bytes)
{
	struct tb_entry slot = { .kind = TB_EV_ALLOC | TB_ENTRY_MORE,
				 .tsc = fake.tsc += 1000,
				 .ip = 0x100,
				 .payload = { 0x20001000, address } };

	write_raw(slot);
	write_raw((struct tb_entry){ .kind = TB_KIND(TB_EV_ALLOC | TB_ENTRY_CONTINUES, 1),
				     .tsc = bytes });
	slot.kind = TB_EV_FREE;
	write_raw(slot);
	while (tb_pack())
		continue;
}

/* By docs/history-format.md: three bytes for each slot, and a number for each other address. */
TEST(an_allocation_and_its_free_take_nine_bytes_and_the_distance_between_the_blocks)
{
	static const struct {
		uint32_t address, bytes, packed;
	} pairs[] = { { 0x20003878, 40, 9 },	     { 0x20003878, 16383, 9 },
		      { 0x20003878, 16384, 10 },     { 0x20003898, 40, 9 + 2 * 1 },
		      { 0x20002000, 40, 9 + 2 * 2 }, { 0x60000000, 40, 9 + 2 * 5 } };
	const char *path = start_mirrored(1, 8, 16);

	write_heap_pair(0x20003878, 40);
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		uint32_t before = bytes_packed();

		write_heap_pair(pairs[i].address, pairs[i].bytes);
		assert_int_equal(bytes_packed() - before, pairs[i].packed);
	}

	/* Each length of a correction comes to lie at the end of some block. */
	for (uint32_t i = 0; i < 500; i++)
		write_heap_pair(0x20003878 + (1u << i % 31), i);
	assert_int_equal(compare_trace(path).gaps, 1);
	assert_false(compare_trace(path).warned);
}

/* The bytes for each of 3000 wake-ups of `threads` threads, with ids from `first` on. */
static double cost_of_threads(uintptr_t first, uint32_t threads)
{
	uint32_t before = history_of(0)->opened * history_of(0)->block_bytes;

	for (uint32_t i = 0; i < 3000; i++) {
		fake.tsc += 1000;
		write_raw((struct tb_entry){ .kind = TB_EV_READY,
					     .tsc = fake.tsc,
					     .ip = 0x100,
					     .payload = { first + i % threads * 64 } });
	}
	return (history_of(0)->opened * history_of(0)->block_bytes - before) / 3000.0;
}

/* A record is 3 bytes, and 9 with an address of its own. Blocks add a tenth. */
TEST(ids_that_have_gone_give_their_sites_back)
{
	const char *path = start_mirrored(1, 17, 56);

	assert_true(cost_of_threads(0x20000000, 3000) < 9 * 1.15);
	cost_of_threads(0x30000000, 40);
	assert_true(cost_of_threads(0x30000000, 40) < 3 * 1.15);
	assert_int_equal(compare_trace(path).gaps, 1);
}

TEST(a_full_table_costs_only_the_ids_that_do_not_fit)
{
	start_mirrored(1, 17, 56);
	assert_true(cost_of_threads(0x20000000, 60) < (49 * 3 + 11 * 9) / 60.0 * 1.15);
}

static enum tb_next hide_thirds(void *user, const struct tb_record *record)
{
	if (!(record->flags & TB_RECORD_IMPLIED) && record->number % 3 == 0)
		assert_int_equal(tb_trace_hide(user, record, true, NULL), TB_OK);
	return TB_CONTINUE;
}

TEST(the_host_and_the_target_hide_packed_entries)
{
	const char *path = start_mirrored(1, 8, 16);
	struct tb_open_options options = { .size = sizeof(options), .flags = TB_OPEN_WRITE };
	struct tb_trace *trace;

	ready_threads(200);
	assert_int_equal(tb_trace_open(path, &options, &trace, NULL), TB_OK);
	assert_int_equal(tb_trace_on_entries(trace, TB_FIRST_PASS, hide_thirds, trace, NULL),
			 TB_OK);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	tb_trace_close(trace);

	for (uint32_t number = 0; number < 200; number++) {
		bool hidden = number % 3 == 0;

		if (number % 5 == 0)
			assert_int_equal(
				(hidden = !hidden) ? tb_hide(0, number) : tb_unhide(0, number), 0);
		mirrors[0].slots[number].seal |= hidden ? TB_SEAL_HIDDEN : 0;
	}
	assert_int_equal(tb_hide(0, 200), TB_ERR_NO_ENTRY);
	ready_threads(100);
	assert_int_equal(compare_trace(path).lost, 0);
}

TEST(hiding_a_repeated_tick_is_refused)
{
	const char *path = start_mirrored(1, 8, 16);

	for (int i = 0; i < 100; i++)
		tick(1000, 100);
	assert_int_equal(tb_hide(0, 50), TB_ERR_UNSUPPORTED);
	assert_int_equal(compare_trace(path).lost, 0);
}

static void clear_from_the_host(const char *path)
{
	struct tb_open_options options = { .size = sizeof(options), .flags = TB_OPEN_WRITE };
	struct tb_trace *trace;

	assert_int_equal(tb_trace_open(path, &options, &trace, NULL), TB_OK);
	assert_int_equal(control_clear(trace_source(trace)->region, NULL), TB_OK);
	tb_trace_close(trace);
}

TEST(a_clear_wipes_the_blocks_and_the_history_goes_on)
{
	static const uint8_t zeros[248 - sizeof(uint32_t)];

	for (uint32_t run = 0; run < 2 * TB_PACK_LEAST; run++) {
		const char *path = start_mirrored(1, 5, 16);
		struct comparison found;

		ready_threads(100 * run + 1);
		if (run % 2)
			tb_clear();
		else
			clear_from_the_host(path);
		for (uint32_t index = 0; index < 5; index++)
			assert_memory_equal(&block_at(0, index)->fill, zeros, sizeof(zeros));

		ready_threads(100);
		found = compare_trace(path);
		assert_int_equal(found.lost_by[TB_GAP_CLEARED], 100 * run + 1);
		assert_int_equal(found.lost, 100 * run + 1);
		assert_false(found.warned);
	}
}

static uint32_t sites_in_use(void)
{
	const struct tb_site *sites = (const struct tb_site *)block_at(0, 0);
	uint32_t used = 0;

	for (uint32_t i = 1; i <= history_of(0)->site_count; i++)
		used += (sites - i)->kind != 0;
	return used;
}

static void ready_forty_threads(void)
{
	for (uint32_t i = 0; i < 200; i++)
		MIRRORED(tb_ready(0x20000000 + i * 7 % 40 * 64));
	while (tb_pack())
		continue;
}

TEST(a_clear_leaves_no_value_in_the_sites_and_each_call_gets_one_site_again)
{
	static const struct tb_site zeros[56];

	for (int by_host = 0; by_host < 2; by_host++) {
		const char *path = start_mirrored(1, 17, 56);

		MIRRORED(tb_event(1, 0, 0xbeef));
		ready_forty_threads();
		assert_int_equal(sites_in_use(), 1 + 40);
		if (by_host)
			clear_from_the_host(path);
		else
			tb_clear();
		assert_memory_equal((char *)block_at(0, 0) - sizeof(zeros), zeros, sizeof(zeros));

		ready_forty_threads();
		assert_int_equal(sites_in_use(), 1 + 40); /* with the TB_EV_RESUME */
		assert_int_equal(compare_trace(path).lost, 1 + 200);
	}
}

static bool read_endless_branches(uintptr_t argument, unsigned int index, struct tb_branch *branch)
{
	branch->from = argument + index;
	branch->to = argument + 2 * index;
	return true;
}

TEST(the_deepest_branch_stack_costs_no_entry_in_the_smallest_ring)
{
	static const struct tb_branch_reader reader = { read_endless_branches, 0x1000 };

	for (uint32_t slots = 16; slots <= 32; slots *= 2) {
		for (uint32_t waiting = 0; waiting < TB_PACK_LEAST; waiting++) {
			const char *path = start_mirrored_with(fake_config(1, slots), 17, 56);
			struct comparison found;

			tb_set_branch_reader(&reader);
			ready_threads(waiting);
			MIRRORED(tb_irq_enter(15));
			MIRRORED(tb_branches(99));
			MIRRORED(tb_irq_exit(15));
			ready_threads(50);

			found = compare_trace(path);
			assert_int_equal(found.lost, 0);
			assert_int_equal(found.delivered,
					 waiting + 2 + (slots == 16 ? 9 : 17) + 50);
		}
	}
}

TEST(discard_mode_keeps_the_oldest)
{
	struct tb_config config = fake_config(1, RING_SLOTS);
	struct comparison found;
	const char *path;

	config.flags = TB_CONFIG_DISCARD;
	path = start_mirrored_with(config, 5, 16);
	ready_threads(1000);

	found = compare_trace(path);
	assert_int_equal(found.lost, 0);
	assert_in_range(found.delivered, 5 * 60, 999);
	assert_int_equal(found.lost_by[TB_GAP_DROPPED], 1000 - found.delivered);
}

static struct {
	struct comparison found;
	struct tb_trace *trace;
	uint32_t rounds;
} live;

/* Each time that the reader has caught up, many rings' worth come at once. */
static enum tb_next write_more(void *user, const struct tb_record *record)
{
	(void)user;
	if (record->flags & TB_RECORD_IMPLIED || record->number + 1 != mirrors[0].count)
		return TB_CONTINUE;
	if (live.rounds++ == 30)
		tb_trace_stop(live.trace);
	else
		ready_threads(1 + live.rounds * 37 % 200);
	return TB_CONTINUE;
}

TEST(a_follower_loses_nothing_that_the_history_holds)
{
	for (uint32_t discards = 0; discards < 2; discards++) {
		struct tb_config config = fake_config(1, RING_SLOTS);
		const char *path;

		config.flags = discards ? TB_CONFIG_DISCARD : 0;
		path = start_mirrored_with(config, 8, 16);
		ready_threads(100);
		live.rounds = 0;
		live.trace = open_compared(path, TB_OPEN_FOLLOW | TB_OPEN_DRAIN | TB_OPEN_WRITE,
					   &live.found);
		assert_int_equal(
			tb_trace_on_entries(live.trace, TB_FIRST_PASS, write_more, NULL, NULL),
			TB_OK);
		assert_int_equal(tb_trace_process(live.trace, NULL), TB_OK);
		tb_trace_close(live.trace);

		assert_true(history_of(0)->opened > 4 * 8);
		assert_int_equal(live.found.delivered, mirrors[0].count);
		assert_int_equal(fake_ring(0)->dropped, 0);
	}
}

/* Names lie in the table and in their entries, which are many rings' lengths from the start. */
TEST(a_thread_is_named_once_where_it_was_created)
{
	const char *path = start_mirrored(1, 8, 16);
	struct comparison found;

	ready_threads(100);
	MIRRORED(tb_thread_create(7, "late", 1));
	ready_threads(100);
	found = compare_trace(path);
	assert_int_equal(found.lost, 0);
	assert_int_equal(found.implied, 0);
}

TEST(a_buffer_is_taken_up_again_only_with_the_same_history)
{
	const char *path = start_mirrored(1, 17, 16);
	struct tb_header *header = tb_buffer();
	size_t bytes = header->ring_offset + TB_RING_BYTES(RING_SLOTS);
	struct tb_history_plan_ plan = fake.history;

	ready_threads(301);
	tb_detach();
	fake.history.site_count--;
	assert_int_equal(tb_attach(header, bytes), TB_ERR_NO_BUFFER);
	fake.history.bytes = 0;
	assert_int_equal(tb_attach(header, bytes), TB_ERR_NO_BUFFER);

	fake.history = plan;
	assert_int_equal(tb_attach(header, bytes), 0);
	ready_threads(300);
	assert_int_equal(compare_trace(path).lost, 0);
}

RUN_TESTS(cmocka_unit_test(every_field_of_every_entry_comes_back),
	  cmocka_unit_test(a_history_that_has_wrapped_loses_only_its_oldest),
	  cmocka_unit_test(what_the_packer_missed_is_counted_in_its_place),
	  cmocka_unit_test(a_slot_that_is_never_sealed_costs_only_itself),
	  cmocka_unit_test(a_flipped_bit_costs_at_most_its_block_and_changes_no_entry),
	  cmocka_unit_test(a_history_whose_head_is_damaged_leaves_the_ring),
	  cmocka_unit_test(a_dump_that_ends_before_the_ring_still_has_its_history),
	  cmocka_unit_test(ticks_that_wake_nobody_cost_next_to_nothing_and_all_come_back),
	  cmocka_unit_test(
		  an_allocation_and_its_free_take_nine_bytes_and_the_distance_between_the_blocks),
	  cmocka_unit_test(ids_that_have_gone_give_their_sites_back),
	  cmocka_unit_test(a_full_table_costs_only_the_ids_that_do_not_fit),
	  cmocka_unit_test(the_host_and_the_target_hide_packed_entries),
	  cmocka_unit_test(hiding_a_repeated_tick_is_refused),
	  cmocka_unit_test(a_clear_wipes_the_blocks_and_the_history_goes_on),
	  cmocka_unit_test(a_clear_leaves_no_value_in_the_sites_and_each_call_gets_one_site_again),
	  cmocka_unit_test(the_deepest_branch_stack_costs_no_entry_in_the_smallest_ring),
	  cmocka_unit_test(discard_mode_keeps_the_oldest),
	  cmocka_unit_test(a_follower_loses_nothing_that_the_history_holds),
	  cmocka_unit_test(a_thread_is_named_once_where_it_was_created),
	  cmocka_unit_test(a_buffer_is_taken_up_again_only_with_the_same_history))
