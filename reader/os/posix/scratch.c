/* Temporary files. */
#include "reader/os/scratch.h"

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
