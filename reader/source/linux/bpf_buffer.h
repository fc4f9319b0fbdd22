/* Laying out the buffer that the BPF program writes, which cannot run tb_init(). */
#ifndef READER_SOURCE_LINUX_BPF_BUFFER_H
#define READER_SOURCE_LINUX_BPF_BUFFER_H

#include "shared/bpf_settings.h"

#include "reader/event/meta.h"

/* Chooses the geometry, from the setting "entries" and the size of this machine. */
int layout_plan(const struct meta *meta, uint32_t cpus, struct tb_bpf_settings *plan,
		struct tb_error *error);

size_t layout_bytes(const struct tb_bpf_settings *plan);

/* Fills in zeroed memory of layout_bytes(). A counter that is not in use has the name NULL. */
void layout_write(void *region, const struct tb_bpf_settings *plan,
		  const char *const counter_names[2]);

#endif
