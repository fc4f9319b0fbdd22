/* Fuzzes the search of a raw memory image, which may hold several buffers, stale or cut short. */
#include "support/fuzz.h"

/* The first byte chooses one. */
static const char *const settings[][3] = {
	{ NULL },
	{ "buffer", "2" },
	{ "offset", "64" },
	{ "scan", "0+16K" },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *const *setting = settings[size ? *data % COUNT_OF(settings) : 0];
	uint8_t *bytes = fuzz_copy(data, size);

	fuzz_reseal(bytes, size);
	if (*setting)
		fuzz_model(fuzz_file(FILE_SOURCE, bytes, size), setting, false);
	else
		fuzz_source(bytes, size);
	free(bytes);
	return 0;
}
