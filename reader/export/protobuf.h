/* Encodes one protobuf message at a time, with the three wire types that Perfetto needs. */
#ifndef READER_EXPORT_PROTOBUF_H
#define READER_EXPORT_PROTOBUF_H

#include "reader/os/writer.h"

#define PROTO_WITH_LENGTH 2u /* the wire type */
#define PROTO_MAX_DEPTH 6u
#define PROTO_TEXT_BYTES (1u << 16) /* text that would end beyond this is cut short */
#define PROTO_SPARE_BYTES 512u	    /* for all the other fields of a message */

/* Starts zeroed. */
struct proto {
	size_t size;
	size_t depth;
	size_t starts[PROTO_MAX_DEPTH]; /* of the contents of the open fields */
	char bytes[PROTO_TEXT_BYTES + PROTO_SPARE_BYTES];
};

static inline char *put_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

/* Any integer type but the zigzag and fixed ones. Widen a negative value with its sign. */
static inline void proto_number(struct proto *proto, uint32_t field, uint64_t value)
{
	char *end = put_varint(put_varint(proto->bytes + proto->size, field << 3), value);

	proto->size = (size_t)(end - proto->bytes);
}

#define PROTO_WIDE_BYTES 5u

/* A varint padded to one width, so that another can be written over it. */
static inline void put_wide_varint(char at[PROTO_WIDE_BYTES], uint32_t value)
{
	for (uint32_t i = 0; i < PROTO_WIDE_BYTES; i++, value >>= 7)
		at[i] = (char)(value | (i + 1 < PROTO_WIDE_BYTES ? 0x80 : 0));
}

static inline void proto_wide_number(struct proto *proto, uint32_t field, uint32_t value)
{
	char *at = put_varint(proto->bytes + proto->size, field << 3);

	put_wide_varint(at, value);
	proto->size = (size_t)(at + PROTO_WIDE_BYTES - proto->bytes);
}

void proto_double(struct proto *proto, uint32_t field, double value);

/* Opens a field that is a message. */
static inline void proto_open(struct proto *proto, uint32_t field)
{
	char *length = put_varint(proto->bytes + proto->size, field << 3 | PROTO_WITH_LENGTH);

	proto->size = (size_t)(length + 1 - proto->bytes);
	proto->starts[proto->depth++] = proto->size;
}

void proto_close(struct proto *proto);

/* A packed, repeated field that has one number. */
void proto_packed(struct proto *proto, uint32_t field, uint64_t value);

/* Raw text from a trace, escaped as for a terminal, which also makes it valid UTF-8. */
void proto_text(struct proto *proto, uint32_t field, const char *text);

/* Closes what is open, writes the message, and starts the next. */
void proto_write(struct proto *proto, struct writer *out);

#endif
