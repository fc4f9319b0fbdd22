/* The formats of `tbuf export`. */
#include "reader/output/exporter.h"

extern const struct exporter folded_exporter;
extern const struct exporter xray_yaml_exporter;

const struct exporter *const exporters[] = {
	&folded_exporter,
	&xray_yaml_exporter,
	NULL,
};
