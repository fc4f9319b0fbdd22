/* Fuzzes the import of ftrace text, as the kernel, trace-cmd, perf and systrace give it. */
#include "reader/source/source.h"
#include "support/fuzz.h"

extern const struct source_type ftrace_source;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (ftrace_source.probe(data, size))
		fuzz_source(data, size);
	return 0;
}
