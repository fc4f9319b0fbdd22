/*
 * Claiming a buffer's file.
 *
 * Writers hold a shared flock for as long as they live. Whoever gets the exclusive one knows that
 * there is no writer, and keeps others waiting while it builds a new file and renames that over the
 * old. No file is ever shortened or laid out again, so a reader's mapping of the old one stays
 * good.
 *
 * A buffer with no writer is written on in, and not replaced, if a reader would miss the new one.
 */
#include "hosted.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "shared/buffer_file.h"

#define TRY_AGAIN 1
#define PAUSE_NS 1000000
#define MAX_TRIES 10000
#define TEMPORARY_SUFFIX ".tbuf-new"

struct claim {
	const char *path;
	size_t bytes;
	struct tb_hosted_request *request;

	/* What stands at the path now. */
	int fd;
	struct stat status;
	struct tb_header header; /* zeros if it is empty */
	char target[PATH_MAX];	 /* a symbolic link stays, and its target is replaced */
	bool created;
};

static TB_UNTRACED int refused(const struct claim *claim, const char *action)
{
	return tb_hosted_fail(TB_ERR_SYSTEM, "%s: cannot %s: %s", claim->path, action,
			      strerror(errno));
}

static TB_UNTRACED int map(struct tb_hosted_file *file, const struct claim *claim, size_t bytes)
{
	struct stat status;
	void *region;

	if (fstat(file->fd, &status))
		return refused(claim, "map it");
	region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
	if (region == MAP_FAILED)
		return refused(claim, "map it");

	file->device = status.st_dev;
	file->inode = status.st_ino;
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
	if (!error)
		error = claim->request->lay_out(file->region, file->bytes, &claim->request->config);
	return error;
}

/* The name is fixed, so that a process that is killed here again and again leaves only one. */
TB_UNTRACED int tb_hosted_create_temporary(const char *path, char temporary[TB_HOSTED_PATH_BYTES])
{
	snprintf(temporary, TB_HOSTED_PATH_BYTES, "%s" TEMPORARY_SUFFIX, path);
	unlink(temporary);
	return open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

static TB_UNTRACED int replace(struct tb_hosted_file *file, const struct claim *claim)
{
	char temporary[TB_HOSTED_PATH_BYTES];
	int error;

	claim->request->way = TB_HOSTED_CREATED;
	file->fd = tb_hosted_create_temporary(claim->target, temporary);
	if (file->fd < 0)
		return refused(claim, "create a file beside it");

	error = build(file, claim);
	if (!error && rename(temporary, claim->target))
		error = refused(claim, "replace it");
	if (error)
		unlink(temporary);
	return error;
}

static TB_UNTRACED int join(struct tb_hosted_file *file, struct claim *claim,
			    enum tb_hosted_way way)
{
	/* Its owner could read all that we write. */
	if (claim->status.st_uid != geteuid())
		return tb_hosted_fail(TB_ERR_ARGUMENT,
				      "%s: another user is writing to it; name another file",
				      claim->path);

	claim->request->way = way;
	file->fd = claim->fd;
	claim->fd = -1;
	return map(file, claim, (size_t)claim->status.st_size);
}

TB_UNTRACED bool tb_hosted_read_header(int fd, struct tb_header *header)
{
	*header = (struct tb_header){ 0 };
	return pread(fd, header, sizeof(*header), 0) > 0 && header->magic[0] == TB_MAGIC_0 &&
	       header->magic[1] == TB_MAGIC_1;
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

static TB_UNTRACED bool is_at(const struct claim *claim, const char *path)
{
	struct stat now;

	return stat(path, &now) == 0 && now.st_dev == claim->status.st_dev &&
	       now.st_ino == claim->status.st_ino;
}

/* A recorder has started this process, and would miss a new buffer. */
static TB_UNTRACED bool is_awaited(const struct claim *claim)
{
	const char *awaited = secure_getenv(TB_AWAITED_VARIABLE);
	char *path;

	return awaited && claim->status.st_size &&
	       strtoul(awaited, &path, 10) != claim->header.boot && *path == ':' &&
	       is_at(claim, path + 1);
}

static TB_UNTRACED bool is_followed(const struct claim *claim)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = TB_FOLLOWER_LOCK_BYTE, .l_len = 1 };

	return !fcntl(claim->fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* Whether the old buffer is as good as the new one would be. */
static TB_UNTRACED bool can_resume(const struct claim *claim)
{
	const struct tb_config *config = &claim->request->config;
	const struct tb_header *old = &claim->header;

	return claim->status.st_uid == geteuid() &&
	       !(claim->status.st_mode & (S_IRWXG | S_IRWXO)) &&
	       (size_t)claim->status.st_size == claim->bytes && old->version == TB_FORMAT_VERSION &&
	       old->word_size == sizeof(uintptr_t) && old->cpus == config->cpus &&
	       old->slots == config->slots && old->name_count == config->names &&
	       !((old->control ^ config->flags) & TB_CONTROL_DISCARD) &&
	       !((old->flags ^ config->flags) & TB_HEADER_LOW_IS_URGENT) &&
	       !tb_hosted_clashes_with(old);
}

/* The buffer at the path has no writer, and we hold the exclusive lock. */
static TB_UNTRACED int take_over(struct tb_hosted_file *file, struct claim *claim)
{
	const struct tb_header *old = &claim->header;
	const char *always_join = secure_getenv("TBUF_JOIN");
	bool awaited = is_awaited(claim);
	bool after_exec, resumes;
	int error = 0;

	if (claim->status.st_size && always_join && *always_join)
		return join(file, claim, TB_HOSTED_REJOINED);
	if (!realpath(claim->path, claim->target))
		return refused(claim, "resolve it");

	/* With no follower to drain it, a discarding ring may have no room for the new program. */
	after_exec = tb_hosted_wrote_before_exec(old);
	resumes = is_followed(claim) || (after_exec && !(old->control & TB_CONTROL_DISCARD));
	resumes = awaited || (resumes && can_resume(claim));

	if (tb_hosted_has_faulted(old) || (TB_WRITER_MARK(old) && !(after_exec && resumes)))
		error = tb_hosted_keep_crash(claim->fd, claim->target, resumes,
					     claim->request->crash);
	if (error)
		return error;
	if (!resumes)
		return replace(file, claim);
	return join(file, claim, awaited ? TB_HOSTED_REJOINED : TB_HOSTED_RESUMED);
}

static TB_UNTRACED int join_or_take_over(struct tb_hosted_file *file, struct claim *claim)
{
	bool has_writer = flock(claim->fd, LOCK_EX | LOCK_NB) != 0;
	int error;

	if (has_writer && flock(claim->fd, LOCK_SH | LOCK_NB))
		return errno == EWOULDBLOCK ? TRY_AGAIN : refused(claim, "lock it");
	if (fstat(claim->fd, &claim->status) || !is_at(claim, claim->path))
		return TRY_AGAIN;
	if (claim->status.st_size && !tb_hosted_read_header(claim->fd, &claim->header))
		return not_a_buffer(claim);
	if (has_writer)
		return claim->status.st_size ? join(file, claim, TB_HOSTED_JOINED) : TRY_AGAIN;

	error = take_over(file, claim);
	if (error && claim->created && !claim->status.st_size)
		unlink(claim->path);
	return error;
}

TB_UNTRACED int tb_hosted_file_open(struct tb_hosted_file *file, struct tb_hosted_request *request)
{
	const struct timespec pause = { .tv_nsec = PAUSE_NS };
	const struct tb_config *config = &request->config;
	const char *path = request->path;
	size_t bytes = TB_REGION_BYTES((size_t)config->cpus, config->slots, config->names,
				       config->string_bytes);

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		struct claim claim = { path, bytes, request, .fd = -1 };
		int result = open_present(&claim);

		if (!result)
			result = join_or_take_over(file, &claim);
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

TB_UNTRACED void tb_hosted_file_share(const struct tb_hosted_file *file)
{
	while (flock(file->fd, LOCK_SH) && errno == EINTR)
		continue;
}

TB_UNTRACED void tb_hosted_file_close(struct tb_hosted_file *file)
{
	if (file->region)
		munmap(file->region, file->bytes);
	if (file->fd >= 0)
		close(file->fd);
	*file = (struct tb_hosted_file){ .fd = -1 };
}
