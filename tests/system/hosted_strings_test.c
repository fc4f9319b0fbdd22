/* A call site's first call costs no more in a full string table, counted in instructions. */
#include "port/written.h"
#include "scratch_buffer.h"
#include "single_step.h"

static char name[16];

static void first_call(void)
{
	struct tb_call_site_ site = { 0 };

	tb_put_named_(TB_EV_SPAN_BEGIN, &site, name, 0);
}

static long add_strings(int from, int to)
{
	for (int i = from; i < to; i++) {
		snprintf(name, sizeof(name), "name %05d", i);
		first_call();
	}
	name[0] = 'N';
	return single_step(first_call, NULL);
}

TEST(the_ten_thousandth_string_costs_about_what_the_tenth_does)
{
	long tenth;

	scratch_buffer(1, 8, 0);
	tenth = add_strings(0, 10);
	if (tenth < 0)
		skip();
	assert_in_range(add_strings(10, 10000), 1, 2 * tenth);
	assert_int_equal(tb_buffer()->strings_refused, 0);
}

RUN_TESTS(cmocka_unit_test(the_ten_thousandth_string_costs_about_what_the_tenth_does))
