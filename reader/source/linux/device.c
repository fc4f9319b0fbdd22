/* /dev/tbuf: the module's buffer, read through a mapping and changed through an ioctl. */
#include "reader/source/linux/linux.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <linux/major.h>

#include "shared/linux_ioctl.h"

struct module_device {
	struct memory memory;
	struct memory *mapped;
	const char *path;
	int fd;
};

/* Asked of sysfs, since a read or an ioctl could do anything to another driver. */
bool module_device_is(int fd)
{
	struct stat file;
	char path[64];
	char target[256];
	ptrdiff_t length;

	if (fstat(fd, &file) || !S_ISCHR(file.st_mode) || major(file.st_rdev) != MISC_MAJOR)
		return false;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u", MISC_MAJOR, minor(file.st_rdev));
	length = readlink(path, target, sizeof(target) - 1);
	if (length < 0)
		return false;
	target[length] = '\0';
	return strcmp(basename(target), "tbuf") == 0;
}

static ptrdiff_t device_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			     struct tb_error *error)
{
	struct memory *mapped = ((struct module_device *)memory)->mapped;

	return mapped->read(mapped, address, bytes, size, error);
}

static int device_swap(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
		       struct tb_error *error)
{
	struct module_device *device = (struct module_device *)memory;
	struct tb_swap swap = { .offset = address, .expected = old, .value = value };

	if (ioctl(device->fd, TB_IOCTL_SWAP, &swap))
		return error_errno(error, "%s: the module refused the change", device->path);
	return swap.found == old;
}

static int device_zero(struct memory *memory, uint64_t address, size_t size, struct tb_error *error)
{
	struct module_device *device = (struct module_device *)memory;
	struct tb_zero zero = { .offset = address, .bytes = size };

	if (ioctl(device->fd, TB_IOCTL_ZERO, &zero))
		return error_errno(
			error, "%s: the module refused to wipe the entries; load this release's",
			device->path);
	return TB_OK;
}

static void device_close(struct memory *memory)
{
	struct module_device *device = (struct module_device *)memory;

	device->mapped->close(device->mapped);
	free(device);
}

int module_source_open(const struct source_request *request, int fd, struct source **source,
		       struct tb_error *error)
{
	const char *path = request->meta->path;
	off_t bytes = lseek(fd, 0, SEEK_END);
	struct module_device *device;
	int status;

	if (bytes < 0)
		return error_errno(error, "%s: cannot tell the buffer's size", path);
	device = calloc(1, sizeof(*device));
	if (!device)
		return error_memory(error);

	status = mapped_open(path, fd, 0, (uint64_t)bytes, false, &device->mapped, error);
	if (status) {
		free(device);
		return status;
	}
	device->memory.read = device_read;
	device->memory.swap = request->flags & TB_OPEN_WRITE ? device_swap : NULL;
	device->memory.zero = request->flags & TB_OPEN_WRITE ? device_zero : NULL;
	device->memory.close = device_close;
	device->memory.live = true;
	device->path = path;
	device->fd = fd;

	status = buffer_source_open(request, &device->memory, 0, source, error);
	request->meta->form = "buffer of the Linux module";
	return status;
}
