/* The text of an entry. It is raw, so the caller must escape it. */
#ifndef READER_VIEW_DESCRIBE_H
#define READER_VIEW_DESCRIBE_H

#include "reader/event/names.h"
#include "reader/event/types.h"
#include "reader/view/labels.h"

/* Room for any entry's text. */
#define ENTRY_TEXT_BYTES 8448

/* What the entry says, with the names that hold as of the entry being delivered. */
void describe_entry(struct text *text, struct tb_trace *trace, const struct tb_record *record);

/* The names of an entry's threads, as of the entry being delivered. They last, and may be NULL. */
struct entry_names {
	const char *context;
	const char *subject;
};

struct entry_names entry_names(struct tb_trace *trace, const struct tb_record *record);

/* For a stored entry, whose threads may have been renamed since. `labels` may be NULL. */
void describe_entry_with(struct text *text, struct tb_trace *trace, const struct tb_record *record,
			 const struct entry_names *names, struct labels *labels);

/* The name of a thread, an interrupt or an object, or else its id. `kind` is a tb_name_kind. */
void describe_id(struct text *text, struct tb_trace *trace, uint32_t kind, uint64_t id);

#endif
