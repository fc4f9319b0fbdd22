/* Starting a buffer in memory where exclusive stores fail, on CPUs that have no other swap. */
#include <string.h>

#include <tbuf/port.h>
#include <tbuf/tbuf.h>

#include "unit.h"

#define SLOTS 8
#define ALWAYS UINT32_MAX

static _Alignas(TB_REGION_ALIGN) char region[TB_REGION_BYTES(1, SLOTS, 0, 0)];
static const struct tb_config config = { .cpus = 1, .slots = SLOTS };
static uint32_t failures_left;

bool exclusive_store_succeeds(void);

bool exclusive_store_succeeds(void)
{
	if (!failures_left)
		return true;
	failures_left -= failures_left != ALWAYS;
	return false;
}

TEST(memory_in_which_they_always_fail_is_refused_and_never_written_to)
{
	char before[sizeof(region)];

	failures_left = ALWAYS;
	assert_int_equal(tb_init(region, sizeof(region), &config), TB_ERR_UNSUPPORTED);
	assert_int_equal(tb_attach(region, sizeof(region)), TB_ERR_NO_BUFFER);
	assert_null(tb_buffer());

	memcpy(before, region, sizeof(region));
	tb_event(1, 2);
	assert_memory_equal(before, region, sizeof(region));
}

TEST(failures_that_pass_are_no_reason_to_refuse)
{
	failures_left = 100;
	assert_int_equal(tb_init(region, sizeof(region), &config), 0);
	assert_ptr_equal(tb_buffer(), region);
}

RUN_TESTS(cmocka_unit_test(memory_in_which_they_always_fail_is_refused_and_never_written_to),
	  cmocka_unit_test(failures_that_pass_are_no_reason_to_refuse))
