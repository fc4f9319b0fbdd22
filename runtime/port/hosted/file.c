/*
 * Claiming a buffer's file.
 *
 * Writers hold a shared flock for as long as they live. Whoever gets the exclusive one knows that
 * there is no writer, and keeps others waiting while it builds a new file and renames that over the
 * old. No file is ever shortened or reused, so a reader's mapping of the old one stays good.
 */
#include "hosted.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define TRY_AGAIN 1
#define PAUSE_NS 1000000
#define MAX_TRIES 10000
#define TEMPORARY_SUFFIX ".XXXXXX"

struct claim {
	const char *path;
	size_t bytes;
	int (*lay_out)(void *region, size_t bytes, void *argument);
	void *argument;

	/* What stands at the path now. */
	int fd;
	struct stat status;
	bool created;
};

static TB_UNTRACED int refused(const struct claim *claim, const char *action)
{
	return tb_hosted_fail(TB_ERR_SYSTEM, "%s: cannot %s: %s", claim->path, action,
			      strerror(errno));
}

static TB_UNTRACED int map(struct tb_hosted_file *file, const struct claim *claim, size_t bytes)
{
	void *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);

	if (region == MAP_FAILED)
		return refused(claim, "map it");
	file->region = region;
	file->bytes = bytes;
	return 0;
}

/* A store to a hole in a full file system would raise SIGBUS, so the file has no holes. */
static TB_UNTRACED int reserve_space(int fd, const struct claim *claim)
{
	struct rlimit limit;
	int error = EFBIG;

	/* Going over the limit would raise SIGXFSZ. */
	if (getrlimit(RLIMIT_FSIZE, &limit) || claim->bytes <= limit.rlim_cur) {
		do
			error = posix_fallocate(fd, 0, (off_t)claim->bytes);
		while (error == EINTR);
	}
	if (!error)
		return 0;

	errno = error;
	return tb_hosted_fail(
		TB_ERR_SYSTEM,
		"%s: cannot reserve %zu bytes: %s; lower TBUF_ENTRIES or use another folder",
		claim->path, claim->bytes, strerror(error));
}

static TB_UNTRACED int build(struct tb_hosted_file *file, const struct claim *claim)
{
	int error = flock(file->fd, LOCK_SH) ? refused(claim, "lock it") : 0;

	if (!error)
		error = reserve_space(file->fd, claim);
	if (!error)
		error = map(file, claim, claim->bytes);
	return error ? error : claim->lay_out(file->region, file->bytes, claim->argument);
}

static TB_UNTRACED int replace(struct tb_hosted_file *file, const struct claim *claim)
{
	char temporary[PATH_MAX + sizeof(TEMPORARY_SUFFIX)];
	char target[PATH_MAX];
	int error;

	/* A symbolic link stays, and its target is replaced. */
	if (!realpath(claim->path, target))
		return refused(claim, "resolve it");
	snprintf(temporary, sizeof(temporary), "%s" TEMPORARY_SUFFIX, target);
	file->fd = mkostemp(temporary, O_CLOEXEC);
	if (file->fd < 0)
		return refused(claim, "create a file beside it");

	error = build(file, claim);
	if (!error && rename(temporary, target))
		error = refused(claim, "replace it");
	if (error)
		unlink(temporary);
	return error;
}

static TB_UNTRACED int join(struct tb_hosted_file *file, struct claim *claim)
{
	/* Its owner could read all that we write. */
	if (claim->status.st_uid != geteuid())
		return tb_hosted_fail(TB_ERR_ARGUMENT,
				      "%s: another user is writing to it; name another file",
				      claim->path);

	file->fd = claim->fd;
	claim->fd = -1;
	return map(file, claim, (size_t)claim->status.st_size);
}

static TB_UNTRACED bool holds_buffer(int fd)
{
	uint32_t magic[2];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) && magic[0] == TB_MAGIC_0 &&
	       magic[1] == TB_MAGIC_1;
}

static TB_UNTRACED int not_a_buffer(const struct claim *claim)
{
	return tb_hosted_fail(
		TB_ERR_ARGUMENT,
		"%s: not a tbuf buffer, so it is left alone; remove it or name another file",
		claim->path);
}

/* An empty file stands in for a missing one, so that there is always something to lock. */
static TB_UNTRACED int open_present(struct claim *claim)
{
	bool exists = stat(claim->path, &claim->status) == 0;

	/* Merely opening a device or a FIFO can disturb it. */
	if (exists && !S_ISREG(claim->status.st_mode))
		return not_a_buffer(claim);

	claim->created = !exists;
	claim->fd = open(claim->path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
	return claim->fd < 0 ? refused(claim, "open it") : 0;
}

static TB_UNTRACED bool still_at_path(struct claim *claim)
{
	struct stat now;

	return fstat(claim->fd, &claim->status) == 0 && stat(claim->path, &now) == 0 &&
	       now.st_dev == claim->status.st_dev && now.st_ino == claim->status.st_ino;
}

/* A recorder is reading the buffer, and would miss a new one. */
static TB_UNTRACED bool must_keep(const struct claim *claim)
{
	const char *join = secure_getenv("TBUF_JOIN");

	return claim->status.st_size && join && *join;
}

static TB_UNTRACED int join_or_replace(struct tb_hosted_file *file, struct claim *claim,
				       bool *joined)
{
	int error;

	*joined = flock(claim->fd, LOCK_EX | LOCK_NB) != 0;
	if (*joined && flock(claim->fd, LOCK_SH | LOCK_NB))
		return errno == EWOULDBLOCK ? TRY_AGAIN : refused(claim, "lock it");
	if (!still_at_path(claim))
		return TRY_AGAIN;
	if (claim->status.st_size && !holds_buffer(claim->fd))
		return not_a_buffer(claim);
	if (!*joined && must_keep(claim)) {
		*joined = true;
		if (flock(claim->fd, LOCK_SH | LOCK_NB))
			return TRY_AGAIN;
	}
	if (*joined)
		return claim->status.st_size ? join(file, claim) : TRY_AGAIN;

	error = replace(file, claim);
	if (error && claim->created && !claim->status.st_size)
		unlink(claim->path);
	return error;
}

TB_UNTRACED int tb_hosted_file_open(struct tb_hosted_file *file, const char *path, size_t bytes,
				    int (*lay_out)(void *region, size_t bytes, void *argument),
				    void *argument, bool *joined)
{
	const struct timespec pause = { .tv_nsec = PAUSE_NS };

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		struct claim claim = { path, bytes, lay_out, argument, .fd = -1 };
		int result = open_present(&claim);

		if (!result)
			result = join_or_replace(file, &claim, joined);
		if (claim.fd >= 0)
			close(claim.fd);
		if (result != TRY_AGAIN)
			return result;
		nanosleep(&pause, NULL);
	}

	errno = EWOULDBLOCK;
	return tb_hosted_fail(TB_ERR_SYSTEM,
			      "%s: another process keeps it locked; name another file", path);
}

TB_UNTRACED void tb_hosted_file_close(struct tb_hosted_file *file)
{
	if (file->region)
		munmap(file->region, file->bytes);
	if (file->fd >= 0)
		close(file->fd);
	*file = (struct tb_hosted_file){ .fd = -1 };
}
