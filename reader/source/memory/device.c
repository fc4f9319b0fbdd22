/* Finding a buffer in a device's memory, and touching no more of it than was asked for. */
#include "reader/source/memory/device.h"

#include <inttypes.h>

#include "reader/os/file.h"
#include "reader/os/mapping.h"
#include "reader/source/buffer/finder.h"
#include "reader/source/memory/device_memory.h"

static int measure(struct device *device, const struct meta *meta, struct tb_error *error)
{
	struct file_info file;
	uint64_t map = 0;
	int status = meta_setting_number(meta, "map", &map, error);

	if (status)
		return status;
	file = file_info(device->fd);
	if (!file.kind)
		return error_errno(error, "%s", device->path);

	if (file.kind == FILE_CHAR_DEVICE) {
		device->size = device_map_size(device->fd, map);
		device->is_uio = device->size;
		device->map_offset = map * page_size();
	} else if (file.kind == FILE_PLAIN && file.size) {
		device->size = file.size;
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
static int choose_span(const struct device *device, const struct meta *meta,
		       struct address_range *span, struct tb_error *error)
{
	int status = address_range_to_scan(meta, span, error);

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
static int locate(const struct device *device, struct meta *meta, struct address_range *span,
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
	struct address_range span;
	int status;

	device.fd = file_open(path, (device.writable ? FILE_WRITE : FILE_READ) | FILE_UNCACHED |
					    FILE_NO_WAIT);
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
	file_close(device.fd);
	return status ? status : buffer_source_open(request, memory, span.start, source, error);
}

static int open_mem(const struct source_request *request, struct source **source,
		    struct tb_error *error)
{
	return device_open(request, request->address, source, error);
}

const struct source_type device_source = { .scheme = "mem", .open = open_mem };
