/* What POSIX has no call for: holes, leases, locks that follow a descriptor, and UIO devices. */
#include "reader/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "reader/os/locks.h"
#include "reader/os/mapping.h"
#include "shared/buffer_file.h"

void file_find_data(int fd, uint64_t *start, uint64_t *end)
{
	off_t data = lseek(fd, (off_t)*start, SEEK_DATA);
	off_t hole = data < 0 ? -1 : lseek(fd, data, SEEK_HOLE);

	if ((data < 0 && errno == ENXIO) || (data >= 0 && (uint64_t)data >= *end)) {
		*start = *end;
	} else if (hole > data) {
		*start = (uint64_t)data;
		*end = (uint64_t)hole < *end ? (uint64_t)hole : *end;
	}
}

void file_release_space(int fd, uint64_t size)
{
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
}

bool file_has_writer(int fd)
{
	/* A writer that comes while we hold the lease raises a signal: make it a harmless one. */
	if (fcntl(fd, F_SETSIG, SIGURG))
		return false;
	if (fcntl(fd, F_SETLEASE, F_RDLCK))
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

bool process_runs(int pid)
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

uint64_t uio_map_size(const char *folder, uint64_t index)
{
	char path[PATH_MAX], text[32];
	uint64_t size = 0;
	FILE *file;

	snprintf(path, sizeof(path), "%s/maps/map%" PRIu64 "/size", folder, index);
	file = fopen(path, "r");
	if (!file)
		return 0;
	if (fgets(text, sizeof(text), file))
		size = strtoull(text, NULL, 16);
	fclose(file);
	return size;
}

uint64_t device_map_size(int fd, uint64_t index)
{
	struct stat file;
	char folder[64];

	if (fstat(fd, &file))
		return 0;
	snprintf(folder, sizeof(folder), "/sys/dev/char/%u:%u", major(file.st_rdev),
		 minor(file.st_rdev));
	return uio_map_size(folder, index);
}
