/* The text that names a thread, and a cache of it, since a trace names the same few very often. */
#ifndef READER_VIEW_LABELS_H
#define READER_VIEW_LABELS_H

#include "reader/base/text.h"

#define LABELS_BITS 8
#define SHORT_LABEL_BYTES 40

struct label {
	uint64_t id;
	const char *name;
	size_t length; /* 0: none */
	char text[SHORT_LABEL_BYTES];
};

/* Starts zeroed. */
struct labels {
	struct label recent[1u << LABELS_BITS];
};

/*
 * Adds "name:7", or the name alone if the id is an address, or the id alone if `name` is NULL. The
 * id may be unknown.
 */
void describe_thread(struct text *text, uint64_t id, const char *name);

/* The slow path of labels_add(). */
void label_learn(struct label *label, struct text *text, uint64_t id, const char *name);

/* Adds what describe_thread() would. `name` must last as long as `labels`, and never change. */
static inline void labels_add(struct labels *labels, struct text *text, uint64_t id,
			      const char *name)
{
	struct label *label = &labels->recent[id * TB_SEAL_K64_ >> (64 - LABELS_BITS)];
	char *at = text->at;

	if (label->id != id || label->name != name || !label->length ||
	    text_room(text) < SHORT_LABEL_BYTES) {
		label_learn(label, text, id, name);
		return;
	}
	text->at = at + label->length;
	memcpy(at, label->text, SHORT_LABEL_BYTES);
}

#endif
