/* Temporary files, and whole reads and writes. */
#include "reader/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int scratch_open(struct tb_error *error)
{
	const char *folder = getenv("TMPDIR");
	char path[PATH_MAX];
	int fd;

	if (!folder || !*folder)
		folder = "/tmp";
	snprintf(path, sizeof(path), "%s/tbuf-XXXXXX", folder);
	fd = mkstemp(path);
	if (fd < 0)
		return error_errno(error, "cannot make a temporary file in %s (TMPDIR moves it)",
				   folder);

	unlink(path);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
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
