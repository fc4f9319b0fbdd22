/*
 * The bytes of a recording; docs/recording-format.md is the full description.
 *
 * A recording is a row of blocks, and a block is a row of little-endian 64-bit words: a head, a
 * body of rows, extras and notes, and the marks that say which rows are hidden.
 */
#ifndef READER_SOURCE_RECORDING_BLOCK_H
#define READER_SOURCE_RECORDING_BLOCK_H

#include "reader/event/types.h"

#define WORD_BYTES sizeof(uint64_t)
#define WORDS_FOR(bytes) (((bytes) + WORD_BYTES - 1) / WORD_BYTES)

/* Blocks */

#define BLOCK_MAGIC 0x0a0d434552425489ull /* "\x89TBREC\r\n" */
#define BLOCK_VERSION 1u

#define BLOCK_PACKED 0x1u
#define BLOCK_LAST 0x2u	    /* the recorder closed the file */
#define BLOCK_HAS_LINK 0x4u /* it is not packed, and its last note is a NOTE_LINK */
#define BLOCK_OF_INDEX 0x8u /* it has no rows, and but for its tally only notes of the index */

#define HEAD_WORDS 8u
#define HEAD_BYTES (HEAD_WORDS * WORD_BYTES)
#define ROW_WORDS 8u
#define ROWS_PER_MARK 32u

#define BLOCK_MAX_ROWS 4096u
#define BLOCK_MAX_EXTRAS 16384u
#define BLOCK_MAX_NOTES 32768u
#define BODY_MAX_WORDS (BLOCK_MAX_ROWS * ROW_WORDS + BLOCK_MAX_EXTRAS + BLOCK_MAX_NOTES)
#define BLOCK_MAX_WORDS (HEAD_WORDS + BODY_MAX_WORDS + BLOCK_MAX_ROWS / ROWS_PER_MARK)

struct block_head {
	uint32_t version;
	uint32_t flags;	    /* BLOCK_* */
	uint32_t recording; /* the same in all blocks of one recording */
	uint64_t sequence;
	uint32_t stored; /* words in the body as it lies in the file */
	uint32_t rows;
	uint32_t extras; /* words */
	uint32_t notes;	 /* words */
	uint64_t time_ns;
	uint64_t body_sum;
};

void head_encode(const struct block_head *head, uint64_t *words);

/* False unless these HEAD_BYTES, as they lie in the file, have the magic and a good checksum. */
bool head_decode(const void *bytes, struct block_head *head);

/* Whether the sizes are within the limits, and agree with each other. */
bool head_is_sound(const struct block_head *head);

static inline size_t body_words(const struct block_head *head)
{
	return (size_t)head->rows * ROW_WORDS + head->extras + head->notes;
}

static inline size_t mark_words(const struct block_head *head)
{
	return (head->rows + ROWS_PER_MARK - 1) / ROWS_PER_MARK;
}

static inline size_t block_words(const struct block_head *head)
{
	return HEAD_WORDS + head->stored + mark_words(head);
}

uint64_t words_sum(const uint64_t *words, size_t count);

/* Between this machine's byte order and the file's, in either direction. */
static inline void words_to_little_endian(uint64_t *words, size_t count)
{
	for (size_t i = 0; __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ && i < count; i++)
		words[i] = __builtin_bswap64(words[i]);
}

static inline uint64_t halves(uint32_t low, uint32_t high)
{
	return low | (uint64_t)high << 32;
}

static inline uint32_t low_half(uint64_t word)
{
	return (uint32_t)word;
}

static inline uint32_t high_half(uint64_t word)
{
	return (uint32_t)(word >> 32);
}

/* Marks lie outside the checksums, so that one store changes them. Each word checks itself. */
static inline uint64_t mark_word(uint32_t hidden)
{
	return halves(hidden, ~hidden);
}

/* The index keeps a sum of each segment's words of marks, which begins at 0. */
static inline uint64_t add_to_marks_sum(uint64_t sum, uint64_t word)
{
	return tb_seal_step64_(sum, word);
}

/* Rows */

enum row_word {
	ROW_STEP, /* low: ns since the row before, modulo 2^32. High: kclock */
	ROW_TSC,
	ROW_PMC,
	ROW_KIND, /* low: kind. High: the CPU, and above it 16 bits of flags */
	ROW_IP,
	ROW_CTX,
	ROW_PAYLOAD,
};

#define ROW_RECORD_FLAGS 0x1ffeu /* TB_RECORD_*, but for TB_RECORD_HIDDEN */
#define ROW_TOOK_NO_SLOT 0x2000u /* it was never in a ring */
#define ROW_IS_GAP 0x4000u	 /* it has GAP_WORDS of the extras, and nothing else */
#define ROW_IS_WIDE 0x8000u	 /* it has WIDE_WORDS of them, and then the rest of its payload */

static inline uint64_t row_kind_word(uint32_t kind, uint32_t cpu, uint32_t flags)
{
	return halves(kind, cpu | flags << 16);
}

static inline uint32_t row_cpu(const uint64_t *row)
{
	return high_half(row[ROW_KIND]) % TB_MAX_CPUS;
}

static inline uint32_t row_flags(const uint64_t *row)
{
	return high_half(row[ROW_KIND]) >> 16;
}

/* The number that a row has unless it is wide: this, for its CPU's last row in the block, or 0. */
static inline uint64_t number_after(const struct tb_record *record)
{
	return record->flags & TB_RECORD_NO_NUMBER ? record->number
						   : record->number + record->slots;
}

enum wide_word {
	WIDE_TIME,
	WIDE_NUMBER,
	WIDE_COUNTS, /* low: payload words. High: slots */
	WIDE_WORDS,
};

enum gap_word {
	GAP_TIME,
	GAP_FROM,
	GAP_UNTIL,
	GAP_COUNT,
	GAP_PLACE, /* low: CPU. High: cause */
	GAP_CLASSES,
	GAP_WORDS,
};

/* Notes: a word with the kind low and the count of further words high, and then those. */

enum note_kind {
	NOTE_TALLY = 1, /* gaps before the block and after it; then TALLY_WORDS for each CPU */
	NOTE_HEADER,	/* HEADER_NOTE_WORDS */
	NOTE_NAME,	/* tb_name_kind, id, text */
	NOTE_STRING,	/* id low and signature high, text */
	NOTE_PROPERTY,	/* text */
	NOTE_WARNING,	/* text */
	NOTE_THREAD,	/* an earlier block's sequence, and the kind and payload of a row of it */
	NOTE_FAULT,	/* enum fault_kind, time, text */
	NOTE_CLOCK,	/* CLOCK_NOTE_WORDS; then DOUBT_WORDS for each struct time_doubt */
	NOTE_PIECE,	/* bytes of the index */
	NOTE_LINK,	/* LINK_NOTE_WORDS */
};

/* Where the words of a NOTE_PIECE lie in the file. */
struct piece_place {
	uint64_t offset;
	uint64_t sum; /* of those words */
	uint32_t bytes;
};

/* The newest piece of the index's directory: its offset, its bytes and its sum. */
#define LINK_NOTE_WORDS 3u
#define LINK_SPACING_BYTES                                                     \
	(1u << 20) /* a link is repeated after the block that passes this many \
		    */

#define CLOCK_NOTE_WORDS 2u /* the meta's fastest_hz and overran_silence */
#define DOUBT_WORDS 4u

#define NOTE_MAX_TEXT 65536u
#define THREAD_NOTE_WORDS 2u /* in front of the payload */

/* Whether a record is one that a NOTE_THREAD repeats. */
static inline bool changes_thread(const struct tb_record *record)
{
	return type_changes_thread(record_type(record));
}

#define TALLY_FIRST_CPU 2u
enum tally_word {
	TALLY_CPU,
	TALLY_BEFORE, /* slots delivered or counted as lost */
	TALLY_AFTER,
	TALLY_WORDS,
};

/* The buffer's header, and a word of these. */
#define TRAIT_BIG_ENDIAN 0x1u
#define TRAIT_TIMELESS 0x2u
#define HEADER_NOTE_WORDS (sizeof(struct tb_header) / WORD_BYTES + 1)

void header_to_words(const struct tb_header *header, uint64_t *words);
void header_from_words(struct tb_header *header, const uint64_t *words);

#endif
