/* Fuzzes a buffer: its header, tables and rings, in either byte order and word size. */
#include "reader/source/buffer/region.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *bytes;

	if (size < sizeof(uint64_t) || !region_magic(data))
		return 0;

	bytes = fuzz_copy(data, size);
	fuzz_reseal(bytes, size);
	fuzz_source(bytes, size);
	free(bytes);
	return 0;
}
