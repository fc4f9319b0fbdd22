/* Setting a buffer up, and reading and hiding its entries from inside. */
#include <string.h>

#include "port/fake.h"
#include "port/written.h"

#define BYTES TB_REGION_BYTES(2, 8, 4, 64)

static _Alignas(TB_REGION_ALIGN) char region[BYTES + TB_REGION_ALIGN];
static const struct tb_config small = { .cpus = 2, .slots = 8, .names = 4, .string_bytes = 64 };

static void start(void)
{
	fake_at(0, 0);
	assert_int_equal(tb_init(region, BYTES, &small), 0);
}

TEST(with_no_buffer_calls_do_nothing_or_say_so)
{
	struct tb_entry entry;

	start();
	tb_detach();
	tb_event(1);
	tb_thread_create(1, "a", 0);
	tb_enable(TB_CLASS_ALL);
	tb_freeze(0);
	tb_clear();

	assert_null(tb_buffer());
	assert_int_equal(tb_name_irq(1, "a"), TB_ERR_NO_BUFFER);
	assert_int_equal(tb_read(0, 0, &entry), TB_ERR_NO_BUFFER);
	assert_int_equal(tb_set_counter(0, NULL), TB_ERR_NO_BUFFER);
	assert_int_equal(tb_attach(region, BYTES), 0);
	assert_int_equal(head_of(0), 0);
}

TEST(a_bad_geometry_is_refused_and_the_old_buffer_stays)
{
	const struct tb_config bad[] = {
		{ .cpus = 0, .slots = 8 },
		{ .cpus = TB_MAX_CPUS + 1, .slots = 8 },
		{ .cpus = 1, .slots = 4 },
		{ .cpus = 1, .slots = 12 },
		{ .cpus = 1, .slots = 8, .string_bytes = 4 },
		{ .cpus = 1, .slots = 8, .names = TB_MAX_NAMES + 1 },
		{ .cpus = 1, .slots = 8, .tsc_bits = 65 },
		{ .cpus = 1, .slots = 8, .kclock_bits = 33 },
	};

	start();
	for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++)
		assert_int_equal(tb_init(region, BYTES, &bad[i]), TB_ERR_ARGUMENT);
	assert_int_equal(tb_init(NULL, BYTES, &small), TB_ERR_ARGUMENT);
	assert_int_equal(tb_init(region + 8, BYTES, &small), TB_ERR_ARGUMENT);
	assert_int_equal(tb_init(region, BYTES - 1, &small), TB_ERR_NO_ROOM);

	tb_event(1);
	assert_int_equal(head_of(0), 1);
}

TEST(nothing_is_stored_past_the_region_whatever_it_holds)
{
	uint64_t seed = 3;

	memset(region + BYTES, 0x5a, TB_REGION_ALIGN);
	for (int round = 0; round < 2000; round++) {
		start();
		for (size_t i = 0; i < BYTES; i++)
			region[i] = (char)(random_below(&seed, 2) ? random_next(&seed) : 0);
		fake_at(round % 2, 0);
		tb_event(1, 2, 3, 4);
		tb_thread_create(round, "thread", 1);
		TB_LOG("%d", round);
		tb_hide(1, head_of(1) - 1);
	}
	for (size_t i = 0; i < TB_REGION_ALIGN; i++)
		assert_int_equal(region[BYTES + i], 0x5a);
}

TEST(a_new_start_steps_the_boot_so_that_old_entries_fail)
{
	struct tb_entry *slot = (struct tb_entry *)(region + BYTES) - 8;
	struct tb_entry entry;
	struct tb_entry old;
	uint32_t boot;

	start();
	boot = tb_buffer()->boot;
	fake_at(1, 0);
	tb_event(1);
	old = *slot;

	start();
	fake_at(1, 0);
	tb_event(2);
	assert_int_equal(tb_buffer()->boot, boot + 1);
	assert_int_equal(tb_read(1, 0, &entry), 0);
	*slot = old;
	assert_int_equal(tb_read(1, 0, &entry), TB_ERR_NO_ENTRY);
}

TEST(attaching_writes_on_and_refuses_what_is_no_buffer)
{
	start();
	tb_event(1);
	tb_detach();
	assert_int_equal(tb_attach(region, BYTES - 1), TB_ERR_NO_BUFFER);
	assert_int_equal(tb_attach(region + TB_REGION_ALIGN, BYTES), TB_ERR_NO_BUFFER);
	assert_int_equal(tb_attach(region, BYTES), 0);
	tb_event(2);

	assert_entry(entry_at(0, 0), USER_KIND(1, 0), 0, 0);
	assert_entry(entry_at(0, 1), USER_KIND(2, 0), 0, 0);
	tb_buffer()->version++;
	assert_int_equal(tb_attach(region, BYTES), TB_ERR_NO_BUFFER);
}

TEST(reading_refuses_the_future_the_overwritten_and_the_torn)
{
	struct tb_entry entry;

	fake_start(fake_config(1, 8));
	for (int i = 0; i < 10; i++)
		tb_event(1, i);
	fake_slot(0, 5)->payload[0]++;

	assert_int_equal(tb_read(0, 10, &entry), TB_ERR_NO_ENTRY);
	assert_int_equal(tb_read(0, 1, &entry), TB_ERR_NO_ENTRY);
	assert_int_equal(tb_read(0, 5, &entry), TB_ERR_NO_ENTRY);
	assert_int_equal(tb_read(1, 0, &entry), TB_ERR_ARGUMENT);
	assert_int_equal(tb_read(0, 2, &entry), 0);
}

TEST(hiding_marks_that_entry_and_never_its_successor)
{
	fake_start(fake_config(1, 8));
	tb_event(1, 5);
	tb_event(1, 6);
	assert_int_equal(tb_hide(0, 0), 0);
	assert_int_equal(tb_hide(0, 1), 0);
	assert_int_equal(tb_unhide(0, 1), 0);
	assert_true(entry_at(0, 0).seal & TB_SEAL_HIDDEN);
	assert_false(entry_at(0, 1).seal & TB_SEAL_HIDDEN);
	assert_entry(entry_at(0, 0), USER_KIND(1, 1), 5, 0);

	for (int i = 0; i < 8; i++)
		tb_event(1, i);
	assert_int_equal(tb_hide(0, 0), TB_ERR_NO_ENTRY);
	assert_false(entry_at(0, 8).seal & TB_SEAL_HIDDEN);
}

TEST(firmware_can_give_its_build_id)
{
	static const uint8_t id[TB_BUILD_ID_MAX + 1] = { 1, 2, 3 };

	assert_int_equal(tb_init(region, BYTES, &small), 0);
	assert_int_equal(tb_set_build_id(id, sizeof(id)), TB_ERR_ARGUMENT);
	assert_int_equal(tb_set_build_id(id, 3), 0);
	assert_int_equal(tb_buffer()->build_id_bytes, 3);
	assert_memory_equal(tb_buffer()->build_id, id, 3);
}

RUN_TESTS(cmocka_unit_test(firmware_can_give_its_build_id),
	  cmocka_unit_test(with_no_buffer_calls_do_nothing_or_say_so),
	  cmocka_unit_test(a_bad_geometry_is_refused_and_the_old_buffer_stays),
	  cmocka_unit_test(nothing_is_stored_past_the_region_whatever_it_holds),
	  cmocka_unit_test(a_new_start_steps_the_boot_so_that_old_entries_fail),
	  cmocka_unit_test(attaching_writes_on_and_refuses_what_is_no_buffer),
	  cmocka_unit_test(reading_refuses_the_future_the_overwritten_and_the_torn),
	  cmocka_unit_test(hiding_marks_that_entry_and_never_its_successor))
