/* Reading a recording block by block, and finding the next good one after damage. */
#include "reader/source/recording/scanner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/progress.h"
#include "reader/os/file.h"
#include "reader/os/locks.h"
#include "reader/os/monotonic.h"

#define SEARCH_BYTES 65536u
#define PIPE_WAIT_MS 10

/* A short read, such as a window's, is over before a second thread could pay for its start. */
#define ROWS_BEFORE_READING_AHEAD 192000u

/* Writes that are in flight may land in any order, and leave a hole for a moment. */
#define HOLE_PATIENCE_NS (2 * NS_PER_S)

/* What fill() returns, if not a status. */
enum fill {
	FILLED,
	FILL_QUIET,
	FILL_SHORT,
};

size_t find_head(const uint8_t *bytes, size_t size)
{
	struct block_head head;

	for (size_t at = 0; at + HEAD_BYTES <= size; at++)
		if (bytes[at] == (uint8_t)BLOCK_MAGIC && head_decode(bytes + at, &head))
			return at;
	return size;
}

static ptrdiff_t read_more(struct scanner *scanner, size_t size, struct tb_error *error)
{
	char *end = (char *)scanner->words + scanner->filled;
	int fd = input_fd(scanner->input);
	ptrdiff_t got;

	if (fd < 0)
		return input_read(scanner->input, end, size, error);

	got = file_read_at(fd, end, size, scanner->offset + scanner->filled);
	return got < 0 ? error_errno(error, "%s: cannot read", scanner->meta->path) : got;
}

static int fill(struct scanner *scanner, size_t bytes, struct tb_error *error)
{
	while (scanner->filled < bytes) {
		ptrdiff_t got;

		if (!input_ready(scanner->input, PIPE_WAIT_MS))
			return FILL_QUIET;
		got = read_more(scanner, bytes - scanner->filled, error);
		if (got <= 0)
			return got ? (int)got : FILL_SHORT;
		scanner->filled += (size_t)got;
	}
	return FILLED;
}

static void drop(struct scanner *scanner, size_t bytes)
{
	scanner->filled -= bytes;
	scanner->offset += bytes;
	memmove(scanner->words, (char *)scanner->words + bytes, scanner->filled);
}

static bool being_written(const struct scanner *scanner)
{
	return input_fd(scanner->input) >= 0 && file_has_recorder(input_fd(scanner->input));
}

/* As fill(), but a file that is still being written is only quiet. */
static int fill_growing(struct scanner *scanner, size_t bytes, struct tb_error *error)
{
	int result = fill(scanner, bytes, error);

	if (result != FILL_SHORT)
		return result;
	/* The recorder may have written its last, and gone, since that read. */
	return being_written(scanner) ? FILL_QUIET : fill(scanner, bytes, error);
}

/* Whether to read the same bytes again, before taking them for damage. */
static bool worth_another_look(struct scanner *scanner)
{
	bool first_look = !scanner->doubt_from_ns;

	if (scanner->skipped || input_fd(scanner->input) < 0)
		return false;
	if (first_look)
		scanner->doubt_from_ns = monotonic_ns();
	return first_look || (being_written(scanner) &&
			      monotonic_ns() - scanner->doubt_from_ns < HOLE_PATIENCE_NS);
}

/* The window does not begin with a good block: moves it on, to the next head if it holds one. */
static int skip_damage(struct scanner *scanner, struct tb_error *error)
{
	size_t bytes;
	int result;

	if (worth_another_look(scanner)) {
		if (being_written(scanner))
			sleep_ns(NS_PER_MS);
		scanner->filled = 0;
		return SCAN_AGAIN;
	}

	result = fill(scanner, SEARCH_BYTES, error);
	if (result < 0)
		return result;

	bytes = 1 + find_head((const uint8_t *)scanner->words + 1, scanner->filled - 1);
	if (bytes == scanner->filled)
		bytes -= HEAD_BYTES - 1;
	scanner->skipped += bytes;
	drop(scanner, bytes);
	return SCAN_AGAIN;
}

/* The window holds as many bytes as the head asks for. */
static int take_block(struct scanner *scanner, struct block *block, struct tb_error *error)
{
	const struct block_head *head = &block->head;
	uint64_t *body = scanner->words + HEAD_WORDS;
	int status = TB_OK;

	if (!block_take_body(block, body))
		return skip_damage(scanner, error);

	block->offset = scanner->offset;
	scanner->used = block_words(head) * WORD_BYTES;
	scanner->doubt_from_ns = 0;
	if (!(head->flags & BLOCK_PACKED))
		return SCAN_BLOCK;

	/* Beside the window, which may hold the start of the next block. */
	block->body = memcpy(scanner->words + BLOCK_MAX_WORDS, body, head->stored * WORD_BYTES);
	if (!scanner->packer)
		status = packer_new(scanner->meta->path, &scanner->packer, error);
	if (status || unpack_body(scanner->packer, head, scanner->words + BLOCK_MAX_WORDS))
		return status;

	scanner->skipped += scanner->used;
	return SCAN_AGAIN;
}

static int too_new(const struct scanner *scanner, uint32_t version, struct tb_error *error)
{
	return error_set(error, TB_E_UNSUPPORTED,
			 "%s: is a recording of version %u, and this tbuf reads version %u; "
			 "use a newer tbuf",
			 scanner->meta->path, version, BLOCK_VERSION);
}

static int not_filled(int result)
{
	return result < 0 ? result : result == FILL_QUIET ? SCAN_WAITING : SCAN_END;
}

static int scan(struct scanner *scanner, struct block *block, struct tb_error *error)
{
	struct block_head *head = &block->head;
	int result;

	result = fill_growing(scanner, HEAD_BYTES, error);
	if (result)
		return not_filled(result);
	if (!head_decode(scanner->words, head))
		return skip_damage(scanner, error);
	if (head->version != BLOCK_VERSION)
		return too_new(scanner, head->version, error);
	if (!head_is_sound(head))
		return skip_damage(scanner, error);

	result = fill_growing(scanner, block_words(head) * WORD_BYTES, error);
	if (!result)
		return take_block(scanner, block, error);

	/* Bytes may be missing from this block, and the last ones may still follow. */
	if (result == FILL_SHORT &&
	    find_head((uint8_t *)scanner->words + 1, scanner->filled - 1) < scanner->filled - 1)
		return skip_damage(scanner, error);
	return not_filled(result);
}

static void stop_reading_ahead(struct scanner *scanner)
{
	read_ahead_stop(scanner->ahead);
	scanner->ahead = NULL;
	scanner->rows_in_a_row = 0;
}

/* False if the scanner has to read the next block itself. */
static bool take_from_ahead(struct scanner *scanner, struct block *block)
{
	int fd = input_fd(scanner->input);

	if (scanner->rows_in_a_row >= ROWS_BEFORE_READING_AHEAD && !scanner->filled && fd >= 0) {
		scanner->rows_in_a_row = 0;
		scanner->ahead = read_ahead_start(fd, scanner->offset, scanner->packer);
	}
	if (!scanner->ahead)
		return false;
	if (!read_ahead_next(scanner->ahead, block)) {
		stop_reading_ahead(scanner);
		return false;
	}

	scanner->filled = scanner->used = block_words(&block->head) * WORD_BYTES;
	scanner->doubt_from_ns = 0;
	return true;
}

/* A pipe or a compressed file is reported where its own bytes are read. */
static void report_progress(struct scanner *scanner)
{
	if (input_fd(scanner->input) < 0)
		return;
	if (scanner->offset >= scanner->file_size)
		scanner->file_size = input_size(scanner->input);
	progress_report(PROGRESS_READING, scanner->offset, scanner->file_size);
}

int scanner_next(struct scanner *scanner, struct block *block, struct tb_error *error)
{
	int result;

	if (!scanner->words)
		scanner->words = malloc((BLOCK_MAX_WORDS + BODY_MAX_WORDS) * WORD_BYTES);
	if (!scanner->words)
		return error_memory(error);
	drop(scanner, scanner->used);
	scanner->used = 0;
	report_progress(scanner);

	if (take_from_ahead(scanner, block))
		return SCAN_BLOCK;
	result = scan(scanner, block, error);
	if (result == SCAN_BLOCK)
		scanner->rows_in_a_row += block->head.rows;
	return result;
}

void scanner_seek(struct scanner *scanner, uint64_t offset)
{
	stop_reading_ahead(scanner);
	scanner->offset = offset;
	scanner->filled = 0;
	scanner->used = 0;
}

void scanner_free(struct scanner *scanner)
{
	stop_reading_ahead(scanner);
	packer_free(scanner->packer);
	free(scanner->words);
}
