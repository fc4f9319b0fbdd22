/*
 * The project's calls to the system. mk/faults.mk has the linker wrap each one that is named here.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "inject.h"

/* A call that returns `failure` if a fault of that kind is due. */
#define FALLIBLE(kind, failure, type, name, parameters, arguments)                 \
	type __real_##name parameters;                                             \
	type __wrap_##name parameters                                              \
	{                                                                          \
		return inject_refuses(kind) ? (failure) : __real_##name arguments; \
	}

/* clang-format off */
FALLIBLE(FAULT_MEMORY, MAP_FAILED, void *, mmap64,
	 (void *at, size_t size, int access, int flags, int fd, off_t offset),
	 (at, size, access, flags, fd, offset))
FALLIBLE(FAULT_MEMORY, MAP_FAILED, void *, mmap,
	 (void *at, size_t size, int access, int flags, int fd, long offset),
	 (at, size, access, flags, fd, offset))
FALLIBLE(FAULT_DISK, -1, int, ftruncate64, (int fd, off_t size), (fd, size))
FALLIBLE(FAULT_DISK, ENOSPC, int, posix_fallocate, (int fd, long at, long size), (fd, at, size))
FALLIBLE(FAULT_DISK, -1, int, mkstemp64, (char *name), (name))
FALLIBLE(FAULT_DISK, -1, int, mkostemp64, (char *name, int flags), (name, flags))
FALLIBLE(FAULT_DISK, -1, int, mkostemp, (char *name, int flags), (name, flags))
FALLIBLE(FAULT_DISK, NULL, char *, mkdtemp, (char *name), (name))
FALLIBLE(FAULT_DISK, -1, int, rename, (const char *from, const char *to), (from, to))
/* clang-format on */

ssize_t __real_write(int fd, const void *bytes, size_t size);
ssize_t __real_pwrite64(int fd, const void *bytes, size_t size, off_t offset);
ssize_t __real_read(int fd, void *bytes, size_t size);
ssize_t __real_pread64(int fd, void *bytes, size_t size, off_t offset);
int __real_close(int fd);
int __real_nanosleep(const struct timespec *span, struct timespec *left);

static bool is_file(int fd)
{
	struct stat file;

	return inject_stage() && !fstat(fd, &file) && S_ISREG(file.st_mode);
}

static bool is_victim(int fd)
{
	const struct stage *stage = inject_stage();
	struct stat victim;
	struct stat file;

	return stage && stage->victim && !stat(stage->victim, &victim) && !fstat(fd, &file) &&
	       file.st_ino == victim.st_ino && file.st_dev == victim.st_dev;
}

ssize_t __wrap_write(int fd, const void *bytes, size_t size)
{
	return is_file(fd) && inject_refuses(FAULT_DISK) ? -1 : __real_write(fd, bytes, size);
}

ssize_t __wrap_pwrite64(int fd, const void *bytes, size_t size, off_t offset)
{
	return inject_refuses(FAULT_DISK) ? -1 : __real_pwrite64(fd, bytes, size, offset);
}

/* Some file systems tell of a full disk only now. A file with no name is past caring. */
int __wrap_close(int fd)
{
	struct stat file;
	bool written = is_file(fd) && !is_victim(fd) &&
		       (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && !fstat(fd, &file);
	int result = __real_close(fd);

	if (!written)
		return result;
	inject_note_size((uint64_t)file.st_size);
	return file.st_nlink && inject_refuses(FAULT_DISK) ? -1 : result;
}

ssize_t __wrap_read(int fd, void *bytes, size_t size)
{
	ssize_t got;

	inject_passes();
	got = __real_read(fd, bytes, size);
	if (got > 0 && is_victim(fd))
		inject_reading();
	return got;
}

ssize_t __wrap_pread64(int fd, void *bytes, size_t size, off_t offset)
{
	inject_passes();
	return __real_pread64(fd, bytes, size, offset);
}

/* A follower naps when it has nothing to do, so that is where its user gives up. */
int __wrap_nanosleep(const struct timespec *span, struct timespec *left)
{
	static unsigned int naps;
	const struct stage *stage = inject_stage();

	inject_passes();
	if (stage && ++naps == stage->last_nap)
		raise(SIGINT);
	return __real_nanosleep(span, left);
}
