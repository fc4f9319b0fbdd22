/* The public headers against what was promised, laid out by this machine's own rules. */
#include <string.h>

#include <tbuf/hosted.h>
#include <tbuf/profile.h>
#include <tbuf/stream.h>

#include "abi_promised.h"
#include "port/fake.h"
#include "unit.h"

#define POINTER void *

#define DECLARE_MEMBER(type, member, count) type member[count];

#define CHECK_MEMBER(type, member, count)                                      \
	expect_same(name, #member " moved", offsetof(__typeof__(old), member), \
		    offsetof(__typeof__(now), member));                        \
	expect_same(name, #member " changed size", sizeof(old.member),         \
		    sizeof(__typeof__(now.member)));

#define CHECK_STRUCT(tag)                                                    \
	{                                                                    \
		const char *name = #tag;                                     \
		struct {                                                     \
			MEMBERS_##tag(DECLARE_MEMBER)                        \
		} old;                                                       \
		struct tag now;                                              \
                                                                             \
		expect_same(name, "changed size", sizeof(old), sizeof(now)); \
		MEMBERS_##tag(CHECK_MEMBER)                                  \
	}

#define CHECK_CONSTANT(constant, value) \
	expect_same(#constant, "changed", value, (long long)(constant));

static void expect_same(const char *name, const char *what, long long promised, long long found)
{
	if (promised != found)
		fail_msg("%s: %s, from %lld to %lld", name, what, promised, found);
}

TEST(no_struct_has_changed_its_layout)
{
	EACH_STRUCT(CHECK_STRUCT);
}

TEST(no_constant_has_changed_its_value)
{
	EACH_CONSTANT(CHECK_CONSTANT);
}

static const char *empty_buffer(void)
{
	return fake_start(fake_config(1, TB_MIN_SLOTS));
}

static int open_with(const void *options, struct tb_error *error)
{
	struct tb_trace *trace = (struct tb_trace *)error; /* anything but NULL */
	int status = tb_trace_open(empty_buffer(), options, &trace, error);

	assert_int_equal(trace == NULL, status != TB_OK);
	tb_trace_close(trace);
	return status;
}

TEST(a_later_release_s_options_are_taken_unless_they_ask_for_more)
{
	struct {
		struct tb_open_options known;
		uint64_t added;
	} later = { .known.size = sizeof(later) };
	struct tb_error error;

	assert_int_equal(open_with(&later, &error), TB_OK);

	later.added = 1ull << 63;
	assert_int_equal(open_with(&later, &error), TB_E_USAGE);
	assert_non_null(strstr(error.message, "later release"));

	later.added = 0;
	later.known.flags = 0x100;
	assert_int_equal(open_with(&later, &error), TB_E_USAGE);
	assert_non_null(strstr(error.message, "flags 0x100"));

	later.known.size = SIZE_MAX;
	assert_int_equal(open_with(&later, &error), TB_E_USAGE);
	assert_non_null(strstr(error.message, "its size"));
}

static enum tb_next count_call(void *calls)
{
	++*(int *)calls;
	return TB_CONTINUE;
}

TEST(nothing_is_read_beyond_an_earlier_release_s_consumer)
{
	int calls = 0;
	struct tb_consumer earlier = { .size = offsetof(struct tb_consumer, schedule),
				       .user = &calls,
				       .begin = count_call,
				       .schedule = 99 };
	struct tb_trace *trace;

	assert_int_equal(tb_trace_open(empty_buffer(), NULL, &trace, NULL), TB_OK);
	assert_int_equal(tb_trace_consume(trace, TB_STREAM_ENTRIES, &earlier, NULL), TB_OK);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	assert_int_equal(calls, 1);
	tb_trace_close(trace);
}

RUN_TESTS(cmocka_unit_test(no_struct_has_changed_its_layout),
	  cmocka_unit_test(no_constant_has_changed_its_value),
	  cmocka_unit_test(a_later_release_s_options_are_taken_unless_they_ask_for_more),
	  cmocka_unit_test(nothing_is_read_beyond_an_earlier_release_s_consumer))
