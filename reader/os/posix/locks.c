/* File locks. To find out whether a file has a writer, try a lock that conflicts with its lock. */
#include "reader/os/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "reader/os/file.h"
#include "shared/buffer_file.h"

static bool lock_is_refused(int fd, int lock)
{
	if (flock(fd, lock | LOCK_NB))
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

void file_announce_recorder(int fd)
{
	flock(fd, LOCK_EX | LOCK_NB);
}

bool file_has_recorder(int fd)
{
	return lock_is_refused(fd, LOCK_SH);
}

bool file_has_tracer(int fd)
{
	return lock_is_refused(fd, LOCK_EX);
}

void file_find_tracer(int fd, int *pid)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = TB_WRITER_LOCK_BYTE, .l_len = 1 };

	if (!fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK && lock.l_pid > 0)
		*pid = lock.l_pid;
}

bool file_was_left_open(int fd)
{
	struct tb_header header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) && TB_WRITER_MARK(&header);
}

bool file_was_replaced(int fd, const char *path)
{
	struct file_info opened = file_info(fd);
	struct file_info named = path_info(path);

	return opened.kind && named.kind && !is_same_file(opened, named);
}

void file_lock_range(int fd, uint64_t offset, uint32_t size, bool locked)
{
	struct flock lock = { .l_type = locked ? F_WRLCK : F_UNLCK,
			      .l_start = (off_t)offset,
			      .l_len = size };

	fcntl(fd, F_SETLKW, &lock);
}
