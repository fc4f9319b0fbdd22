/* The bytes of a file or a pipe, decompressed if they need it. */
#ifndef READER_SOURCE_INPUT_H
#define READER_SOURCE_INPUT_H

#include "reader/event/meta.h"

#define INPUT_PEEK_BYTES 65536u

/* The most that is decompressed, or copied from a pipe, unless the setting "max-size" says more. */
#define INPUT_MAX_BYTES (16ull << 30)

/* The setting by which a pipe ends so many nanoseconds after its first byte. */
#define READ_LIMIT_SETTING "read-limit-ns"

struct input;

/*
 * Opens meta->path, or standard input for "-". Warnings go to `meta`. With the setting "timeout", a
 * pipe ends once it has been silent for so many seconds.
 */
int input_open(struct meta *meta, bool writable, struct input **input, struct tb_error *error);

/* For a plain file that is open already. It takes `*fd` over, and sets that to -1. */
int input_adopt(struct meta *meta, int *fd, struct input **input, struct tb_error *error);

void input_close(struct input *input);

/*
 * The first bytes, which input_read() will still give. Fewer than INPUT_PEEK_BYTES if the input is
 * shorter, or is a pipe that has gone quiet. Only before the first read.
 */
size_t input_peek(struct input *input, const uint8_t **bytes);

/*
 * Reads what is there, waiting for at least a byte. Returns the count, 0 at the end, or a status.
 * A plain file may give more after its end, if it grows. Compressed data that is cut short or
 * damaged ends there, with a warning.
 */
ptrdiff_t input_read(struct input *input, void *bytes, size_t size, struct tb_error *error);

/* Whether input_read() would return without waiting, or comes to that within `timeout_ms`. */
bool input_ready(struct input *input, int timeout_ms);

/* Whether a pipe has given all that it ever will, though some of that may not have been read. */
bool input_has_ended(const struct input *input);

/* Whether a pipe's first byte came longer ago than READ_LIMIT_SETTING. */
bool input_is_overdue(const struct input *input);

/* For a reader that watches the time itself. */
void input_never_time_out(struct input *input);

/* The descriptor, if it is a plain file or a device that holds just these bytes; else -1. */
int input_fd(const struct input *input);

/*
 * Makes input_fd() valid, by copying a pipe or a compressed input to a temporary file, and starts
 * reading from the beginning again. For a pipe, the first call must come before the first read.
 */
int input_rewind(struct input *input, struct tb_error *error);

/* The size of what input_fd() holds; 0 for a device that does not say. */
uint64_t input_size(const struct input *input);

/* Whether input_fd() is a temporary copy, to which writing would be in vain. */
bool input_is_copy(const struct input *input);

/* Warns once if the file has shrunk since it was opened, since a mapping only shows zeros. */
void input_check_size(struct input *input);

#endif
