/* A trace's settings, names, strings, properties and warnings. */
#include "reader/event/meta.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/number.h"

#define WARNINGS_OF_A_KIND 5
#define MAX_REPEATED_WARNINGS 1024
#define MAX_PROPERTIES 4096

bool meta_init(struct meta *meta, const char *path, const char *const *settings)
{
	const char **copy;
	size_t count = 0;

	*meta = (struct meta){ .form = "trace" };
	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		meta->names[kind].hot = true;
	while (settings && settings[count] && settings[count + 1])
		count += 2;

	copy = calloc(count + 1, sizeof(*copy));
	if (!copy)
		return false;
	for (size_t i = 0; i < count; i++)
		copy[i] = meta_text(meta, settings[i], SIZE_MAX);
	meta->settings = copy;
	meta->settings_read = calloc(count / 2 + 1, sizeof(*meta->settings_read));
	meta->path = meta_text(meta, path, SIZE_MAX);
	return meta->settings_read && !meta->out_of_memory;
}

void *meta_add_part(struct meta *meta, size_t size, void (*release)(void *part))
{
	void *part = array_reserve(&meta->parts, meta->parts.count + 1) ? calloc(1, size) : NULL;

	if (part)
		meta->parts.items[meta->parts.count++] = (struct meta_part){ part, release };
	meta->out_of_memory |= !part;
	return part;
}

void *meta_part(const struct meta *meta, void (*release)(void *part))
{
	for (size_t i = 0; i < meta->parts.count; i++)
		if (meta->parts.items[i].release == release)
			return meta->parts.items[i].part;
	return NULL;
}

void meta_free(struct meta *meta)
{
	for (size_t i = meta->parts.count; i--;)
		meta->parts.items[i].release(meta->parts.items[i].part);
	free(meta->parts.items);

	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		map_free(&meta->names[kind], free);
	map_free(&meta->strings, free);
	map_free(&meta->string_ids, NULL);
	map_free(&meta->warning_counts, free);
	free(meta->properties.items);
	free(meta->warnings.items);
	free(meta->faults.items);
	free((void *)meta->settings);
	free(meta->settings_read);
	pool_free(&meta->pool);
}

const char *meta_text(struct meta *meta, const char *text, size_t length)
{
	const char *copy = pool_add(&meta->pool, text, length);

	meta->out_of_memory |= !copy;
	return copy ? copy : "";
}

static void *obtain(struct meta *meta, struct map *map, uint64_t key, size_t size)
{
	void *value = map_obtain(map, key, size);

	meta->out_of_memory |= !value;
	return value;
}

static bool has_warned(const struct meta *meta, const char *message)
{
	for (size_t i = 0; i < meta->warnings.count; i++)
		if (!strcmp(meta->warnings.items[i], message))
			return true;
	return false;
}

static void keep_warning(struct meta *meta, const char *message)
{
	const char **kept = array_push(&meta->warnings);

	if (kept)
		*kept = meta_text(meta, message, SIZE_MAX);
	meta->out_of_memory |= !kept;
	if (meta->warn)
		meta->warn(meta->warn_user, message);
}

void meta_repeat_warning(struct meta *meta, const char *message)
{
	if (meta->warnings.count < MAX_REPEATED_WARNINGS && !has_warned(meta, message))
		keep_warning(meta, message);
}

void meta_keep_fault(struct meta *meta, enum fault_kind kind, uint64_t time_ns, const char *message)
{
	struct meta_fault *kept;

	for (size_t i = 0; i < meta->faults.count; i++)
		if (!strcmp(meta->faults.items[i].text, message))
			return;
	if (kind >= FAULT_KINDS || meta->faults.count == MAX_REPEATED_WARNINGS)
		return;

	kept = array_push(&meta->faults);
	if (kept)
		*kept = (struct meta_fault){ kind, time_ns, meta_text(meta, message, SIZE_MAX) };
	meta->out_of_memory |= !kept;
}

/* `fault` is NULL for a plain warning. */
static PRINTF_LIKE(3, 0) void warn(struct meta *meta, const struct meta_fault *fault,
				   const char *format, va_list arguments)
{
	static const char last[] = " (more of this kind are not shown)";
	unsigned int *count =
		obtain(meta, &meta->warning_counts, (uintptr_t)format, sizeof(*count));
	char message[sizeof(((struct tb_error *)0)->message) + sizeof(last)];

	if (!count || *count == WARNINGS_OF_A_KIND)
		return;

	vsnprintf(message, sizeof(message) - sizeof(last), format, arguments);
	if (fault)
		meta_keep_fault(meta, fault->kind, fault->time_ns, message);
	if (has_warned(meta, message))
		return;
	if (++*count == WARNINGS_OF_A_KIND)
		memcpy(message + strlen(message), last, sizeof(last));
	keep_warning(meta, message);
}

void meta_warn(struct meta *meta, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	warn(meta, NULL, format, arguments);
	va_end(arguments);
}

void meta_fault(struct meta *meta, enum fault_kind kind, uint64_t time_ns, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	warn(meta, &(struct meta_fault){ kind, time_ns, NULL }, format, arguments);
	va_end(arguments);
}

const char *meta_setting(const struct meta *meta, const char *key)
{
	const char *value = NULL;

	for (size_t i = 0; meta->settings && meta->settings[2 * i]; i++) {
		if (strcmp(meta->settings[2 * i], key) != 0)
			continue;
		value = meta->settings[2 * i + 1];
		meta->settings_read[i] = true;
	}
	return value;
}

bool meta_setting_was_read(const struct meta *meta, const char *key)
{
	for (size_t i = 0; meta->settings && meta->settings[2 * i]; i++)
		if (!strcmp(meta->settings[2 * i], key) && !meta->settings_read[i])
			return false;
	return true;
}

int meta_setting_number(const struct meta *meta, const char *key, uint64_t *value,
			struct tb_error *error)
{
	const char *text = meta_setting(meta, key);

	if (text && !parse_number(text, value))
		return error_set(error, TB_E_USAGE, "--%s takes a decimal or 0x number, not \"%s\"",
				 key, text);
	return TB_OK;
}

int meta_setting_size(const struct meta *meta, const char *key, uint64_t *bytes,
		      struct tb_error *error)
{
	const char *text = meta_setting(meta, key);

	if (text && !parse_size(text, bytes))
		return error_set(error, TB_E_USAGE,
				 "--%s takes a size such as 4096, 0x1000 or 64G, not \"%s\"", key,
				 text);
	return TB_OK;
}

void meta_set_name(struct meta *meta, uint32_t kind, uint64_t id, const char *text, size_t length)
{
	struct meta_name *name;

	if (kind >= NAME_KINDS)
		return;
	name = obtain(meta, &meta->names[kind], id, sizeof(*name));
	text = meta_text(meta, text, length);
	if (name && name->text != text) {
		*name = (struct meta_name){ id, text };
		meta->revision++;
	}
}

const char *meta_name(const struct meta *meta, uint32_t kind, uint64_t id)
{
	const struct meta_name *name = kind < NAME_KINDS ? map_get(&meta->names[kind], id) : NULL;

	return name ? name->text : NULL;
}

void meta_set_string(struct meta *meta, uint32_t id, uint32_t signature, const char *text,
		     size_t length)
{
	struct meta_string *string = obtain(meta, &meta->strings, id, sizeof(*string));

	text = meta_text(meta, text, length);
	if (string && (string->text != text || string->signature != signature)) {
		*string = (struct meta_string){ id, signature, text };
		meta->revision++;
	}
}

const struct meta_string *meta_string(const struct meta *meta, uint32_t id)
{
	return map_get(&meta->strings, id);
}

uint32_t meta_add_string(struct meta *meta, const char *text, size_t length)
{
	uintptr_t key = (uintptr_t)meta_text(meta, text, length);
	struct meta_string *string = map_get(&meta->string_ids, key);
	uint32_t id = (uint32_t)meta->strings.count + 1;

	if (string)
		return string->id;

	meta_set_string(meta, id, 0, text, length);
	string = map_get(&meta->strings, id);
	meta->out_of_memory |= !string || !map_put(&meta->string_ids, key, string);
	return id;
}

void meta_add_property(struct meta *meta, const char *format, ...)
{
	char text[TB_STRING_MAX + 1];
	const char *property;
	const char **kept;
	va_list arguments;

	if (meta->properties.count == MAX_PROPERTIES) {
		meta_warn(meta, "the trace has more than %d properties; the rest are ignored",
			  MAX_PROPERTIES);
		return;
	}

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	property = meta_text(meta, text, sizeof(text));
	for (size_t i = 0; i < meta->properties.count; i++)
		if (meta->properties.items[i] == property)
			return;

	kept = array_push(&meta->properties);
	if (kept)
		*kept = property;
	meta->out_of_memory |= !kept;
	meta->revision++;
}

const char *meta_property(const struct meta *meta, const char *key)
{
	size_t length = strlen(key);

	for (size_t i = meta->properties.count; i--;) {
		const char *property = meta->properties.items[i];

		if (!strncmp(property, key, length) && property[length] == '=')
			return property + length + 1;
	}
	return NULL;
}
