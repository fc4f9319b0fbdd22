/* Fuzzes the import of LLVM XRay's YAML. */
#include "support/fuzz.h"

/* Without this it is not taken for XRay's. */
#define SIGN "header"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (memmem(data, size, SIGN, strlen(SIGN)))
		fuzz_source(data, size);
	return 0;
}
