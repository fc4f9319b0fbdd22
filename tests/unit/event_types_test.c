/* The rules that every row of the table of event types must keep. */
#include "reader/event/fields.h"
#include "unit.h"

static void the_inline_tests_agree_with_the_table(void **state)
{
	(void)state;
	for (uint32_t type = 0; type <= UINT16_MAX; type++) {
		const struct event_type *row = event_type(type);

		assert_int_equal(type_is_sched(type), row->class == TB_CLASS_SCHED);
		assert_int_equal(type_is_call(type), row->role == EXPORT_CALL);
		if (row->class & (TB_CLASS_SCHED | TB_CLASS_IRQ | TB_CLASS_LOCK))
			assert_true(type_may_affect_model(type));
		if (type_is_sched(type))
			assert_true(row->fields->type == FIELD_THREAD && !row->fields->word);
	}
}

static void the_two_ends_of_a_pair_agree(void **state)
{
	(void)state;
	for (uint32_t type = 0; type < EVENT_TYPE_ROWS; type++) {
		const struct event_type *row = event_type(type);
		const struct event_type *other = event_type(row->pairs_with);

		if (row->edge != EDGE_OPENS && row->edge != EDGE_CLOSES)
			continue;
		assert_int_equal(other->edge, row->edge == EDGE_OPENS ? EDGE_CLOSES : EDGE_OPENS);
		assert_int_not_equal(row->rule, PAIR_NONE);
		assert_int_equal(other->rule, row->rule);
		assert_int_equal(other->class, row->class);
		assert_int_equal(__builtin_popcount(row->class), 1);
		if (row->rule == PAIR_QUEUED || row->rule == PAIR_UNIQUE)
			assert_true(row->fields[0].name && row->fields[1].name);
	}
}

static void fields_fit_and_have_names_of_their_own(void **state)
{
	(void)state;
	for (uint32_t type = 0; type < EVENT_TYPE_ROWS; type++) {
		const struct event_field *fields = event_type(type)->fields;

		for (size_t i = 0; fields[i].name; i++) {
			bool is_text =
				fields[i].type == FIELD_STRING_ID || fields[i].type == FIELD_TEXT;

			assert_true(i < EVENT_MAX_FIELDS &&
				    strlen(fields[i].name) <= TB_NAME_BYTES);
			assert_true(fields[i].bits < 64 && fields[i].shift + fields[i].bits <= 64);
			assert_int_equal(is_text, !strcmp(fields[i].name, FIELD_LABEL));
			assert_string_not_equal(fields[i].name, "text");
			for (size_t earlier = 0; earlier < i; earlier++)
				assert_string_not_equal(fields[i].name, fields[earlier].name);
		}
	}
}

RUN_TESTS(cmocka_unit_test(the_inline_tests_agree_with_the_table),
	  cmocka_unit_test(the_two_ends_of_a_pair_agree),
	  cmocka_unit_test(fields_fit_and_have_names_of_their_own))
