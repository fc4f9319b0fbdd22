/* Paths and open files. */
#include "reader/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/os/monotonic.h"

static enum file_kind kind_of(mode_t mode)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return FILE_PLAIN;
	case S_IFDIR:
		return FILE_FOLDER;
	case S_IFIFO:
		return FILE_PIPE;
	case S_IFCHR:
		return FILE_CHAR_DEVICE;
	case S_IFBLK:
		return FILE_BLOCK_DEVICE;
	default:
		return FILE_OTHER;
	}
}

static struct file_info info_from(const struct stat *file)
{
	return (struct file_info){
		.kind = kind_of(file->st_mode),
		.size = (uint64_t)file->st_size,
		.volume = file->st_dev,
		.inode = file->st_ino,
		.changed_ns =
			(uint64_t)file->st_ctim.tv_sec * NS_PER_S + (uint64_t)file->st_ctim.tv_nsec,
	};
}

struct file_info path_info(const char *path)
{
	struct stat file;

	return stat(path, &file) ? (struct file_info){ 0 } : info_from(&file);
}

struct file_info file_info(int fd)
{
	struct stat file;

	return fstat(fd, &file) ? (struct file_info){ 0 } : info_from(&file);
}

bool path_is_writable(const char *path)
{
	return !access(path, W_OK);
}

static bool has_mode(const char *path, mode_t kind, mode_t rights)
{
	struct stat file;

	return !stat(path, &file) && (file.st_mode & (S_IFMT | rights)) == (kind | rights);
}

bool path_is_public(const char *path)
{
	char *real = realpath(path, NULL);
	bool is_public = real && has_mode(real, S_IFREG, S_IRGRP | S_IROTH);

	for (char *slash; is_public && (slash = strrchr(real, '/')) != real;) {
		*slash = '\0';
		is_public = has_mode(real, S_IFDIR, S_IXGRP | S_IXOTH);
	}
	free(real);
	return is_public;
}

void path_remove(const char *path)
{
	unlink(path);
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

int file_open(const char *path, unsigned int access)
{
	return open(path, (access & FILE_WRITE ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOCTTY |
				  (access & FILE_NO_WAIT ? O_NONBLOCK : 0) |
				  (access & FILE_UNCACHED ? O_SYNC : 0));
}

int file_duplicate(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

int open_plain_file(const char *path, struct tb_error *error)
{
	enum file_kind kind = path_info(path).kind;
	int fd;

	if (kind && kind != FILE_PLAIN)
		return error_set(error, TB_E_INPUT, "%s is not a plain file", path);
	fd = file_open(path, FILE_NO_WAIT);
	return fd < 0 ? error_errno(error, "%s", path) : fd;
}

bool file_close(int fd)
{
	return !close(fd);
}

int file_wait(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms);
}

bool file_has_hung_up(int fd)
{
	struct pollfd file = { .fd = fd };

	return poll(&file, 1, 0) > 0 && (file.revents & (POLLERR | POLLHUP | POLLNVAL));
}

ptrdiff_t file_read(int fd, void *bytes, size_t size)
{
	return read(fd, bytes, size);
}

ptrdiff_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	ssize_t got;

	do
		got = pread(fd, bytes, size, (off_t)offset);
	while (got < 0 && errno == EINTR);
	return got;
}

/* Counts one transfer into `*done`. False if there is no point in another. */
static bool advance(ssize_t moved, size_t *done)
{
	if (moved > 0)
		*done += (size_t)moved;
	else if (!moved)
		errno = EIO;
	return moved > 0 || errno == EINTR;
}

bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		if (advance(write(fd, (const char *)bytes + done, size - done), &done))
			continue;
		if (errno != EAGAIN)
			return false;
		poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
	}
	return true;
}

bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;)
		if (!advance(pwrite(fd, (const char *)bytes + done, size - done,
				    (off_t)(offset + done)),
			     &done))
			return false;
	return true;
}

bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;)
		if (!advance(pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)),
			     &done))
			return false;
	return true;
}

uint64_t file_size(int fd)
{
	struct file_info file = file_info(fd);
	off_t at, end;

	if (file.kind != FILE_BLOCK_DEVICE)
		return file.size;

	at = lseek(fd, 0, SEEK_CUR);
	end = lseek(fd, 0, SEEK_END);
	lseek(fd, at, SEEK_SET);
	return end < 0 ? 0 : (uint64_t)end;
}

bool file_resize(int fd, uint64_t size)
{
	return !ftruncate(fd, (off_t)size);
}

bool file_is_at_start(int fd)
{
	return !lseek(fd, 0, SEEK_CUR);
}

bool file_rewind(int fd)
{
	return !lseek(fd, 0, SEEK_SET);
}

bool file_is_terminal(int fd)
{
	return isatty(fd);
}
