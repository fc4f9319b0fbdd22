/* Remembering a thread's label, if it is short. */
#include "reader/view/labels.h"

#include "reader/view/describe.h"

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
