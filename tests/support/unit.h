/* cmocka with the headers that it needs first, and a seeded generator for property tests. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

#include "random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* The path of a file in ../shared, such as "data/x.buf". Without that file, the test is skipped. */
#define SHARED_FILE(name) existing_or_skip("../shared/" name)

static inline const char *existing_or_skip(const char *path)
{
	if (access(path, F_OK))
		skip();
	return path;
}

#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
                                                                   \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

#endif
