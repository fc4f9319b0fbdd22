/* A line of text built in the caller's buffer. What does not fit is cut off. */
#ifndef READER_BASE_TEXT_H
#define READER_BASE_TEXT_H

#include <string.h>

#include "reader/base/error.h"

struct text {
	char *start;
	char *at;
	char *end; /* the last byte, which is kept for the terminator */
};

static inline struct text text_in(char *buffer, size_t size)
{
	return (struct text){ buffer, buffer, buffer + size - 1 };
}

static inline size_t text_room(const struct text *text)
{
	return (size_t)(text->end - text->at);
}

static inline void text_bytes(struct text *text, const char *bytes, size_t length)
{
	if (__builtin_expect(length <= text_room(text), 1)) {
		memcpy(text->at, bytes, length);
		text->at += length;
	} else {
		memcpy(text->at, bytes, text_room(text));
		text->at = text->end;
	}
}

static inline void text_add(struct text *text, const char *string)
{
	text_bytes(text, string, strlen(string));
}

static inline void text_char(struct text *text, char c)
{
	if (text->at < text->end)
		*text->at++ = c;
}

/* Terminates it, and returns its start. More may still be added. */
static inline const char *text_string(struct text *text)
{
	*text->at = '\0';
	return text->start;
}

void text_decimal(struct text *text, uint64_t value);
void text_signed(struct text *text, int64_t value);
void text_hex(struct text *text, uint64_t value);
void text_id(struct text *text, uint64_t id);
void text_repeat(struct text *text, char c, size_t count);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
