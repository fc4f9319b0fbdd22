/*
 * later_writer FORM [newer]: copies a little-endian buffer, a plain recording or a stream in text
 * from standard input to standard output, with all that the format's page lets a later writer add.
 * With "newer", it only says that it is of version 2.
 */
#include <stdio.h>
#include <string.h>

#include <shared/wire.h>

#include "reader/base/array.h"
#include "reader/source/recording/block.h"

#define MOST_WORDS 8192
#define LATER_KIND 63u /* of a name, a string, a note, a fault or a gap */
#define LATER_BYTES 128u
#define THREAD 1 /* what a name of the later kind is given to */
#define TEXT "impostor"

static uint64_t words[MOST_WORDS];
static bool newer;

static void put(const void *bytes, size_t size)
{
	fwrite(bytes, 1, size, stdout);
}

static void put_ones(size_t size)
{
	while (size--)
		putchar(0xff);
}

/* A buffer */

static void add_name(const struct tb_header *header)
{
	struct tb_entry *record = (struct tb_entry *)((char *)words + header->name_offset);
	uint32_t index = 0;

	while (record[index].number != TB_CLAIM_FREE)
		index++;
	record += index;
	*record = (struct tb_entry){ .number = index, .kind = LATER_KIND, .ip = THREAD };
	memcpy(&record->ctx, TEXT, sizeof(record->ctx));
	record->seal = tb_seal(header->word_size, tb_salt(header->boot, TB_TABLE_CPU), record);
	record->number = TB_CLAIM_LIVE;
}

static void add_string(const struct tb_header *header)
{
	struct tb_string *record = (struct tb_string *)((char *)words + header->string_offset);

	while (record->info)
		record = (struct tb_string *)((char *)record + TB_STRING_SIZE(record->info >> 16));
	record->info = LATER_KIND | (uint32_t)strlen(TEXT) << 16;
	record->seal = tb_string_seal(tb_salt(header->boot, TB_TABLE_CPU), record->info, 0, TEXT);
	memcpy(record + 1, TEXT, sizeof(TEXT) - 1);
}

static void copy_buffer(size_t size)
{
	struct tb_header header = *(struct tb_header *)words;
	uint32_t rings = header.ring_offset;
	char *bytes = (char *)words;

	add_name(&header);
	add_string(&header);
	for (uint32_t cpu = 0; cpu < header.cpus; cpu++) {
		struct tb_ring *ring =
			(struct tb_ring *)(bytes + rings + cpu * TB_RING_BYTES(header.slots));

		memset(ring->reserved_writer, 0xff, sizeof(ring->reserved_writer));
		memset(ring->reserved_drain, 0xff, sizeof(ring->reserved_drain));
	}

	header.version += newer;
	header.flags |= 0xffff0000u;
	memset(header.reserved_image, 0xff, sizeof(header.reserved_image));
	memset(header.reserved_state, 0xff, sizeof(header.reserved_state));
	header.name_offset += LATER_BYTES;
	header.string_offset += LATER_BYTES;
	header.ring_offset += 2 * LATER_BYTES;

	put(&header, sizeof(header));
	put_ones(LATER_BYTES);
	put(bytes + sizeof(header), rings - sizeof(header));
	put_ones(LATER_BYTES);
	put(bytes + rings, size - rings);
}

/* A recording */

static void mark_rows(const struct block_head *head, uint64_t *body)
{
	const uint32_t later_flags = 0x1008;
	uint64_t *extra = body + (size_t)head->rows * ROW_WORDS;

	for (uint64_t *row = body; row < body + (size_t)head->rows * ROW_WORDS; row += ROW_WORDS) {
		if (row_flags(row) & ROW_IS_GAP) {
			extra[GAP_PLACE] = halves(low_half(extra[GAP_PLACE]), LATER_KIND);
			extra += GAP_WORDS;
			continue;
		}
		if (row_flags(row) & ROW_IS_WIDE)
			extra += WIDE_WORDS + low_half(extra[WIDE_COUNTS]) - TB_FIRST_WORDS;
		row[ROW_KIND] |= row_kind_word(0, 0, later_flags);
	}
}

static void copy_recording(size_t size)
{
	static uint64_t body[MOST_WORDS];
	const uint64_t text = 'x';
	const uint64_t notes[] = {
		halves(LATER_KIND, 1), UINT64_MAX, halves(NOTE_NAME, 3), LATER_KIND, THREAD, text,
		halves(NOTE_FAULT, 3), LATER_KIND, UINT64_MAX,		 text
	};
	struct block_head head;

	for (uint64_t *at = words; at < words + size / WORD_BYTES && head_decode(at, &head);) {
		const uint64_t *marks = at + HEAD_WORDS + head.stored;
		uint64_t encoded[HEAD_WORDS];

		memcpy(body, at + HEAD_WORDS, head.stored * WORD_BYTES);
		memcpy(body + head.stored, notes, sizeof(notes));
		mark_rows(&head, body);
		at += block_words(&head);

		head.version += newer;
		head.flags |= 0xff00;
		head.notes += COUNT_OF(notes);
		head.stored += COUNT_OF(notes);
		head.body_sum = words_sum(body, head.stored);
		head_encode(&head, encoded);
		put(encoded, sizeof(encoded));
		put(body, head.stored * WORD_BYTES);
		put(marks, mark_words(&head) * WORD_BYTES);
	}
}

/* A stream. It is short, so a sequence number is one byte. */

#define FRAME_BODY 4 /* version 1: the first byte, the tag and the sequence number */
#define LATER_LOSS 3u

/* Returns the size without the checksum. */
static size_t read_frame(const char *text, uint8_t *frame)
{
	size_t size = 0;

	for (unsigned int bits = 0, held = 0; *text != *TB_WIRE_TEXT_CLOSE; text++) {
		held = held << TB_WIRE_TEXT_BITS |
		       (unsigned int)strcspn(TB_WIRE_TEXT_SYMBOLS, (char[]){ *text, 0 });
		bits += TB_WIRE_TEXT_BITS;
		if (bits >= 8)
			frame[size++] = (uint8_t)(held >> (bits -= 8));
	}
	return size - TB_WIRE_CHECK_BYTES;
}

static void put_frame(uint8_t *frame, size_t size)
{
	static uint8_t sequence;
	uint32_t check;

	frame[0] = (frame[0] & ~(~0u << TB_WIRE_VERSION_SHIFT)) | (newer ? TB_WIRE_VERSION + 1 : 1u)
									  << TB_WIRE_VERSION_SHIFT;
	frame[FRAME_BODY - 1] = sequence++;
	check = tb_wire_check(frame, size);
	for (unsigned int i = 0; i < TB_WIRE_CHECK_BYTES; i++)
		frame[size++] = (uint8_t)(check >> 8 * i);
	frame[size] = 0;

	fputs(TB_WIRE_TEXT_OPEN, stdout);
	for (size_t bit = 0; bit < size * 8; bit += TB_WIRE_TEXT_BITS)
		putchar(TB_WIRE_TEXT_SYMBOLS[(frame[bit / 8] << 8 | frame[bit / 8 + 1]) >>
						     (10 - bit % 8) &
					     63]);
	puts(TB_WIRE_TEXT_CLOSE);
}

/* With the tag and the flags of the frame before. */
static void put_later_frame(uint8_t *frame, unsigned int type, const uint8_t *body, size_t size)
{
	frame[0] = (uint8_t)((frame[0] & ~TB_WIRE_TYPE) | type);
	memcpy(frame + FRAME_BODY, body, size);
	put_frame(frame, FRAME_BODY + size);
}

static void copy_header_frame(uint8_t *frame, size_t size)
{
	const uint8_t name[] = { 23, TB_CLAIM_LIVE, LATER_KIND, 0, 0, THREAD, 1, 'x' };
	const uint8_t string[] = { 90, LATER_KIND, 1, 0, 0, 1, 'x' };
	const uint8_t ones[] = { 0xff, 0xff, 0xff };

	frame[FRAME_BODY] |= 0xf0;
	memcpy(frame + size, ones, sizeof(ones));
	put_frame(frame, size + sizeof(ones));

	put_later_frame(frame, TB_WIRE_NAMES, name, sizeof(name));
	put_later_frame(frame, TB_WIRE_STRINGS, string, sizeof(string));
	for (unsigned int type = TB_WIRE_SLOTS + 1; type <= TB_WIRE_TYPE; type++)
		put_later_frame(frame, type, ones, sizeof(ones));
}

static void copy_stream(void)
{
	for (const char *at = (char *)words; (at = strstr(at, TB_WIRE_TEXT_OPEN)); at++) {
		uint8_t frame[2 * TB_WIRE_FRAME_BYTES] = { 0 };
		size_t size = read_frame(at + strlen(TB_WIRE_TEXT_OPEN), frame);
		uint8_t *loss = frame + FRAME_BODY + 2; /* after the CPU and the first number */

		if ((frame[0] & TB_WIRE_TYPE) == TB_WIRE_SLOTS && *loss)
			*loss |= LATER_LOSS;
		if ((frame[0] & TB_WIRE_TYPE) == TB_WIRE_HEADER)
			copy_header_frame(frame, size);
		else
			put_frame(frame, size);
	}
}

int main(int argc, char **argv)
{
	size_t size = fread(words, 1, sizeof(words) - 1, stdin);

	newer = argc > 2;
	if (argc < 2)
		return 2;
	if (!strcmp(argv[1], "buffer"))
		copy_buffer(size);
	else if (!strcmp(argv[1], "recording"))
		copy_recording(size);
	else
		copy_stream();
	return 0;
}
