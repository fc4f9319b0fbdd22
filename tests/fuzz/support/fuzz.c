/* Failing, and copying an input. */
#include "fuzz.h"

#include <sanitizer/common_interface_defs.h>

/* By way of the sanitizers, whose reports still show when standard error is closed. */
void fuzz_fail(const char *file, int line, const char *condition)
{
	char message[512];

	snprintf(message, sizeof(message), "SUMMARY: %s:%d: does not hold: %s", file, line,
		 condition);
	__sanitizer_report_error_summary(message);
	abort();
}

uint8_t *fuzz_copy(const void *bytes, size_t size)
{
	uint8_t *copy = malloc(size ? size : 1);

	REQUIRE(copy);
	return memcpy(copy, bytes, size);
}

char *fuzz_string(const void *bytes, size_t size)
{
	char *copy = strndup(bytes, size);

	REQUIRE(copy);
	return copy;
}
