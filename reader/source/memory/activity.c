/* Most questions are asked by trying a lock that the writer would stand in the way of. */
#include "reader/source/memory/activity.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shared/buffer_file.h"

static bool lock_is_refused(int fd, int lock)
{
	if (flock(fd, lock | LOCK_NB))
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

bool file_has_recorder(int fd)
{
	return lock_is_refused(fd, LOCK_SH);
}

bool file_has_tracer(int fd)
{
	return lock_is_refused(fd, LOCK_EX);
}

bool file_has_writer(int fd)
{
#ifdef F_SETLEASE
	/* A writer that comes while we hold the lease raises a signal: make it a harmless one. */
	if (fcntl(fd, F_SETSIG, SIGURG))
		return false;
	if (fcntl(fd, F_SETLEASE, F_RDLCK))
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
#else
	(void)fd;
#endif
	return false;
}

void file_find_tracer(int fd, pid_t *pid)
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

bool process_runs(pid_t pid)
{
	struct pollfd ended = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	bool runs = ended.fd >= 0 && poll(&ended, 1, 0) <= 0;

	if (ended.fd >= 0)
		close(ended.fd);
	return runs;
}

/* If it fails, the next writer replaces the file, and file_was_replaced() says so. */
void file_announce_follower(int fd)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = TB_FOLLOWER_LOCK_BYTE, .l_len = 1 };

	fcntl(fd, F_OFD_SETLK, &lock);
}

bool file_was_replaced(int fd, const char *path)
{
	struct stat opened;
	struct stat named;

	return !fstat(fd, &opened) && !stat(path, &named) &&
	       (opened.st_dev != named.st_dev || opened.st_ino != named.st_ino);
}
