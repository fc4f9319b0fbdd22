/* Fuzzes the import of Fiasco's trace buffer. */
#include "support/fuzz.h"

#define PAGE_BYTES 4096u
#define STATUS_BYTES 192u /* its fields; the zeros behind them would only waste the search */

/* The input is the start of the status page, and then the pages of slots. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *image = size > STATUS_BYTES ? calloc(1, PAGE_BYTES + size - STATUS_BYTES) : NULL;

	if (!image)
		return 0;
	memcpy(image, data, STATUS_BYTES);
	memcpy(image + PAGE_BYTES, data + STATUS_BYTES, size - STATUS_BYTES);
	fuzz_source(image, PAGE_BYTES + size - STATUS_BYTES);
	free(image);
	return 0;
}
