/*
 * The BPF program's writer, compiled for this machine with stand-ins for the kernel's helpers. That
 * reaches what a guest cannot provoke: a writer that loses every race, and a full name table.
 */
#include <string.h>

#include <tbuf/format.h>

#include "unit.h"

#define SLOTS 16
#define NAMES 16
#define FIRST_NAME 4
#define RING (FIRST_NAME + NAMES)
#define SALT 77

static const struct {
	uint32_t slots, ring_cell, name_count, boot, counters;
} settings = { SLOTS, RING, NAMES, 5, 2 };

static union {
	struct tb_entry cells[RING + 2 + SLOTS];
	struct tb_header header;
} map;

static struct tb_ring *const ring = (struct tb_ring *)&map.cells[RING];
static const struct tb_entry *const slots = &map.cells[RING + 2];

/* How many of the next readings of the clock are interrupted by another writer. */
static unsigned int interruptions;

static void *cell(uint32_t index)
{
	return index < RING + 2 + SLOTS ? &map.cells[index] : NULL;
}

static uint64_t bpf_ktime_get_ns(void)
{
	if (interruptions) {
		interruptions--;
		ring->head.wide++;
	}
	return 1000 + ring->head.wide;
}

#define bpf_jiffies64() 3
#define read_counter(cpu, index) ((void)(cpu), 40 + (int64_t)(index))

#include "runtime/port/bpf/names.h"
#include "runtime/port/bpf/nesting.h"

static void start(void)
{
	memset(&map, 0, sizeof(map));
	ring->salt = SALT;
	ring->seen = TB_CLASS_ALL;
}

TEST(a_writer_that_loses_a_race_reads_the_clock_again)
{
	start();
	interruptions = ATTEMPTS - 1;
	put(0, TB_EV_READY, 7, true, 8, 0);

	assert_int_equal(ring->dropped, 0);
	assert_true(tb_sealed(8, SALT, &slots[3]));
	assert_int_equal(slots[3].number, 3);
	assert_int_equal(slots[3].tsc, 1003);
	assert_int_equal(slots[3].kind, TB_EV_READY | TB_ENTRY_IN_IRQ | TB_ENTRY_PMC(1));
	assert_int_equal(slots[3].pmc[1], 41);
}

TEST(giving_up_counts_as_loss_at_its_place)
{
	start();
	interruptions = ATTEMPTS;
	put(0, TB_EV_READY, 7, false, 8, 0);
	assert_int_equal(ring->head.wide, 4);
	assert_int_equal(ring->dropped, 1);

	put(0, TB_EV_READY, 7, false, 9, 0);
	put(0, TB_EV_READY, 7, false, 10, 0);
	assert_int_equal(ring->head.wide, 7);
	assert_true(tb_sealed(8, SALT, &slots[4]));
	assert_int_equal(TB_KIND_TYPE(slots[4].kind), TB_EV_RESUME);
	assert_int_equal(slots[4].payload[0], 1);
	assert_int_equal(slots[5].payload[0], 9);
	assert_int_equal(slots[6].payload[0], 10);
}

static int name_thread(uint64_t id, uint64_t letters)
{
	const uint64_t text[TB_NAME_WORDS] = { letters };
	struct tb_entry name = name_record(TB_NAME_THREAD, id, text);

	return store_name(&name);
}

/* The letters of the whole record for `id` that is live, or retired, as `claim` says; or 0. */
static uint64_t letters_of(uint64_t id, uint32_t claim)
{
	for (uint32_t i = 0; i < NAMES; i++) {
		struct tb_entry record = map.cells[FIRST_NAME + i];
		bool retired = record.number & TB_CLAIM_RETIRED;

		record.number = i;
		if (record.ip == id && retired == (claim == TB_CLAIM_RETIRED) &&
		    tb_sealed(8, tb_salt(settings.boot, TB_TABLE_CPU), &record))
			return record.ctx;
	}
	return 0;
}

TEST(a_full_table_refuses_a_name_but_takes_a_rename)
{
	start();
	for (uint64_t id = 1; id <= NAMES; id++)
		assert_int_equal(name_thread(id, 'a'), 0);

	assert_int_equal(name_thread(99, 'b'), -1);
	assert_int_equal(map.header.names_refused, 1);
	assert_int_equal(name_thread(5, 'c'), 0);
	assert_int_equal(letters_of(5, TB_CLAIM_LIVE), 'c');
}

TEST(a_follower_is_told_of_each_name_that_is_stored)
{
	start();
	for (uint64_t id = 1; id <= NAMES + 3; id++)
		name_thread(id, 'a');

	assert_int_equal(map.header.names_stored, NAMES);
}

TEST(the_name_retired_longest_ago_goes_first)
{
	start();
	for (uint64_t id = 1; id <= NAMES; id++)
		name_thread(id, 'a');
	retire_name(TB_NAME_THREAD, 9);
	retire_name(TB_NAME_THREAD, 2);

	assert_int_equal(name_thread(99, 'b'), 0);
	assert_int_equal(letters_of(9, TB_CLAIM_RETIRED), 0);
	assert_int_equal(letters_of(2, TB_CLAIM_RETIRED), 'a');
	assert_int_equal(letters_of(99, TB_CLAIM_LIVE), 'b');
}

TEST(a_thread_that_preempts_a_soft_interrupt_is_not_in_it)
{
	struct irq_nesting nesting = { 0 };

	assert_false(nesting_is_in_irq(&nesting, 0));
	nesting_enter(&nesting, 7);
	assert_true(nesting_is_in_irq(&nesting, 7));
	assert_false(nesting_is_in_irq(&nesting, 8));

	nesting_enter(&nesting, 8);
	assert_true(nesting_is_in_irq(&nesting, 8));
	nesting.depth--;
	assert_false(nesting_is_in_irq(&nesting, 8));
	assert_true(nesting_is_in_irq(&nesting, 7));
}

RUN_TESTS(cmocka_unit_test(a_thread_that_preempts_a_soft_interrupt_is_not_in_it),
	  cmocka_unit_test(a_writer_that_loses_a_race_reads_the_clock_again),
	  cmocka_unit_test(giving_up_counts_as_loss_at_its_place),
	  cmocka_unit_test(a_full_table_refuses_a_name_but_takes_a_rename),
	  cmocka_unit_test(a_follower_is_told_of_each_name_that_is_stored),
	  cmocka_unit_test(the_name_retired_longest_ago_goes_first))
