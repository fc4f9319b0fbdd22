/* Finding a record's row again, and changing its mark. */
#include "reader/source/recording/marker.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/os/file.h"
#include "reader/os/locks.h"
#include "reader/source/recording/rows.h"

#define NO_PLACE SIZE_MAX

struct place {
	uint64_t offset;
	uint64_t earliest_ns;
	uint64_t latest_ns;
};

struct row_key {
	uint64_t number;
	uint32_t cpu;	 /* TB_ALL_CPUS for a row that is not a record */
	bool unnumbered; /* then `number` is its place */
};

struct marker {
	struct scanner scanner;
	ARRAY(struct place) places;

	/* The block last looked into. Records are mostly marked in order. */
	size_t loaded;
	uint32_t next_row;
	struct block block;
	struct row_reader rows;
	struct row_key keys[BLOCK_MAX_ROWS];
};

struct marker *marker_new(struct meta *meta, struct input *input)
{
	struct marker *marker = calloc(1, sizeof(*marker));

	if (marker) {
		marker->scanner.meta = meta;
		marker->scanner.input = input;
		marker->loaded = NO_PLACE;
	}
	return marker;
}

void marker_free(struct marker *marker)
{
	if (!marker)
		return;
	scanner_free(&marker->scanner);
	free(marker->places.items);
	free(marker);
}

void marker_add_block(struct marker *marker, const struct block *block)
{
	struct place *place = array_push(&marker->places);

	if (place)
		*place = (struct place){ block->offset, UINT64_MAX, 0 };
	marker->scanner.meta->out_of_memory |= !place;
}

static void give_number(struct tb_record *record, size_t place, uint32_t row)
{
	if (record->flags & TB_RECORD_NO_NUMBER)
		record->number = (uint64_t)place * BLOCK_MAX_ROWS + row;
}

void marker_add_record(struct marker *marker, struct tb_record *record, uint32_t row)
{
	struct place *place;

	if (!marker->places.count)
		return;

	place = &marker->places.items[marker->places.count - 1];
	if (record->time_ns < place->earliest_ns)
		place->earliest_ns = record->time_ns;
	if (record->time_ns > place->latest_ns)
		place->latest_ns = record->time_ns;
	give_number(record, marker->places.count - 1, row);
}

static struct row_key key_of(const struct tb_record *record)
{
	return (struct row_key){ record->number, record->cpu, record->flags & TB_RECORD_NO_NUMBER };
}

static bool load(struct marker *marker, size_t place)
{
	struct tb_record record;
	struct tb_gap gap;
	int result;

	if (marker->loaded == place)
		return true;

	marker->loaded = NO_PLACE;
	scanner_seek(&marker->scanner, marker->places.items[place].offset);
	result = scanner_next(&marker->scanner, &marker->block, NULL);
	marker->scanner.meta->out_of_memory |= result == TB_E_MEMORY;
	if (result != SCAN_BLOCK)
		return false;

	rows_start(&marker->rows, &marker->block);
	for (uint32_t row = 0; rows_left(&marker->rows); row++) {
		marker->keys[row] = (struct row_key){ .cpu = TB_ALL_CPUS };
		if (rows_next(&marker->rows, &record, &gap) == ROW_RECORD) {
			give_number(&record, place, row);
			marker->keys[row] = key_of(&record);
		}
	}
	marker->loaded = place;
	marker->next_row = 0;
	return true;
}

/* Leaves the block loaded, and `next_row` at the record. */
static bool find_in(struct marker *marker, size_t place, const struct tb_record *record)
{
	const struct place *span = &marker->places.items[place];
	struct row_key wanted = key_of(record);

	if (record->time_ns < span->earliest_ns || record->time_ns > span->latest_ns ||
	    !load(marker, place))
		return false;

	for (uint32_t tried = 0; tried < marker->block.head.rows; tried++) {
		const struct row_key *key = &marker->keys[marker->next_row];

		if (key->number == wanted.number && key->cpu == wanted.cpu &&
		    key->unnumbered == wanted.unnumbered)
			return true;
		marker->next_row = (marker->next_row + 1) % marker->block.head.rows;
	}
	return false;
}

static bool find(struct marker *marker, const struct tb_record *record)
{
	if (marker->loaded != NO_PLACE && find_in(marker, marker->loaded, record))
		return true;
	for (size_t place = marker->places.count; place--;)
		if (find_in(marker, place, record))
			return true;
	return false;
}

static bool change_mark(int fd, uint64_t offset, uint32_t bit, bool hidden)
{
	uint64_t word;
	uint32_t marks;

	if (!read_at(fd, &word, sizeof(word), offset))
		return false;
	words_to_little_endian(&word, 1);
	marks = word == mark_word(low_half(word)) ? low_half(word) : 0;

	word = mark_word(hidden ? marks | bit : marks & ~bit);
	words_to_little_endian(&word, 1);
	return write_at(fd, &word, sizeof(word), offset);
}

int marker_hide(struct marker *marker, const struct tb_record *record, bool hidden,
		struct tb_error *error)
{
	const char *path = marker->scanner.meta->path;
	int fd = input_fd(marker->scanner.input);
	uint64_t offset;
	int status = TB_OK;

	if (!find(marker, record))
		return marker->scanner.meta->out_of_memory
			       ? error_memory(error)
			       : error_set(error, TB_E_INPUT,
					   "%s: holds no entry %" PRIu64 " of CPU %u at that time",
					   path, record->number, record->cpu);

	/* Locked, since another process may be marking a neighbour. */
	offset = marker->block.offset +
		 (HEAD_WORDS + marker->block.head.stored + marker->next_row / ROWS_PER_MARK) *
			 WORD_BYTES;
	file_lock_range(fd, offset, WORD_BYTES, true);
	if (!change_mark(fd, offset, 1u << marker->next_row % ROWS_PER_MARK, hidden))
		status = error_errno(error, "%s: cannot mark an entry", path);
	file_lock_range(fd, offset, WORD_BYTES, false);
	return status;
}
