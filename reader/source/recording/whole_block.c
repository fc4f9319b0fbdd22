/* Checking a block's body and its marks. */
#include "reader/source/recording/whole_block.h"

static void take_marks(struct block *block, const uint64_t *marks)
{
	block->marks_damaged = false;
	for (size_t i = 0; i < mark_words(&block->head); i++) {
		bool good = marks[i] == mark_word(low_half(marks[i]));

		block->hidden[i] = good ? low_half(marks[i]) : 0;
		block->marks_damaged |= !good;
	}
}

bool block_take_body(struct block *block, uint64_t *body)
{
	const struct block_head *head = &block->head;

	words_to_little_endian(body, head->stored + mark_words(head));
	if (words_sum(body, head->stored) != head->body_sum) {
		words_to_little_endian(body, head->stored + mark_words(head));
		return false;
	}

	take_marks(block, body + head->stored);
	block->body = body;
	return true;
}
