/* Fuzzes Motorola S-records. */
#include "support/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct record_form form = {
		.mark = 'S', .mark_length = 2, .uncounted = 1, .sum = 0xff
	};

	fuzz_records(&form, data, size);
	return 0;
}
