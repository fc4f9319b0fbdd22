/* Changing what a live buffer records, from outside. Each step is a compare-and-swap. */
#ifndef READER_SOURCE_BUFFER_CONTROL_H
#define READER_SOURCE_BUFFER_CONTROL_H

#include "reader/source/buffer/region.h"

/* These do as the runtime's tb_enable(), tb_freeze() and the like do, and refresh the header. */
int control_classes(struct region *region, uint32_t classes, bool on, struct tb_error *error);
int control_freeze(struct region *region, struct tb_error *error);
int control_thaw(struct region *region, struct tb_error *error);
int control_clear(struct region *region, struct tb_error *error);

/* In discard mode: lets a CPU's packer reuse the blocks that end by slot `number`. */
int control_free_blocks(const struct region *region, uint32_t cpu, uint32_t number,
			struct tb_error *error);

#endif
