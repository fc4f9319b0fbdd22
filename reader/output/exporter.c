/* The formats of `tbuf export`. */
#include "reader/output/exporter.h"

const struct exporter *const exporters[] = {
	NULL,
};
