/* The parts of the module. Each start returns 0, or an errno with nothing left to stop. */
#ifndef TB_MODULE_H
#define TB_MODULE_H

#include <linux/types.h>

#include <tbuf/port.h>

/* The buffer's memory. It is fixed while the module is loaded. */
struct tbuf_region {
	void *start;
	size_t bytes; /* whole pages */
	struct tb_config config;
};

extern struct tbuf_region tbuf_region;

int tbuf_region_start(void);
void tbuf_region_stop(void);

/* The page at that offset of the region. */
struct page *tbuf_region_page(size_t offset);

int tbuf_counters_start(void);
void tbuf_counters_stop(void);

/* No probe is running any more when the stop returns. */
int tbuf_probes_start(void);
void tbuf_probes_stop(void);

int tbuf_device_start(void);
void tbuf_device_stop(void);

#endif
