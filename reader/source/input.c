/* An input's bytes, decompressed, with a look at their start and a way back to it. */
#include "reader/source/input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/os/monotonic.h"
#include "reader/os/scratch.h"
#include "reader/source/decompress.h"
#include "reader/source/descriptor.h"

#define BLOCK_BYTES INPUT_PEEK_BYTES
#define LONGEST_MAGIC 10u
#define WARN_SHARE 16u

/* A peek at a pipe waits this long in all, once the first byte has come. */
#define PEEK_WAITS 50
#define PEEK_WAIT_NS (10 * NS_PER_MS)

struct input_block {
	size_t at;
	size_t size;
	uint8_t bytes[BLOCK_BYTES];
};

struct input {
	struct meta *meta;
	struct descriptor from;
	bool copied;
	bool peeked;
	bool consumed;
	bool ended;	      /* for good */
	bool refused;	      /* for its size, so there is no point in starting over */
	bool warned_of_limit; /* that it may be */
	uint64_t limit;
	uint64_t limit_ns; /* READ_LIMIT_SETTING, or 0 */
	uint64_t unpacked; /* from the decompressor */
	struct decompressor *decompressor;
	struct tb_error failure; /* met in looking ahead, and kept for the read that gets there */
	struct input_block packed;
	struct input_block ahead; /* ready to be given out */
};

static int too_large(struct input *input, struct tb_error *error)
{
	input->refused = true;
	return error_set(error, TB_E_INPUT,
			 "%s: holds more than the limit of %" PRIu64
			 " bytes for compressed or piped "
			 "input; raise it with --max-size, or give a plain file",
			 input->meta->path, input->limit);
}

/* How many of the descriptor's bytes the decompressor has used. */
static uint64_t packed_offset(const struct input *input)
{
	return input->from.fetched - (input->packed.size - input->packed.at);
}

/* 0 if unknown: a block device is mostly padding. */
static uint64_t packed_size(const struct input *input)
{
	return input->from.is_file ? file_size(input->from.fd) : 0;
}

/* A gzip file's size is known only once it is unpacked, so warn early from the ratio so far. */
static void warn_of_limit(struct input *input)
{
	uint64_t size;

	if (input->warned_of_limit || input->unpacked <= input->limit / WARN_SHARE)
		return;

	input->warned_of_limit = true;
	size = packed_size(input);
	if (packed_offset(input) < size / WARN_SHARE)
		meta_warn(input->meta,
			  "the first %" PRIu64 " of its %" PRIu64 " bytes hold %" PRIu64
			  "; at that rate it passes the limit of %" PRIu64
			  ", which --max-size raises",
			  packed_offset(input), size, input->unpacked, input->limit);
}

static void end_early(struct input *input, const char *damage)
{
	const char *name = input->decompressor->name;
	uint64_t at = packed_offset(input);

	input->ended = true;
	input->meta->cut_short = true;
	if (damage)
		meta_warn(input->meta,
			  "the %s data is damaged at or before byte %" PRIu64 " (%s); using the "
			  "%" PRIu64 " bytes that came out of it",
			  name, at, damage, input->unpacked);
	else
		meta_warn(input->meta,
			  "the %s data is cut short at byte %" PRIu64 "; using the %" PRIu64
			  " bytes that came out of it",
			  name, at, input->unpacked);
}

/* Decompresses what has been fetched. Gives 0 only if that is used up, or at the end. */
static size_t unpack(struct input *input, uint8_t *bytes, size_t size)
{
	struct input_block *packed = &input->packed;
	struct decompress_io flow = { packed->bytes + packed->at, packed->size - packed->at, bytes,
				      size };
	const char *damage;

	do
		damage = input->decompressor->step(input->decompressor, &flow);
	while (!damage && flow.in_size && flow.out_size);

	packed->at = packed->size - flow.in_size;
	input->unpacked += size - flow.out_size;
	if (damage && !input->decompressor->out_of_memory)
		end_early(input, damage);
	return size - flow.out_size;
}

/* Like input_read(), but gives 0 too if nothing comes within `timeout_ms`; -1 is for ever. */
static ptrdiff_t produce(struct input *input, uint8_t *bytes, size_t size, int timeout_ms,
			 struct tb_error *error)
{
	while (!input->ended) {
		ptrdiff_t got = input->decompressor ? (ptrdiff_t)unpack(input, bytes, size) : 0;

		if (input->decompressor && input->decompressor->out_of_memory)
			return error_memory(error);
		if (input->unpacked > input->limit)
			return too_large(input, error);
		warn_of_limit(input);
		if (got || input->ended ||
		    (timeout_ms >= 0 && !descriptor_ready(&input->from, timeout_ms)))
			return got;

		if (!input->decompressor) {
			got = descriptor_read(&input->from, bytes, size, error);
			input->ended = !got && !input->from.seekable;
			return got;
		}

		got = descriptor_read(&input->from, input->packed.bytes, BLOCK_BYTES, error);
		if (got < 0)
			return got;
		input->packed.at = 0;
		input->packed.size = (size_t)got;
		input->ended = !got;
		if (!got && !input->decompressor->whole)
			end_early(input, NULL);
	}
	return 0;
}

/* Adds to the bytes that wait to be given out. False if none came. */
static bool look_ahead(struct input *input, int timeout_ms)
{
	struct input_block *ahead = &input->ahead;
	ptrdiff_t got;

	if (input->failure.status || ahead->size == BLOCK_BYTES)
		return false;

	got = produce(input, ahead->bytes + ahead->size, BLOCK_BYTES - ahead->size, timeout_ms,
		      &input->failure);
	if (got > 0)
		ahead->size += (size_t)got;
	return got > 0;
}

static int pass_on_failure(const struct input *input, struct tb_error *error)
{
	if (error && input->failure.status)
		*error = input->failure;
	return input->failure.status;
}

bool input_is_overdue(const struct input *input)
{
	return descriptor_is_older_than(&input->from, input->limit_ns);
}

/* False if the pipe's time runs out first. */
static bool await_bytes(struct input *input)
{
	while (input->limit_ns && !descriptor_ready(&input->from, PEEK_WAIT_NS / NS_PER_MS))
		if (input_is_overdue(input))
			return false;
	return true;
}

/* Puts a decompressor in the way if the first bytes call for one. */
static int recognise(struct input *input, struct tb_error *error)
{
	int status;

	while (input->ahead.size < LONGEST_MAGIC && await_bytes(input) && look_ahead(input, -1))
		;
	if (input->failure.status)
		return pass_on_failure(input, error);

	status = decompressor_open(input->meta->path, input->ahead.bytes, input->ahead.size,
				   &input->decompressor, error);
	if (status || !input->decompressor)
		return status;
	if (input->decompressor->declared_size > input->limit || packed_size(input) > input->limit)
		return too_large(input, error);

	input->packed = input->ahead;
	input->ahead.size = 0;
	input->ended = false;
	return TB_OK;
}

static int look_at_start(struct input *input, struct tb_error *error)
{
	int status = input->from.is_device ? TB_OK : recognise(input, error);

	/* The files of procfs and tracefs claim to be empty, and differ from read to read. */
	if (input->from.fetched && !input_size(input))
		input->from.seekable = false;
	return status;
}

int input_open(struct meta *meta, bool writable, struct input **opened, struct tb_error *error)
{
	struct input *input = calloc(1, sizeof(*input));
	int status;

	if (!input)
		return error_memory(error);
	input->meta = meta;
	input->limit = INPUT_MAX_BYTES;

	status = descriptor_open(&input->from, meta, writable, error);
	input->limit_ns = input->from.limit_ns;
	if (!status)
		status = meta_setting_size(meta, "max-size", &input->limit, error);
	if (!status)
		status = look_at_start(input, error);
	if (status) {
		input_close(input);
		return status;
	}

	*opened = input;
	return TB_OK;
}

int input_adopt(struct meta *meta, int *fd, struct input **adopted, struct tb_error *error)
{
	struct input *input = calloc(1, sizeof(*input));

	if (!input)
		return error_memory(error);
	input->meta = meta;
	input->from = (struct descriptor){ .meta = meta, .fd = *fd, .seekable = true };
	input->limit = INPUT_MAX_BYTES;
	*fd = -1;
	*adopted = input;
	return TB_OK;
}

static void release(struct input *input)
{
	if (input->decompressor)
		input->decompressor->close(input->decompressor);
	input->decompressor = NULL;
	descriptor_close(&input->from);
}

void input_close(struct input *input)
{
	if (input)
		release(input);
	free(input);
}

size_t input_peek(struct input *input, const uint8_t **bytes)
{
	if (!input->peeked && !input->ahead.size)
		look_ahead(input, -1);

	for (int waits = 0; !input->peeked && waits < PEEK_WAITS; waits++) {
		while (look_ahead(input, 0))
			;
		if (input->from.seekable || input->ended || input->ahead.size == BLOCK_BYTES ||
		    input_is_overdue(input))
			break;
		sleep_ns(PEEK_WAIT_NS);
	}

	input->peeked = true;
	*bytes = input->ahead.bytes;
	return input->ahead.size;
}

ptrdiff_t input_read(struct input *input, void *bytes, size_t size, struct tb_error *error)
{
	struct input_block *ahead = &input->ahead;

	input->consumed = true;
	if (!size)
		return 0;
	if (!ahead->size && input->failure.status)
		return pass_on_failure(input, error);
	if (!ahead->size)
		return produce(input, bytes, size, -1, error);

	if (size > ahead->size - ahead->at)
		size = ahead->size - ahead->at;
	memcpy(bytes, ahead->bytes + ahead->at, size);
	ahead->at += size;
	if (ahead->at == ahead->size)
		ahead->at = ahead->size = 0;
	return (ptrdiff_t)size;
}

bool input_ready(struct input *input, int timeout_ms)
{
	if (input->ahead.size || input_fd(input) >= 0)
		return true;
	return look_ahead(input, timeout_ms) || input->ended || input->failure.status;
}

bool input_has_ended(const struct input *input)
{
	return input->ended;
}

void input_never_time_out(struct input *input)
{
	input->from.timeout_s = 0;
	input->from.limit_ns = 0;
}

int input_fd(const struct input *input)
{
	return input->from.seekable && !input->decompressor ? input->from.fd : -1;
}

uint64_t input_size(const struct input *input)
{
	return file_size(input->from.fd);
}

void input_check_size(struct input *input)
{
	descriptor_check_size(&input->from);
}

bool input_is_copy(const struct input *input)
{
	return input->copied;
}

static bool all_zero(const uint8_t *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

/* A memory image is mostly zeros, which stay holes in the copy. */
static int copy_to(struct input *input, int fd, struct tb_error *error)
{
	uint8_t bytes[BLOCK_BYTES] = { 0 };
	uint64_t size = 0;
	ptrdiff_t got;

	while ((got = input_read(input, bytes, sizeof(bytes), error)) > 0) {
		if (size + (uint64_t)got > input->limit)
			return too_large(input, error);
		if (!all_zero(bytes, (size_t)got) && !write_at(fd, bytes, (size_t)got, size))
			break;
		size += (uint64_t)got;
	}

	if (got < 0)
		return (int)got;
	if (got || !file_resize(fd, size))
		return error_errno(error,
				   "%s: cannot copy it to a temporary file (TMPDIR moves it)",
				   input->meta->path);
	return TB_OK;
}

/* A compressed file can be decompressed afresh; what a pipe has given is gone. */
static int start_over(struct input *input, struct tb_error *error)
{
	bool compressed = input->decompressor;

	if (!input->from.seekable || !file_rewind(input->from.fd))
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s: cannot be read twice; save it to a file first",
				 input->meta->path);

	if (compressed)
		input->decompressor->close(input->decompressor);
	input->decompressor = NULL;
	input->ahead.at = input->ahead.size = 0;
	input->from.fetched = input->unpacked = 0;
	input->peeked = input->consumed = input->ended = false;
	input->failure.status = TB_OK;
	return compressed ? recognise(input, error) : TB_OK;
}

int input_rewind(struct input *input, struct tb_error *error)
{
	int status, fd;

	if (input->refused)
		return too_large(input, error);
	status = input->consumed ? start_over(input, error) : TB_OK;
	if (status || input_fd(input) >= 0)
		return status;

	fd = scratch_open(error);
	if (fd < 0)
		return fd;
	input->from.copying = true;
	status = copy_to(input, fd, error);
	if (status) {
		file_close(fd);
		return status;
	}

	release(input);
	input->from = (struct descriptor){
		.meta = input->meta, .fd = fd, .seekable = true, .opened_size = file_size(fd)
	};
	input->copied = true;
	return start_over(input, error);
}
