/* Each question is asked by taking a lock that the writer would stand in the way of. */
#include "reader/source/activity.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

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
