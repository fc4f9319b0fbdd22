/* The name table. */
#include <string.h>

#include "port/fake.h"
#include "port/written.h"

static void start(uint32_t names)
{
	struct tb_config config = fake_config(2, 8);

	config.names = names;
	fake_start(config);
}

static const char *text_of(const struct tb_entry *record)
{
	static char text[TB_NAME_BYTES + 1];
	uint64_t words[] = { record->ctx, record->pmc[0] | (uint64_t)record->pmc[1] << 32,
			     record->payload[0], record->payload[1] };

	for (size_t i = 0; i < TB_NAME_BYTES; i++)
		text[i] = (char)(words[i / 8] >> i % 8 * 8);
	return text;
}

/* The sealed record that gives `id` that name, or NULL. */
static const struct tb_entry *find(uint32_t kind, uintptr_t id, const char *name)
{
	const struct tb_header *header = tb_buffer();
	const struct tb_entry *table = (const void *)((const char *)header + header->name_offset);

	for (uint32_t i = 0; i < header->name_count; i++) {
		struct tb_entry record = table[i];

		record.number = i;
		if (tb_sealed(header->word_size, tb_salt(header->boot, TB_TABLE_CPU), &record) &&
		    (record.kind & TB_NAME_KIND_MASK) == kind && record.ip == id &&
		    strcmp(text_of(&record), name) == 0)
			return &table[i];
	}
	return NULL;
}

static uint32_t claim_of(uint32_t kind, uintptr_t id, const char *name)
{
	const struct tb_entry *record = find(kind, id, name);

	return record ? record->number : TB_CLAIM_FREE;
}

#define assert_live(kind, id, name) assert_int_equal(claim_of(kind, id, name), TB_CLAIM_LIVE)
#define assert_retired(id, name) assert_true(claim_of(TB_NAME_THREAD, id, name) & TB_CLAIM_RETIRED)

TEST(a_name_is_logged_and_outlives_wraps_and_a_clear)
{
	start(4);
	fake_at(1, 500);
	tb_thread_create(7, "net", -3);
	assert_entry(entry_at(1, 0), TB_EV_THREAD_CREATE | TB_ENTRY_MORE, 7, 0xfffd);
	assert_int_equal(entry_at(1, 1).tsc, 'n' | 'e' << 8 | 't' << 16);

	for (int i = 0; i < 80; i++)
		tb_event(1);
	tb_clear();

	assert_live(TB_NAME_THREAD, 7, "net");
	assert_int_equal(find(TB_NAME_THREAD, 7, "net")->tsc, 500);
	assert_int_equal(find(TB_NAME_THREAD, 7, "net")->kind,
			 TB_NAME_KIND(TB_NAME_THREAD | TB_NAME_CREATED | TB_NAME_LOGGED, 1));
}

TEST(names_are_kept_while_the_class_is_off)
{
	start(4);
	tb_disable(TB_CLASS_SCHED);
	tb_thread_create(7, "net", 0);

	assert_int_equal(head_of(0), 0);
	assert_live(TB_NAME_THREAD, 7, "net");
}

TEST(a_long_name_is_cut_and_null_is_empty)
{
	start(4);
	tb_thread_name(1, "0123456789abcdefghijklmnopqrstuvwxyz");
	assert_int_equal(tb_name_object(2, "named"), 0);
	assert_int_equal(tb_name_object(2, NULL), 0);

	assert_live(TB_NAME_THREAD, 1, "0123456789abcdefghijklmnopqrstuv");
	assert_live(TB_NAME_OBJECT, 2, "");
}

TEST(a_rename_retires_only_that_kind_of_name)
{
	start(4);
	tb_thread_create(7, "old", 0);
	assert_int_equal(tb_name_irq(7, "timer"), 0);
	tb_thread_name(7, "new");

	assert_retired(7, "old");
	assert_live(TB_NAME_THREAD, 7, "new");
	assert_live(TB_NAME_IRQ, 7, "timer");
}

TEST(the_record_retired_longest_ago_is_reused_first)
{
	start(4);
	tb_thread_create(1, "a", 0);
	tb_thread_create(2, "b", 0);
	tb_thread_create(3, "c", 0);
	tb_thread_exit(2);
	tb_thread_exit(1);

	tb_thread_create(2, "d", 0);
	assert_retired(2, "b");
	tb_thread_create(5, "e", 0);
	assert_null(find(TB_NAME_THREAD, 2, "b"));
	assert_retired(1, "a");
	assert_live(TB_NAME_THREAD, 2, "d");
	assert_live(TB_NAME_THREAD, 3, "c");
}

TEST(a_full_table_is_reported_and_still_takes_a_rename)
{
	start(2);
	tb_thread_create(1, "a", 0);
	tb_thread_create(2, "b", 0);
	tb_thread_create(3, "c", 0);
	assert_int_equal(tb_name_irq(1, "timer"), TB_ERR_NO_ROOM);
	tb_thread_name(1, "z");

	assert_int_equal(tb_buffer()->names_refused, 2);
	assert_live(TB_NAME_THREAD, 1, "z");
	assert_live(TB_NAME_THREAD, 2, "b");
}

TEST(a_large_table_fills_to_three_quarters_with_any_stride_of_ids)
{
	const uintptr_t strides[] = { 1, 64, 4096, 8192, 0x801000, 0x100000000 };

	for (size_t i = 0; i < sizeof(strides) / sizeof(strides[0]); i++) {
		start(8192);
		for (uintptr_t n = 0; n < 6144; n++)
			tb_name_object(0x7f0000000000 + n * strides[i], "object");
		assert_int_equal(tb_buffer()->names_refused, 0);
	}
}

TEST(an_event_has_a_record_for_each_field)
{
	start(8);
	assert_int_equal(tb_name_event(9, "packet", " length:u  gain:f "), 0);

	assert_live(TB_NAME_EVENT, 9, "packet");
	assert_live(TB_NAME_FIELD, TB_FIELD_ID(9, 0), "length:u");
	assert_live(TB_NAME_FIELD, TB_FIELD_ID(9, 1), "gain:f");
}

TEST(malformed_fields_are_refused_with_nothing_stored)
{
	const char *const bad[] = { "length", ":u", "a:u b:q",
				    "a:u b:u c:u d:u e:u f:u g:u h:u i:u",
				    "a_name_of_thirty_one_characters:u" };

	start(16);
	for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++)
		assert_int_equal(tb_name_event(9, "packet", bad[i]), TB_ERR_ARGUMENT);
	assert_int_equal(tb_name_event(TB_MAX_EVENT_ID + 1, "packet", ""), TB_ERR_ARGUMENT);
	assert_null(find(TB_NAME_EVENT, 9, "packet"));
}

RUN_TESTS(cmocka_unit_test(a_name_is_logged_and_outlives_wraps_and_a_clear),
	  cmocka_unit_test(names_are_kept_while_the_class_is_off),
	  cmocka_unit_test(a_long_name_is_cut_and_null_is_empty),
	  cmocka_unit_test(a_rename_retires_only_that_kind_of_name),
	  cmocka_unit_test(the_record_retired_longest_ago_is_reused_first),
	  cmocka_unit_test(a_full_table_is_reported_and_still_takes_a_rename),
	  cmocka_unit_test(a_large_table_fills_to_three_quarters_with_any_stride_of_ids),
	  cmocka_unit_test(an_event_has_a_record_for_each_field),
	  cmocka_unit_test(malformed_fields_are_refused_with_nothing_stored))
