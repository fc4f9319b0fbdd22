/* Protobuf's fields with a length. One byte is left for it, and a longer field is moved up. */
#include "reader/export/protobuf.h"

#include "reader/table/escape.h"

#define MAX_VARINT_BYTES 10

void proto_close(struct proto *proto)
{
	char *start = proto->bytes + proto->starts[--proto->depth];
	size_t length = (size_t)(proto->bytes + proto->size - start);
	char varint[MAX_VARINT_BYTES];
	size_t extra;

	if (length < 0x80) {
		start[-1] = (char)length;
		return;
	}

	extra = (size_t)(put_varint(varint, length) - varint) - 1;
	memmove(start + extra, start, length);
	memcpy(start - 1, varint, extra + 1);
	proto->size += extra;
}

void proto_packed(struct proto *proto, uint32_t field, uint64_t value)
{
	proto_open(proto, field);
	proto->size = (size_t)(put_varint(proto->bytes + proto->size, value) - proto->bytes);
	proto_close(proto);
}

void proto_double(struct proto *proto, uint32_t field, double value)
{
	const uint32_t fixed_64 = 1;
	char *at = put_varint(proto->bytes + proto->size, field << 3 | fixed_64);
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	for (size_t i = 0; i < sizeof(bits); i++)
		*at++ = (char)(bits >> 8 * i);
	proto->size = (size_t)(at - proto->bytes);
}

void proto_text(struct proto *proto, uint32_t field, const char *text)
{
	size_t room = proto->size < PROTO_TEXT_BYTES ? PROTO_TEXT_BYTES - proto->size : 0;
	char *end;

	proto_open(proto, field);
	end = put_escaped(proto->bytes + proto->size, text, strnlen(text, room / ESCAPE_GROWTH),
			  ESCAPE_TERMINAL);
	proto->size = (size_t)(end - proto->bytes);
	proto_close(proto);
}

void proto_write(struct proto *proto, struct writer *out)
{
	while (proto->depth)
		proto_close(proto);
	writer_bytes(out, proto->bytes, proto->size);
	proto->size = 0;
}
