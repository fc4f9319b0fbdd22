/* The index of the string table. The fake port's has 64 slots, so these tests overfill it. */
#include <stdio.h>

#include "port/fake.h"
#include "port/written.h"

#define STRINGS 150

static uint32_t id_of(int number)
{
	struct tb_call_site_ site = { 0 };
	char name[16];

	snprintf(name, sizeof(name), "s%03d", number);
	tb_put_named_(TB_EV_SPAN_BEGIN, &site, name, 0);
	return (uint32_t)newest(0).payload[0];
}

TEST(a_string_is_stored_once_whether_or_not_it_has_a_slot_in_each_new_buffer)
{
	for (int buffer = 0; buffer < 3; buffer++) {
		fake_start(fake_config(1, 8));
		for (int pass = 0; pass < 2; pass++)
			for (int i = 0; i < STRINGS; i++)
				assert_int_equal(id_of((i + 7 * buffer) % STRINGS),
						 TB_STRING_ID(i * TB_STRING_SIZE(4)));
	}
}

TEST(a_string_that_another_writer_finishes_late_is_found)
{
	struct tb_string *record;
	uint32_t seal;

	fake_start(fake_config(1, 8));
	record = (struct tb_string *)string_of(id_of(0));
	seal = record->seal;
	record->seal = 0;
	assert_int_equal(id_of(1), TB_STRING_ID(TB_STRING_SIZE(4)));
	assert_int_equal(id_of(1), TB_STRING_ID(TB_STRING_SIZE(4)));
	record->seal = seal;
	assert_int_equal(id_of(0), TB_STRING_ID(0));
}

RUN_TESTS(cmocka_unit_test(a_string_is_stored_once_whether_or_not_it_has_a_slot_in_each_new_buffer),
	  cmocka_unit_test(a_string_that_another_writer_finishes_late_is_found))
