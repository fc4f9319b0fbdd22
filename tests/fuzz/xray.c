/* Fuzzes the import of LLVM XRay's YAML. */
#include "reader/source/source.h"
#include "support/fuzz.h"

extern const struct source_type xray_yaml_source;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (xray_yaml_source.probe(data, size))
		fuzz_source(data, size);
	return 0;
}
