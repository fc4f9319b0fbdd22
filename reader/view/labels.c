/* Formats a thread's label, and caches it if it is short. */
#include "reader/view/labels.h"

#include "reader/base/digits.h"

void describe_thread(struct text *text, uint64_t id, const char *name)
{
	if (!id) {
		text_add(text, "idle");
		return;
	}
	if (name && *name) {
		text_add(text, name);
		if (id >= LEAST_HEX_ID)
			return;
		text_char(text, ':');
	}
	if (id == TB_UNKNOWN)
		text_char(text, '?');
	else
		text_id(text, id);
}

void label_learn(struct label *label, struct text *text, uint64_t id, const char *name)
{
	const char *start = text->at;
	bool has_room = text_room(text) > SHORT_LABEL_BYTES; /* so a short one was not cut off */

	describe_thread(text, id, name);
	if (!has_room || text->at - start > SHORT_LABEL_BYTES)
		return;

	label->id = id;
	label->name = name;
	label->length = (size_t)(text->at - start);
	memcpy(label->text, start, SHORT_LABEL_BYTES);
}
