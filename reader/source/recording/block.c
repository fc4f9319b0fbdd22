/* A block's head, the checksum, and the buffer's header as words. */
#include "reader/source/recording/block.h"

#include <string.h>

#define SUM_LANES 8u

/*
 * Each step is one-to-one, so damage within one word always shows. The plain sum catches the pairs
 * of flips that a lane's rotation could cancel.
 */
uint64_t words_sum(const uint64_t *words, size_t count)
{
	uint64_t lanes[SUM_LANES] = { 0 };
	uint64_t sum = count;
	size_t at = 0;

	for (; at + SUM_LANES <= count; at += SUM_LANES) {
#pragma GCC unroll 8
		for (size_t lane = 0; lane < SUM_LANES; lane++) {
			lanes[lane] = tb_seal_step64_(lanes[lane], words[at + lane]);
			sum += words[at + lane];
		}
	}
	for (; at < count; at++)
		sum = tb_seal_step64_(sum, words[at]);

#pragma GCC unroll 8
	for (size_t lane = 0; lane < SUM_LANES; lane++)
		sum = tb_seal_step64_(sum, lanes[lane]);
	return sum;
}

void head_encode(const struct block_head *head, uint64_t *words)
{
	words[0] = BLOCK_MAGIC;
	words[1] = halves(head->version | head->flags << 16, head->recording);
	words[2] = head->sequence;
	words[3] = halves(head->stored, head->rows);
	words[4] = halves(head->extras, head->notes);
	words[5] = head->time_ns;
	words[6] = head->body_sum;
	words[7] = words_sum(words, HEAD_WORDS - 1);
}

bool head_decode(const void *bytes, struct block_head *head)
{
	uint64_t words[HEAD_WORDS];

	memcpy(words, bytes, sizeof(words));
	words_to_little_endian(words, HEAD_WORDS);
	if (words[0] != BLOCK_MAGIC || words[7] != words_sum(words, HEAD_WORDS - 1))
		return false;

	*head = (struct block_head){
		.version = (uint16_t)words[1],
		.flags = low_half(words[1]) >> 16,
		.recording = high_half(words[1]),
		.sequence = words[2],
		.stored = low_half(words[3]),
		.rows = high_half(words[3]),
		.extras = low_half(words[4]),
		.notes = high_half(words[4]),
		.time_ns = words[5],
		.body_sum = words[6],
	};
	return true;
}

bool head_is_sound(const struct block_head *head)
{
	if (head->rows > BLOCK_MAX_ROWS || head->extras > BLOCK_MAX_EXTRAS ||
	    head->notes > BLOCK_MAX_NOTES)
		return false;
	return head->flags & BLOCK_PACKED ? head->stored < body_words(head)
					  : head->stored == body_words(head);
}

/* How wide the header's members are, at that offset. */
static size_t member_bytes(size_t offset)
{
	if (offset >= offsetof(struct tb_header, counter_name) ||
	    (offset >= offsetof(struct tb_header, build_id) &&
	     offset < offsetof(struct tb_header, control)))
		return 1;
	if (offset >= offsetof(struct tb_header, tsc_hz) &&
	    offset < offsetof(struct tb_header, pid))
		return sizeof(uint64_t);
	return sizeof(uint32_t);
}

/* Between the header as it lies in memory and as a little-endian writer has it. */
static void swap_header_bytes(void *to, const void *from)
{
	for (size_t at = 0; at < sizeof(struct tb_header); at++) {
		size_t mirror = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? member_bytes(at) - 1 : 0;

		((uint8_t *)to)[at] = ((const uint8_t *)from)[at ^ mirror];
	}
}

void header_to_words(const struct tb_header *header, uint64_t *words)
{
	swap_header_bytes(words, header);
	words_to_little_endian(words, sizeof(*header) / WORD_BYTES);
}

void header_from_words(struct tb_header *header, const uint64_t *words)
{
	uint64_t little[sizeof(*header) / WORD_BYTES];

	memcpy(little, words, sizeof(little));
	words_to_little_endian(little, sizeof(little) / WORD_BYTES);
	swap_header_bytes(header, little);
}
