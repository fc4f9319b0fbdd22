/*
 * Keeping a buffer whose writer crashed. There are two names for such buffers, so a crash loop
 * fills no disk, and it cannot push out the crash that began it.
 */
#include "hosted.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_SUFFIX ".first-crash"
#define LAST_SUFFIX ".last-crash"

TB_UNTRACED bool tb_hosted_has_faulted(const struct tb_header *header)
{
	return (header->control & TB_CONTROL_FROZEN) && header->freeze_reason == TB_FREEZE_FAULT;
}

/* Removes what stands at `path` only if that is a buffer. */
static TB_UNTRACED void remove_buffer(const char *path)
{
	struct tb_header header;
	struct stat file;
	int fd;

	if (lstat(path, &file) || !S_ISREG(file.st_mode))
		return;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (tb_hosted_read_header(fd, &header))
		unlink(path);
	close(fd);
}

static TB_UNTRACED bool copy_bytes(int from, int to)
{
	struct rlimit limit;
	struct stat file;
	off_t at = 0;

	if (fstat(from, &file))
		return false;

	/* Going over the limit would raise SIGXFSZ. */
	errno = EFBIG;
	if (!getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)file.st_size > limit.rlim_cur)
		return false;
	while (at < file.st_size)
		if (sendfile(to, from, &at, (size_t)(file.st_size - at)) <= 0 && errno != EINTR)
			return false;
	return true;
}

/* The copy gets its name once it is whole, and never in place of another file. */
static TB_UNTRACED bool copy(int from, const char *path, const char *kept)
{
	char temporary[TB_HOSTED_PATH_BYTES];
	int to = tb_hosted_create_temporary(path, temporary);
	bool copied = to >= 0 && copy_bytes(from, to) && !rename(temporary, kept);
	int saved_errno = errno;

	if (to >= 0)
		close(to);
	if (to >= 0 && !copied)
		unlink(temporary);
	errno = saved_errno;
	return copied;
}

TB_UNTRACED int tb_hosted_keep_crash(int fd, const char *path, bool stays_in_use,
				     char kept[TB_HOSTED_PATH_BYTES])
{
	struct stat file;

	snprintf(kept, TB_HOSTED_PATH_BYTES, "%s" FIRST_SUFFIX, path);
	if (!lstat(kept, &file)) {
		snprintf(kept, TB_HOSTED_PATH_BYTES, "%s" LAST_SUFFIX, path);
		remove_buffer(kept);
	}

	errno = EEXIST;
	if (lstat(kept, &file) && ((!stays_in_use && !link(path, kept)) || copy(fd, path, kept)))
		return 0;
	return tb_hosted_fail(TB_ERR_SYSTEM,
			      "%s: holds the trace of a crash, and cannot keep it as %s: %s; "
			      "move it away",
			      path, kept, strerror(errno));
}
