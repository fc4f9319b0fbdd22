/* Where a writer's bytes go: standard output, a device, or a file that appears only once whole. */
#include "reader/os/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/os/file.h"
#include "reader/os/scratch.h"

static bool wants_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *term = getenv("TERM");

	return !(no_colour && *no_colour) && term && *term && strcmp(term, "dumb");
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* Beside the file, since only a rename within one file system replaces it in one step. */
static int open_temporary(struct writer *writer, mode_t mode, struct tb_error *error)
{
	char *name;

	if (asprintf(&name, "%s.part-XXXXXX", writer->path) < 0)
		return error_memory(error);
	writer->fd = mkostemp(name, O_CLOEXEC);
	if (writer->fd < 0) {
		int status = error_errno(error, "cannot write %s", writer->path);

		free(name);
		return status;
	}

	writer->temporary = name;
	fchmod(writer->fd, mode); /* some file systems have no modes */
	return TB_OK;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat out;

	return !fstat(STDOUT_FILENO, &out) && out.st_dev == file->st_dev &&
	       out.st_ino == file->st_ino;
}

static int open_path(struct writer *writer, const char *path, bool is_private,
		     struct tb_error *error)
{
	struct stat old;
	bool exists = !stat(path, &old);
	bool plain = exists && S_ISREG(old.st_mode);

	/* As with /dev/stdout: a new file in its place would cut the shell's redirection off. */
	if (exists && is_standard_output(&old))
		return TB_OK;

	/* Through a symbolic link, so that the link stays. */
	writer->fd = -1;
	writer->path = plain ? realpath(path, NULL) : strdup(path);
	if (!writer->path || (plain && access(path, W_OK)))
		return error_errno(error, "cannot write %s", path);
	if ((plain || !exists) && is_private)
		return open_temporary(writer, S_IRUSR | S_IWUSR, error);
	if (plain || !exists)
		return open_temporary(writer, plain ? old.st_mode & 0777 : new_file_mode(), error);

	writer->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return writer->fd < 0 ? error_errno(error, "cannot write %s", path) : TB_OK;
}

static int open_writer(const char *path, bool is_private, struct writer **opened,
		       struct tb_error *error)
{
	struct writer *writer = calloc(1, sizeof(*writer));
	int status = TB_OK;

	if (!writer)
		return error_memory(error);
	writer->at = writer->buffer;
	writer->fd = STDOUT_FILENO;

	if (path && strcmp(path, "-"))
		status = open_path(writer, path, is_private, error);
	if (status) {
		writer_close(writer);
		return status;
	}

	writer->terminal = isatty(writer->fd);
	writer->colour = writer->terminal && wants_colour();
	*opened = writer;
	return TB_OK;
}

int writer_open(const char *path, struct writer **writer, struct tb_error *error)
{
	return open_writer(path, false, writer, error);
}

int writer_open_private(const char *path, struct writer **writer, struct tb_error *error)
{
	return open_writer(path, true, writer, error);
}

int writer_allow_amends(struct writer *writer, struct tb_error *error)
{
	int scratch;

	if (writer->temporary)
		return TB_OK;
	scratch = scratch_open(error);
	if (scratch < 0)
		return scratch;

	writer->holds_back = true;
	writer->final_fd = writer->fd;
	writer->fd = scratch;
	return TB_OK;
}

void writer_amend(struct writer *writer, uint64_t offset, char byte)
{
	if (offset >= writer->flushed)
		writer->buffer[offset - writer->flushed] = byte;
	else if (!writer->failure && !write_at(writer->fd, &byte, 1, offset))
		writer->failure = errno;
}

/* Copies the first `size` bytes of the scratch file to where they belong, and closes it. */
static void stop_holding_back(struct writer *writer, uint64_t size)
{
	int scratch = writer->fd;

	writer->holds_back = false;
	writer->fd = writer->final_fd;
	for (writer->flushed = 0; writer->flushed < size && !writer->failure;
	     writer_flush(writer)) {
		uint64_t left = size - writer->flushed;
		size_t part = left < WRITER_BYTES ? (size_t)left : WRITER_BYTES;

		if (!read_at(scratch, writer->buffer, part, writer->flushed))
			writer->failure = errno;
		writer->at = writer->buffer + part;
	}
	close(scratch);
}

/* Some file systems tell of a full disk only when the file is closed. */
static void put_in_place(struct writer *writer)
{
	int fd = writer->fd;

	writer->fd = -1;
	if (close(fd) || rename(writer->temporary, writer->path)) {
		writer->failure = errno;
		return;
	}
	free(writer->temporary);
	writer->temporary = NULL;
}

int writer_commit(struct writer *writer, struct tb_error *error)
{
	writer_flush(writer);
	if (writer->holds_back)
		stop_holding_back(writer, writer->flushed);
	if (!writer->failure && writer->temporary)
		put_in_place(writer);
	if (!writer->failure || writer->failure == EPIPE)
		return TB_OK;

	errno = writer->failure;
	return error_errno(error, "cannot write %s", writer->path ? writer->path : "the output");
}

void writer_close(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->holds_back)
		stop_holding_back(writer, 0);
	if (writer->path && writer->fd >= 0)
		close(writer->fd);
	if (writer->temporary)
		unlink(writer->temporary);
	free(writer->temporary);
	free(writer->path);
	free(writer);
}

int writer_open_scratch(struct writer **writer, struct tb_error *error)
{
	int fd = scratch_open(error);

	if (fd < 0)
		return fd;
	*writer = calloc(1, sizeof(**writer));
	if (!*writer) {
		close(fd);
		return error_memory(error);
	}
	(*writer)->at = (*writer)->buffer;
	(*writer)->fd = fd;
	return TB_OK;
}

int writer_end_scratch(struct writer *writer, int status, struct tb_error *error)
{
	int fd = writer->fd;

	if (!status)
		status = writer_commit(writer, error);
	writer_close(writer);
	if (status)
		close(fd);
	return status ? status : fd;
}
