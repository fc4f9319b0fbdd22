/* Fuzzes the import of ftrace text, as the kernel, trace-cmd, perf and systrace give it. */
#include "support/fuzz.h"

/* Every event has it after its time. */
#define SIGN ": "

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (memmem(data, size, SIGN, strlen(SIGN)))
		fuzz_source(data, size);
	return 0;
}
