/* Fuzzes Intel HEX. */
#include "support/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct record_form form = { .mark = ':', .mark_length = 1, .uncounted = 5, .sum = 0 };

	fuzz_records(&form, data, size);
	return 0;
}
