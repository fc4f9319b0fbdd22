/*
 * Buffered output, to standard output or to a file that appears only once it is whole.
 *
 * Writing never fails on the spot: after an error the bytes are dropped, `failure` is set, and
 * writer_commit() tells of it.
 */
#ifndef READER_OS_WRITER_H
#define READER_OS_WRITER_H

#include <string.h>

#include "reader/base/error.h"

#define WRITER_BYTES (1u << 16)

struct writer {
	char *at;
	int fd;
	int failure;	  /* an errno; EPIPE if the reader has gone */
	uint64_t flushed; /* bytes */
	bool holds_back;  /* `fd` is a scratch file, which the commit copies to `final_fd` */
	int final_fd;
	bool terminal;
	bool colour;	 /* a terminal that can show it, and NO_COLOR is not set */
	char *path;	 /* NULL for standard output */
	char *temporary; /* the file being written, if it is to be renamed to `path` */
	char buffer[WRITER_BYTES];
};

/* `path` may be NULL or "-". A device or a pipe is written in place. */
int writer_open(const char *path, struct writer **writer, struct tb_error *error);

/* Likewise, but a file is for its owner alone. */
int writer_open_private(const char *path, struct writer **writer, struct tb_error *error);

/* For a nameless temporary file. End it with writer_end_scratch(). */
int writer_open_scratch(struct writer **writer, struct tb_error *error);

/* Frees the writer. Returns the file's descriptor, or `status` or another failure. */
int writer_end_scratch(struct writer *writer, int status, struct tb_error *error);

/*
 * Before the first byte: allows writer_amend(). A pipe or a device then gets nothing until the
 * commit.
 */
int writer_allow_amends(struct writer *writer, struct tb_error *error);

/* Changes the byte that was written when writer_offset() gave `offset`. */
void writer_amend(struct writer *writer, uint64_t offset, char byte);

/* Flushes, and puts the file in place. A closed pipe is no error. */
int writer_commit(struct writer *writer, struct tb_error *error);

/* Without a commit before it, this leaves what was at `path` as it was. */
void writer_close(struct writer *writer);

void writer_flush(struct writer *writer);

static inline uint64_t writer_offset(const struct writer *writer)
{
	return writer->flushed + (uint64_t)(writer->at - writer->buffer);
}

/* Room for `size` bytes, at most WRITER_BYTES. Fill some, and set writer->at to their end. */
static inline char *writer_room(struct writer *writer, size_t size)
{
	if ((size_t)(writer->buffer + WRITER_BYTES - writer->at) < size)
		writer_flush(writer);
	return writer->at;
}

static inline void writer_char(struct writer *writer, char c)
{
	*writer_room(writer, 1) = c;
	writer->at++;
}

void writer_bytes(struct writer *writer, const void *bytes, size_t size);
void writer_printf(struct writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
void writer_repeat(struct writer *writer, char c, size_t count);

/* Our own text. Text from a trace goes through escape.h. */
static inline void writer_text(struct writer *writer, const char *text)
{
	writer_bytes(writer, text, strlen(text));
}

#endif
