/* Fuzzes a file of budgets, and `tbuf check` under those that are read from it. */
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *const words[] = {
		"tbuf", "check", fuzz_story(), "--budgets", fuzz_file(FILE_SOURCE, data, size),
		NULL,
	};

	fuzz_command(words);
	return 0;
}
