/* Muting in a live buffer, from outside. */
#ifndef READER_SOURCE_BUFFER_MUTE_H
#define READER_SOURCE_BUFFER_MUTE_H

#include "reader/source/buffer/region.h"

/* `kind` is TB_NAME_IRQ or TB_NAME_OBJECT. Unmuting what is not muted does nothing. */
int control_mute(struct region *region, uint32_t kind, uint64_t id, struct tb_error *error);
int control_unmute(struct region *region, uint32_t kind, uint64_t id, struct tb_error *error);

#endif
