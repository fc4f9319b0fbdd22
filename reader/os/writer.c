/* A writer's buffer: filling it, and emptying it into the file. */
#include "reader/os/writer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/progress.h"
#include "reader/os/file.h"

void writer_flush(struct writer *writer)
{
	if (writer->at > writer->buffer)
		progress_before_output(writer->fd, writer->at[-1]);
	if (!writer->failure &&
	    !write_all(writer->fd, writer->buffer, (size_t)(writer->at - writer->buffer)))
		writer->failure = errno;
	writer->flushed = writer_offset(writer);
	writer->at = writer->buffer;
}

void writer_bytes(struct writer *writer, const void *bytes, size_t size)
{
	while (size) {
		size_t part = size < WRITER_BYTES ? size : WRITER_BYTES;

		memcpy(writer_room(writer, part), bytes, part);
		writer->at += part;
		bytes = (const char *)bytes + part;
		size -= part;
	}
}

void writer_repeat(struct writer *writer, char c, size_t count)
{
	while (count) {
		size_t part = count < WRITER_BYTES ? count : WRITER_BYTES;

		memset(writer_room(writer, part), c, part);
		writer->at += part;
		count -= part;
	}
}

void writer_printf(struct writer *writer, const char *format, ...)
{
	size_t room = (size_t)(writer->buffer + WRITER_BYTES - writer->at);
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vsnprintf(writer->at, room, format, arguments);
	va_end(arguments);
	if (length >= 0 && (size_t)length < room) {
		writer->at += length;
		return;
	}

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		writer->failure = ENOMEM;
		return;
	}
	writer_bytes(writer, text, (size_t)length);
	free(text);
}
