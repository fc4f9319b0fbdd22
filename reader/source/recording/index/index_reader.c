/* Finding the directory from the end of the file, and checking what it points to. */
#include "reader/source/recording/index/index_reader.h"

#include <stdlib.h>
#include <string.h>

#include "reader/os/file.h"

#define SEARCH_WORDS 4096u

/* The newest link may lie behind a block that was cut short, or writes that are in flight. */
#define MOST_SEARCHED_BYTES (LINK_SPACING_BYTES + 3 * BLOCK_MAX_WORDS * WORD_BYTES)

/* Reads a piece to `at` words into the reader's buffer. */
static bool read_piece(struct index_reader *index, struct piece_place place, size_t at)
{
	size_t count = WORDS_FOR(place.bytes);
	uint64_t *words;
	bool sound;

	if (place.bytes > PIECE_MAX_BYTES || !array_reserve(&index->words, at + count + 1))
		return false;
	words = index->words.items + at;
	if (!read_at(index->fd, words, count * WORD_BYTES, place.offset))
		return false;

	words_to_little_endian(words, count);
	sound = words_sum(words, count) == place.sum;
	words_to_little_endian(words, count);
	return sound;
}

static struct byte_source read_bytes(const struct index_reader *index, size_t size)
{
	const uint8_t *bytes = (const uint8_t *)index->words.items;

	return (struct byte_source){ bytes, size ? bytes + size : bytes, false };
}

struct byte_source index_string(struct index_reader *index, const struct index_segment *segment,
				uint32_t kind)
{
	size_t size = 0;

	for (uint32_t i = 0; i < segment->piece_count; i++) {
		const struct index_piece *piece =
			&index->directory.pieces.items[segment->first_piece + i];

		if (piece->kind != kind)
			continue;
		/* Pieces follow each other in the file, which bounds their sum. */
		if (size % WORD_BYTES ||
		    (i && piece->place.offset < piece[-1].place.offset + piece[-1].place.bytes) ||
		    !read_piece(index, piece->place, size / WORD_BYTES))
			return (struct byte_source){ .failed = true };
		size += piece->place.bytes;
	}
	return read_bytes(index, size);
}

static bool is_our_head(const struct index_reader *index, const void *bytes,
			struct block_head *head)
{
	return head_decode(bytes, head) && head->version == BLOCK_VERSION &&
	       head->recording == index->identity && head_is_sound(head);
}

/* A block that has a link is not packed, and the link is its last note. */
static bool read_link(const struct index_reader *index, uint64_t offset,
		      const struct block_head *head, struct piece_place *link)
{
	uint64_t words[LINK_NOTE_WORDS];

	if (!(head->flags & BLOCK_HAS_LINK) || head->stored < LINK_NOTE_WORDS ||
	    !read_at(index->fd, words, sizeof(words),
		     offset + (HEAD_WORDS + head->stored - LINK_NOTE_WORDS) * WORD_BYTES))
		return false;

	words_to_little_endian(words, LINK_NOTE_WORDS);
	*link = (struct piece_place){ words[0], words[2], low_half(words[1]) };
	return link->offset < offset + block_words(head) * WORD_BYTES;
}

/* Blocks lie at whole words, unless the file has gained or lost bytes, which voids its index. */
static bool find_link(struct index_reader *index, uint64_t size, struct piece_place *link)
{
	uint64_t words[SEARCH_WORDS];
	uint64_t end = size / WORD_BYTES;

	while (end >= HEAD_WORDS && size - end * WORD_BYTES < MOST_SEARCHED_BYTES) {
		size_t count = end < SEARCH_WORDS ? (size_t)end : SEARCH_WORDS;
		uint64_t first = end - count;

		if (!read_at(index->fd, words, count * WORD_BYTES, first * WORD_BYTES))
			return false;
		for (size_t at = count - HEAD_WORDS + 1; at--;) {
			struct block_head head;

			if (*(const uint8_t *)&words[at] == (uint8_t)BLOCK_MAGIC &&
			    is_our_head(index, &words[at], &head) &&
			    read_link(index, (first + at) * WORD_BYTES, &head, link) &&
			    read_piece(index, *link, 0))
				return true;
		}
		end = first + HEAD_WORDS - 1;
	}
	return false;
}

static void reverse(struct index_segment *segments, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		struct index_segment first = segments[i];

		segments[i] = segments[count - 1 - i];
		segments[count - 1 - i] = first;
	}
}

static bool is_in_order(const struct index_directory *directory, uint64_t size)
{
	uint64_t offset = 0;

	for (size_t i = 0; i < directory->segments.count; i++) {
		const struct index_segment *segment = &directory->segments.items[i];

		if (segment->last_block < offset || segment->end_offset <= segment->last_block)
			return false;
		offset = segment->end_offset;
	}
	return offset && offset <= size;
}

bool index_open(struct index_reader *index, uint64_t size)
{
	struct index_directory *directory = &index->directory;
	struct piece_place place;

	index->size = size;
	if (!find_link(index, size, &place))
		return false;

	/* The newest piece comes first. Each is reversed, and then the whole. */
	while (place.offset) {
		struct carrier carrier = { .loading = true };
		size_t first = directory->segments.count;
		struct piece_place previous = { 0 };

		if (!read_piece(index, place, 0))
			return false;
		carrier.in = read_bytes(index, place.bytes);
		carry_directory(&carrier, directory, first, &previous);
		if (carry_failed(&carrier) || directory->segments.count == first ||
		    (previous.offset && (previous.offset >= place.offset ||
					 previous.bytes > place.offset - previous.offset)))
			return false;
		reverse(directory->segments.items + first, directory->segments.count - first);
		place = previous;
	}
	reverse(directory->segments.items, directory->segments.count);
	return is_in_order(directory, size);
}

bool index_ends_there(const struct index_reader *index, const struct index_segment *segment)
{
	uint64_t words[HEAD_WORDS];
	struct block_head head;

	return read_at(index->fd, words, sizeof(words), segment->last_block) &&
	       is_our_head(index, words, &head) && head.body_sum == segment->last_sum &&
	       segment->last_block + block_words(&head) * WORD_BYTES == segment->end_offset;
}

uint64_t index_pass_own_blocks(const struct index_reader *index, uint64_t *offset)
{
	uint64_t words[HEAD_WORDS];
	struct block_head head;
	uint64_t count = 0;

	for (; read_at(index->fd, words, sizeof(words), *offset) &&
	       is_our_head(index, words, &head) && (head.flags & BLOCK_OF_INDEX) &&
	       *offset + block_words(&head) * WORD_BYTES <= index->size;
	     count++)
		*offset += block_words(&head) * WORD_BYTES;
	return count;
}

/* A block's marks and the next block's head lie side by side, so one read takes both. */
static bool read_marks(const struct index_reader *index, const struct index_segment *segment,
		       uint64_t *sum, bool *hides_any)
{
	uint64_t words[BLOCK_MAX_ROWS / ROWS_PER_MARK + HEAD_WORDS];
	uint64_t offset = segment == index->directory.segments.items ? 0 : segment[-1].end_offset;
	size_t count = 0;

	if (!read_at(index->fd, words, HEAD_BYTES, offset))
		return false;

	while (offset < segment->end_offset) {
		struct block_head head;

		if (!is_our_head(index, words + count, &head))
			return false;
		count = mark_words(&head);
		offset += block_words(&head) * WORD_BYTES;
		if (!read_at(index->fd, words,
			     count * WORD_BYTES + (offset < segment->end_offset ? HEAD_BYTES : 0),
			     offset - count * WORD_BYTES))
			return false;

		words_to_little_endian(words, count);
		for (size_t i = 0; i < count; i++) {
			*sum = add_to_marks_sum(*sum, words[i]);
			*hides_any |= words[i] != mark_word(0);
		}
	}
	return true;
}

bool index_has_same_marks(const struct index_reader *index, const struct index_segment *segment)
{
	bool hides_any = false;
	uint64_t sum = 0;

	return read_marks(index, segment, &sum, &hides_any) && sum == segment->marks_sum;
}

bool index_hides_none(const struct index_reader *index, const struct index_segment *segment)
{
	bool hides_any = false;
	uint64_t sum = 0;

	return read_marks(index, segment, &sum, &hides_any) && !hides_any;
}

void index_close(struct index_reader *index)
{
	directory_free(&index->directory);
	free(index->words.items);
}
