/* The formats of `tbuf export`. */
#include "reader/export/exporter.h"

extern const struct exporter ctf_exporter;
extern const struct exporter folded_exporter;
extern const struct exporter perfetto_exporter;
extern const struct exporter xray_yaml_exporter;

const struct exporter *const exporters[] = {
	&ctf_exporter, &folded_exporter, &perfetto_exporter, &xray_yaml_exporter, NULL,
};
