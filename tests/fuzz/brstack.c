/* Fuzzes the import of branch stacks, as `perf script` prints them. */
#include "reader/source/source.h"
#include "support/fuzz.h"

extern const struct source_type brstack_source;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (brstack_source.probe(data, size))
		fuzz_source(data, size);
	return 0;
}
