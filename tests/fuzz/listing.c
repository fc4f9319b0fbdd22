/* Fuzzes memory listings in every layout: with or without addresses, wrapped, base64, UF2. */
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_model(fuzz_file(FILE_SOURCE, data, size), NULL, false);
	return 0;
}
