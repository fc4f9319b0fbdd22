/* Finding a buffer in a device's memory, and touching no more of it than was asked for. */
#include "reader/source/memory/device.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/sysmacros.h>
#endif

#include "reader/source/buffer/finder.h"
#include "reader/source/memory/device_memory.h"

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

static int measure(struct device *device, const struct meta *meta, struct tb_error *error)
{
	struct stat facts;
	char folder[64];
	uint64_t map = 0;
	int status = meta_setting_number(meta, "map", &map, error);

	if (status)
		return status;
	if (fstat(device->fd, &facts))
		return error_errno(error, "%s", device->path);

	if (S_ISCHR(facts.st_mode)) {
		snprintf(folder, sizeof(folder), "/sys/dev/char/%u:%u",
			 (unsigned int)major(facts.st_rdev), (unsigned int)minor(facts.st_rdev));
		device->size = uio_map_size(folder, map);
		device->is_uio = device->size;
		device->map_offset = map * (uint64_t)sysconf(_SC_PAGESIZE);
	} else if (S_ISREG(facts.st_mode) && facts.st_size) {
		device->size = (uint64_t)facts.st_size;
	} else {
		return error_set(error, TB_E_INPUT, "%s: is empty, or cannot be mapped",
				 device->path);
	}

	if (meta_setting(meta, "map") && !device->is_uio)
		return error_set(error, TB_E_USAGE, "%s: is not a UIO device with a map %" PRIu64,
				 device->path, map);
	return TB_OK;
}

/* Where to look: at --offset alone, in the range of --scan, or in all of a device with a size. */
static int choose_span(const struct device *device, const struct meta *meta, struct span *span,
		       struct tb_error *error)
{
	int status = span_to_scan(meta, span, error);

	if (!status && meta_setting(meta, "offset")) {
		span->size = sizeof(struct tb_header);
		return meta_setting_size(meta, "offset", &span->start, error);
	}
	if (!status && !span->size && !device->size)
		return error_set(
			error, TB_E_USAGE,
			"%s: is a device with no size; say where its buffer is, with --offset "
			"ADDRESS or --scan START+SIZE",
			device->path);
	if (!span->size)
		span->size = device->size;
	return status;
}

/* Narrows the span to the buffer. */
static int locate(const struct device *device, struct meta *meta, struct span *span,
		  struct tb_error *error)
{
	struct memory *memory;
	struct region region;
	struct tb_error fault;
	int status = device_map(device, *span, &memory, error);

	if (status)
		return status;
	if (!meta_setting(meta, "offset"))
		status = find_buffer(meta, memory, span->start, span->size, &span->start, error);

	if (!status && region_open(&region, memory, span->start, &fault))
		status = error_set(error, fault.status, "%s: at 0x%" PRIx64 ": %s", meta->path,
				   span->start, fault.message);
	if (!status)
		span->size = region_bytes(&region);
	memory->close(memory);
	return status;
}

int device_open(const struct source_request *request, const char *path, struct source **source,
		struct tb_error *error)
{
	struct meta *meta = request->meta;
	struct device device = { .path = meta->path,
				 .writable = request->flags & (TB_OPEN_WRITE | TB_OPEN_DRAIN) };
	struct memory *memory;
	struct span span;
	int status;

	/* O_SYNC has /dev/mem map it uncached, as memory that another processor writes must be. */
	device.fd = open(path, (device.writable ? O_RDWR : O_RDONLY) | O_SYNC | O_CLOEXEC |
				       O_NOCTTY | O_NONBLOCK);
	if (device.fd < 0)
		return error_errno(error, "%s: cannot open", meta->path);

	meta->form = "device's memory";
	status = measure(&device, meta, error);
	if (!status)
		status = choose_span(&device, meta, &span, error);
	if (!status)
		status = locate(&device, meta, &span, error);
	if (!status)
		status = device_map(&device, span, &memory, error);
	close(device.fd);
	return status ? status : buffer_source_open(request, memory, span.start, source, error);
}

static int open_mem(const struct source_request *request, struct source **source,
		    struct tb_error *error)
{
	return device_open(request, request->address, source, error);
}

const struct source_type device_source = { .scheme = "mem", .open = open_mem };
