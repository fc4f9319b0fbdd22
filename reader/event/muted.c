/* Keeping and describing what was muted. */
#include "reader/event/muted.h"

#define PROPERTY "muted="
#define MUTE_TEXT_BYTES 64

const char *muted_kind_name(uint32_t kind)
{
	return kind == TB_NAME_IRQ ? "irq" : "object";
}

void describe_mute(struct text *text, const struct meta *meta, uint32_t kind, uint64_t id)
{
	const char *name = meta_name(meta, kind == TB_NAME_IRQ ? kind : TB_NAME_OBJECT, id);

	text_printf(text, "%s ", muted_kind_name(kind));
	if (name && *name)
		text_add(text, name);
	else
		text_id(text, id);
}

void meta_note_muted(struct meta *meta, uint32_t kind, uint64_t id)
{
	char buffer[MUTE_TEXT_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	describe_mute(&text, meta, kind, id);
	meta_add_property(meta, PROPERTY "%s", text_string(&text));
}

/* What property `index` says was muted, if that is of this kind; else NULL. */
static const char *muted_at(const struct meta *meta, size_t index, uint32_t kind)
{
	const char *property = meta->properties.items[index];
	const char *word = muted_kind_name(kind);

	if (strncmp(property, PROPERTY, strlen(PROPERTY)) != 0)
		return NULL;
	property += strlen(PROPERTY);
	return strncmp(property, word, strlen(word)) ? NULL : property;
}

bool meta_has_muted(const struct meta *meta, uint32_t kind)
{
	for (size_t i = 0; i < meta->properties.count; i++)
		if (muted_at(meta, i, kind))
			return true;
	return header_mutes(&meta->header) & TB_MUTES_EVER(kind);
}

static void describe_kind(struct text *text, const struct meta *meta, uint32_t kind,
			  const char *effect)
{
	size_t named = 0;

	if (!meta_has_muted(meta, kind))
		return;

	text_add(text, text->at == text->start ? "muted: " : "; ");
	for (size_t i = 0; i < meta->properties.count; i++)
		if (muted_at(meta, i, kind))
			text_printf(text, "%s%s", named++ ? ", " : "", muted_at(meta, i, kind));
	if (!named)
		text_printf(text, "perhaps an %s", muted_kind_name(kind));
	text_printf(text, " (%s)", effect);
}

void describe_muted(struct text *text, const struct meta *meta)
{
	describe_kind(text, meta, TB_NAME_IRQ, "that time counts as the thread's or as idle");
	describe_kind(text, meta, TB_NAME_OBJECT, "owners, waiters and messages are unknown");
}
