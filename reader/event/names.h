/* The words for states, gaps, freezes and classes. */
#ifndef READER_EVENT_NAMES_H
#define READER_EVENT_NAMES_H

#include "reader/base/text.h"
#include "shared/classes.h"

/* "preempted", "sleep" and so on. NULL if unknown; "wait" for a reason that we have no word for. */
const char *state_name(uint32_t state);

const char *gap_cause_name(uint32_t cause);
const char *freeze_reason_name(uint32_t reason);

/* The name of one TB_CLASS_*, or NULL. */
const char *class_name(uint32_t class_bit);

/* Those of `classes` that the header's writer has. All of them stay TB_CLASS_ALL. */
static inline uint32_t writer_classes(const struct tb_header *header, uint32_t classes)
{
	classes &= TB_CLASS_ALL;
	if (classes == TB_CLASS_ALL || (header->flags & TB_HEADER_SYSCALL_AND_MEMORY))
		return classes;
	return classes & ~(TB_CLASS_SYSCALL | TB_CLASS_MEMORY);
}

/* "sched,irq", "all" or "none". */
void describe_classes(struct text *text, uint32_t classes);

/* Begins with the count, or with "?" if that is unknown. */
void describe_gap(struct text *text, const struct tb_gap *gap);

#endif
