/* Copies a buffer from standard input to standard output, as the other byte order would hold it. */
#include <stdio.h>
#include <string.h>

#include "shared/history.h"

#define MAX_BYTES (1u << 22)

static char bytes[MAX_BYTES];

/* Reverses fields in a row, whose sizes are the digits of `sizes`. Returns their end. */
static size_t reverse(size_t at, const char *sizes)
{
	for (; *sizes; sizes++) {
		size_t size = (size_t)(*sizes - '0');

		for (size_t i = 0; i < size / 2; i++) {
			char byte = bytes[at + i];

			bytes[at + i] = bytes[at + size - 1 - i];
			bytes[at + size - 1 - i] = byte;
		}
		at += size;
	}
	return at;
}

static size_t reverse_words(size_t at, size_t count)
{
	while (count--)
		at = reverse(at, "4");
	return at;
}

static void reverse_slots(size_t at, size_t count)
{
	while (count--)
		at = reverse(at, "44888448844");
}

static void reverse_strings(size_t at, size_t end)
{
	struct tb_string string;

	for (; at + sizeof(string) <= end; at += TB_STRING_SIZE(string.info >> 16)) {
		memcpy(&string, bytes + at, sizeof(string));
		reverse(at, "444");
	}
}

/* The state that outlives the blocks is left as it is, and then fails its checks. */
static void reverse_history(size_t at)
{
	struct tb_history history;

	memcpy(&history, bytes + at, sizeof(history));
	at = reverse(at, "2222444444") + history.kept_bytes;
	for (uint32_t i = 0; i < history.site_count; i++)
		at = reverse(at, "444211");
	for (uint32_t i = 0; i < history.block_count; i++)
		reverse(at + (size_t)i * history.block_bytes, "444");
}

int main(void)
{
	size_t size = fread(bytes, 1, sizeof(bytes), stdin);
	struct tb_header header;

	memcpy(&header, bytes, sizeof(header));
	if (header.magic[0] != TB_MAGIC_0 || size == sizeof(bytes))
		return 2;

	reverse(reverse_words(0, offsetof(struct tb_header, tsc_hz) / 4), "884444");
	reverse_words(offsetof(struct tb_header, control), 16);
	reverse_slots(header.name_offset, header.name_count);
	reverse_strings(header.string_offset, header.string_offset + header.string_bytes);
	for (uint32_t cpu = 0; cpu < header.cpus; cpu++) {
		size_t ring = header.ring_offset + cpu * TB_RING_BYTES(header.slots);
		size_t histories = header.string_offset + header.string_bytes;

		if (header.flags & TB_HEADER_HISTORY)
			reverse_history(histories +
					cpu * (header.ring_offset - histories) / header.cpus);
		ring = reverse(ring, header.word_size == 8 ? "8" : "44");
		reverse_slots(reverse_words(ring, sizeof(struct tb_ring) / 4 - 2), header.slots);
	}
	return fwrite(bytes, 1, size, stdout) != size;
}
