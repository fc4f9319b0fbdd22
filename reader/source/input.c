/* Reading a file, a device or a pipe, with a look at its start and a way back to it. */
#include "reader/source/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/scratch.h"
#include "reader/source/decompress.h"

#define BLOCK_BYTES INPUT_PEEK_BYTES
#define LONGEST_MAGIC 10u

/* A peek at a pipe waits this long in all, once the first byte has come. */
#define PEEK_WAITS 50
#define PEEK_WAIT_MS 10

struct block {
	size_t at;
	size_t size;
	uint8_t bytes[BLOCK_BYTES];
};

struct input {
	struct meta *meta;
	int fd;
	bool seekable;
	bool copied;
	bool peeked;
	bool consumed;
	bool ended; /* for good */
	uint64_t limit;
	uint64_t fetched;  /* from the descriptor */
	uint64_t unpacked; /* from the decompressor */
	struct decompressor *decompressor;
	struct tb_error
		failure; /* met while looking ahead, and kept for the read that gets there */
	struct block packed;
	struct block ahead; /* ready to be given out */
};

static bool readable(const struct input *input, int timeout_ms)
{
	struct pollfd wanted = { .fd = input->fd, .events = POLLIN };

	return poll(&wanted, 1, timeout_ms) > 0;
}

static ssize_t fetch(struct input *input, void *bytes, size_t size, struct tb_error *error)
{
	for (;;) {
		ssize_t got = read(input->fd, bytes, size);

		if (got >= 0) {
			input->fetched += (uint64_t)got;
			return got;
		}
		if (errno == EAGAIN)
			readable(input, -1);
		else if (errno == EIO && !input->seekable)
			return 0; /* a terminal's other side hung up */
		else if (errno != EINTR)
			return error_errno(error, "%s: cannot read", input->meta->path);
	}
}

static int too_large(const struct input *input, struct tb_error *error)
{
	return error_set(error, TB_E_INPUT,
			 "%s: holds more than the limit of %" PRIu64
			 " bytes for compressed or piped "
			 "input; raise it with --max-size, or give a plain file",
			 input->meta->path, input->limit);
}

static void end_early(struct input *input, const char *damage)
{
	const char *name = input->decompressor->name;
	uint64_t at = input->fetched - (input->packed.size - input->packed.at);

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
	struct block *packed = &input->packed;
	struct flow flow = { packed->bytes + packed->at, packed->size - packed->at, bytes, size };
	const char *damage;

	do
		damage = input->decompressor->step(input->decompressor, &flow);
	while (!damage && flow.in_size && flow.out_size);

	packed->at = packed->size - flow.in_size;
	input->unpacked += size - flow.out_size;
	if (damage)
		end_early(input, damage);
	return size - flow.out_size;
}

/* Like input_read(), but gives 0 too if nothing comes within `timeout_ms`; -1 is for ever. */
static ssize_t produce(struct input *input, uint8_t *bytes, size_t size, int timeout_ms,
		       struct tb_error *error)
{
	while (!input->ended) {
		ssize_t got = input->decompressor ? (ssize_t)unpack(input, bytes, size) : 0;

		if (input->unpacked > input->limit)
			return too_large(input, error);
		if (got || input->ended || (timeout_ms >= 0 && !readable(input, timeout_ms)))
			return got;

		if (!input->decompressor) {
			got = fetch(input, bytes, size, error);
			input->ended = !got && !input->seekable;
			return got;
		}

		got = fetch(input, input->packed.bytes, BLOCK_BYTES, error);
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
	struct block *ahead = &input->ahead;
	ssize_t got;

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

/* Puts a decompressor in the way if the first bytes call for one. */
static int recognise(struct input *input, struct tb_error *error)
{
	int status;

	while (input->ahead.size < LONGEST_MAGIC && look_ahead(input, -1))
		;
	if (input->failure.status)
		return pass_on_failure(input, error);

	status = decompressor_open(input->meta->path, input->ahead.bytes, input->ahead.size,
				   &input->decompressor, error);
	if (status || !input->decompressor)
		return status;
	if (input->decompressor->declared_size > input->limit)
		return too_large(input, error);

	input->packed = input->ahead;
	input->ahead.size = 0;
	input->ended = false;
	return TB_OK;
}

static int open_descriptor(struct input *input, bool writable, struct tb_error *error)
{
	const char *path = input->meta->path;
	struct stat status;

	/* Holding a pipe open for writing too would keep its end from ever coming. */
	if (!stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISDIR(status.st_mode)))
		writable = false;

	if (!strcmp(path, "-"))
		input->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		input->fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0)
		return error_errno(error, "%s: cannot open%s", path,
				   writable ? " for writing" : "");
	return TB_OK;
}

static int classify(struct input *input, struct tb_error *error)
{
	const char *path = input->meta->path;
	struct stat status;
	int result;

	if (fstat(input->fd, &status))
		return error_errno(error, "%s", path);
	if (S_ISDIR(status.st_mode))
		return error_set(error, TB_E_INPUT, "%s: is a directory; name a file in it", path);

	/* Reading a device can have effects, and one that is to be mapped may not allow it. */
	if (S_ISCHR(status.st_mode) && !isatty(input->fd)) {
		input->seekable = true;
		return TB_OK;
	}

	input->seekable = (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) &&
			  !lseek(input->fd, 0, SEEK_CUR);
	result = recognise(input, error);

	/* The files of procfs and tracefs claim to be empty, and differ from one read to the next.
	 */
	if (input->fetched && !input_size(input))
		input->seekable = false;
	return result;
}

int input_open(struct meta *meta, bool writable, struct input **opened, struct tb_error *error)
{
	struct input *input = calloc(1, sizeof(*input));
	int status;

	if (!input)
		return error_memory(error);
	input->meta = meta;
	input->fd = -1;
	input->limit = INPUT_MAX_BYTES;

	status = meta_setting_size(meta, "max-size", &input->limit, error);
	if (!status)
		status = open_descriptor(input, writable, error);
	if (!status)
		status = classify(input, error);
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
	input->fd = *fd;
	input->seekable = true;
	input->limit = INPUT_MAX_BYTES;
	*fd = -1;
	*adopted = input;
	return TB_OK;
}

static void let_go(struct input *input)
{
	if (input->decompressor)
		input->decompressor->close(input->decompressor);
	input->decompressor = NULL;
	if (input->fd >= 0)
		close(input->fd);
}

void input_close(struct input *input)
{
	if (input)
		let_go(input);
	free(input);
}

size_t input_peek(struct input *input, const uint8_t **bytes)
{
	if (!input->peeked && !input->ahead.size)
		look_ahead(input, -1);

	for (int waits = 0; !input->peeked && waits < PEEK_WAITS; waits++) {
		while (look_ahead(input, 0))
			;
		if (input->seekable || input->ended || input->ahead.size == BLOCK_BYTES)
			break;
		poll(NULL, 0, PEEK_WAIT_MS);
	}

	input->peeked = true;
	*bytes = input->ahead.bytes;
	return input->ahead.size;
}

ssize_t input_read(struct input *input, void *bytes, size_t size, struct tb_error *error)
{
	struct block *ahead = &input->ahead;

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
	return (ssize_t)size;
}

bool input_ready(struct input *input, int timeout_ms)
{
	if (input->ahead.size || input_fd(input) >= 0)
		return true;
	return look_ahead(input, timeout_ms) || input->ended || input->failure.status;
}

int input_fd(const struct input *input)
{
	return input->seekable && !input->decompressor ? input->fd : -1;
}

uint64_t input_size(const struct input *input)
{
	struct stat status;
	off_t at, end;

	if (fstat(input->fd, &status))
		return 0;
	if (!S_ISBLK(status.st_mode))
		return (uint64_t)status.st_size;

	at = lseek(input->fd, 0, SEEK_CUR);
	end = lseek(input->fd, 0, SEEK_END);
	lseek(input->fd, at, SEEK_SET);
	return end < 0 ? 0 : (uint64_t)end;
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
	ssize_t got;

	while ((got = input_read(input, bytes, sizeof(bytes), error)) > 0) {
		if (size + (uint64_t)got > input->limit)
			return too_large(input, error);
		if (!all_zero(bytes, (size_t)got) && !write_at(fd, bytes, (size_t)got, size))
			break;
		size += (uint64_t)got;
	}

	if (got < 0)
		return (int)got;
	if (got || ftruncate(fd, (off_t)size))
		return error_errno(error,
				   "%s: cannot copy it to a temporary file (TMPDIR moves it)",
				   input->meta->path);
	return TB_OK;
}

/* A compressed file can be decompressed afresh; what a pipe has given is gone. */
static int start_over(struct input *input, struct tb_error *error)
{
	bool compressed = input->decompressor;

	if (!input->seekable || lseek(input->fd, 0, SEEK_SET))
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s: cannot be read twice; save it to a file first",
				 input->meta->path);

	if (compressed)
		input->decompressor->close(input->decompressor);
	input->decompressor = NULL;
	input->ahead.at = input->ahead.size = 0;
	input->fetched = input->unpacked = 0;
	input->peeked = input->consumed = input->ended = false;
	input->failure.status = TB_OK;
	return compressed ? recognise(input, error) : TB_OK;
}

int input_rewind(struct input *input, struct tb_error *error)
{
	int status = input->consumed ? start_over(input, error) : TB_OK;
	int fd;

	if (status || input_fd(input) >= 0)
		return status;

	fd = scratch_open(error);
	if (fd < 0)
		return fd;
	status = copy_to(input, fd, error);
	if (status) {
		close(fd);
		return status;
	}

	let_go(input);
	input->fd = fd;
	input->seekable = input->copied = true;
	return start_over(input, error);
}
