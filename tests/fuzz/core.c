/* Fuzzes an ELF core: its program headers, and the notes that name a mapped buffer. */
#include "reader/source/memory/dump/dump.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *bytes;

	if (elf_kind(data, size) != ELF_CORE)
		return 0;

	fuzz_alias("/mapped", fuzz_story());
	bytes = fuzz_copy(data, size);
	fuzz_reseal(bytes, size);
	fuzz_source(bytes, size);
	free(bytes);
	return 0;
}
