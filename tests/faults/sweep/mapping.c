/* Makes a moment of each look at a mapped file, which is no call to the system. */
#include "inject.h"
#include "reader/source/memory.h"

static struct memory plain;

int __real_mapped_open(const char *path, int fd, uint64_t offset, uint64_t size, bool writable,
		       struct memory **memory, struct tb_error *error);

static ptrdiff_t watched_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			      struct tb_error *error)
{
	inject_passes();
	return plain.read(memory, address, bytes, size, error);
}

static int watched_swap(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
			struct tb_error *error)
{
	inject_passes();
	return plain.swap(memory, address, old, value, error);
}

int __wrap_mapped_open(const char *path, int fd, uint64_t offset, uint64_t size, bool writable,
		       struct memory **memory, struct tb_error *error)
{
	int status = __real_mapped_open(path, fd, offset, size, writable, memory, error);

	if (status)
		return status;

	plain.read = (*memory)->read;
	(*memory)->read = watched_read;
	if ((*memory)->swap) {
		plain.swap = (*memory)->swap;
		(*memory)->swap = watched_swap;
	}
	return status;
}
