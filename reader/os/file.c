/* Paths, opening plain files, and whole reads and writes. */
#include "reader/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int open_plain_file(const char *path, struct tb_error *error)
{
	struct stat status;
	int fd;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return error_set(error, TB_E_INPUT, "%s is not a plain file", path);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? error_errno(error, "%s", path) : fd;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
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
