/* Fuzzes the import of branch stacks, as `perf script` prints them. */
#include "support/fuzz.h"

/* Every branch has this between its addresses. */
#define SIGN "/0x"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (memmem(data, size, SIGN, strlen(SIGN)))
		fuzz_source(data, size);
	return 0;
}
