/* Perfetto's slices for system calls, faults and IPC calls. */
#ifndef READER_EXPORT_PERFETTO_KERNEL_H
#define READER_EXPORT_PERFETTO_KERNEL_H

#include "reader/analysis/intervals/intervals.h"
#include "reader/export/perfetto_tracks.h"

struct perfetto_kernel {
	struct tracks *tracks;
	bool hidden_too;
};

/* Before `intervals` is attached. */
void perfetto_kernel_listen(struct perfetto_kernel *kernel, struct intervals *intervals);

#endif
