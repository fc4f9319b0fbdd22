/* Writing, reading and mapping the temporary file that takes what does not fit in memory. */
#include "reader/os/spill.h"

#include "reader/os/mapping.h"
#include "reader/os/scratch.h"

int spill_write(struct spill_file *file, const void *bytes, size_t size, uint64_t offset,
		struct tb_error *error)
{
	if (file->fd < 0)
		file->fd = scratch_open(error);
	if (file->fd < 0)
		return file->fd;
	if (!write_at(file->fd, bytes, size, offset))
		return error_errno(error, "cannot %s a temporary file (TMPDIR moves it)",
				   file->action);
	return TB_OK;
}

int spill_read(const struct spill_file *file, void *bytes, size_t size, uint64_t offset,
	       struct tb_error *error)
{
	if (!read_at(file->fd, bytes, size, offset))
		return error_errno(error, "cannot read a temporary file back");
	return TB_OK;
}

int spill_map(struct spill_file *file, size_t size, bool writable, struct tb_error *error)
{
	char *mapping = map_file(file->fd, 0, size, writable);

	if (!mapping)
		return error_errno(error, "cannot map a temporary file");

	spill_unmap(file);
	file->mapping = mapping;
	file->mapped_bytes = size;
	return TB_OK;
}

void spill_unmap(struct spill_file *file)
{
	if (file->mapping)
		unmap_file(file->mapping, file->mapped_bytes);
	file->mapping = NULL;
	file->mapped_bytes = 0;
}

void spill_discard(const struct spill_file *file, uint64_t size)
{
	file_release_space(file->fd, size);
}

void spill_close(struct spill_file *file)
{
	spill_unmap(file);
	if (file->fd >= 0)
		file_close(file->fd);
}
