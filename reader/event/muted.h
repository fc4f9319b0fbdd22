/*
 * What a trace says of muted interrupts and objects. Each is kept as a property "muted=irq NAME".
 */
#ifndef READER_EVENT_MUTED_H
#define READER_EVENT_MUTED_H

#include "reader/base/text.h"
#include "reader/event/meta.h"
#include "shared/mutes.h"

/* The header's word of mutes, or 0 if it is one that no runtime of ours writes. */
static inline uint32_t header_mutes(const struct tb_header *header)
{
	return TB_MUTES(header) < 2 * TB_MUTES_WATCHING ? TB_MUTES(header) : 0;
}

/* "irq" or "object". Here and below, `kind` is TB_NAME_IRQ or TB_NAME_OBJECT. */
const char *muted_kind_name(uint32_t kind);

/* The kind, and the name or else the id: "irq SysTick". */
void describe_mute(struct text *text, const struct meta *meta, uint32_t kind, uint64_t id);

void meta_note_muted(struct meta *meta, uint32_t kind, uint64_t id);

/* Whether one of that kind may have been muted at some time in the trace. */
bool meta_has_muted(const struct meta *meta, uint32_t kind);

/* Says what was muted, and what that means for figures. Adds nothing if nothing was. */
void describe_muted(struct text *text, const struct meta *meta);

#endif
