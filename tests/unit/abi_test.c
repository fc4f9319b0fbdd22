/* The public headers against what was promised, laid out by this machine's own rules. */
#include <tbuf/hosted.h>
#include <tbuf/profile.h>

#include "abi_promised.h"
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

RUN_TESTS(cmocka_unit_test(no_struct_has_changed_its_layout),
	  cmocka_unit_test(no_constant_has_changed_its_value))
