/* A file or a device, mapped. It may shrink, so every access is guarded. */
#include "reader/source/memory.h"

#include <stdlib.h>
#include <string.h>

#include "reader/os/mapping.h"

struct mapped {
	struct memory memory;
	const char *path;
	uint8_t *map;
	size_t map_size;
	uint64_t map_start; /* the address of map[0] */
	uint64_t start;
	uint64_t end;
};

struct copy {
	void *to;
	const uint8_t *from;
	size_t size;
};

static void copy_out(void *argument)
{
	const struct copy *copy = argument;

	if (copy->size == 8 && (uintptr_t)copy->from % 8 == 0 && sizeof(uintptr_t) == 8) {
		uintptr_t word = __atomic_load_n((const uintptr_t *)(const void *)copy->from,
						 __ATOMIC_ACQUIRE);

		memcpy(copy->to, &word, sizeof(word));
	} else {
		memcpy(copy->to, copy->from, copy->size);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	}
}

static bool guarded_copy(void *to, const uint8_t *from, size_t size)
{
	return guarded(copy_out, &(struct copy){ to, from, size });
}

static ptrdiff_t mapped_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			     struct tb_error *error)
{
	struct mapped *mapped = (struct mapped *)memory;
	size_t page;
	size_t at;
	size_t done = 0;

	(void)error;
	if (address < mapped->start || address >= mapped->end)
		return 0;
	if (size > mapped->end - address)
		size = (size_t)(mapped->end - address);
	at = (size_t)(address - mapped->map_start);
	if (guarded_copy(bytes, mapped->map + at, size))
		return (ptrdiff_t)size;

	/* The file has shrunk. Give the pages that are left. */
	page = page_size();
	while (done < size) {
		size_t step = page - (at + done) % page;

		step = step < size - done ? step : size - done;
		if (!guarded_copy((uint8_t *)bytes + done, mapped->map + at + done, step))
			break;
		done += step;
	}
	return (ptrdiff_t)done;
}

static const void *mapped_locate(struct memory *memory, uint64_t address, size_t size)
{
	struct mapped *mapped = (struct mapped *)memory;

	if (address < mapped->start || address >= mapped->end || size > mapped->end - address)
		return NULL;
	return mapped->map + (address - mapped->map_start);
}

struct swap {
	uint8_t *word;
	uint32_t old;
	uint32_t value;
	bool swapped;
};

/* It releases, so as T in runtime/ring.h it frees no slot that is still being copied. */
static void swap_aligned(void *argument)
{
	struct swap *swap = argument;

	swap->swapped = __sync_bool_compare_and_swap((uint32_t *)(void *)swap->word, swap->old,
						     swap->value);
}

/* A buffer at an odd place in a file is a dump, which nothing else is writing. */
static void swap_unaligned(void *argument)
{
	struct swap *swap = argument;

	swap->swapped = !memcmp(swap->word, &swap->old, sizeof(swap->old));
	if (swap->swapped)
		memcpy(swap->word, &swap->value, sizeof(swap->value));
}

static int mapped_swap(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
		       struct tb_error *error)
{
	struct mapped *mapped = (struct mapped *)memory;
	struct swap swap = { .old = old, .value = value };

	if (address < mapped->start || address >= mapped->end || mapped->end - address < 4)
		return error_set(error, TB_E_INPUT,
				 "%s: that part of the buffer is not in the file", mapped->path);

	swap.word = mapped->map + (address - mapped->map_start);
	if (!guarded(address % sizeof(old) ? swap_unaligned : swap_aligned, &swap))
		return error_set(error, TB_E_INPUT, "%s: the file has shrunk, or its disk is full",
				 mapped->path);
	return swap.swapped;
}

static void zero_bytes(void *argument)
{
	const struct copy *copy = argument;

	memset(copy->to, 0, copy->size);
}

static int mapped_zero(struct memory *memory, uint64_t address, size_t size, struct tb_error *error)
{
	struct mapped *mapped = (struct mapped *)memory;
	struct copy copy = { .to = (void *)(uintptr_t)mapped_locate(memory, address, size),
			     .size = size };

	if (!copy.to || !guarded(zero_bytes, &copy))
		return error_set(error, TB_E_INPUT,
				 "%s: the file is cut short, or its disk is full", mapped->path);
	return TB_OK;
}

static void mapped_close(struct memory *memory)
{
	struct mapped *mapped = (struct mapped *)memory;

	unmap_file(mapped->map, mapped->map_size);
	free(mapped);
}

int mapped_open(const char *path, int fd, uint64_t offset, uint64_t size, bool writable,
		struct memory **memory, struct tb_error *error)
{
	uint64_t slack = offset % page_size();
	struct mapped *mapped;
	void *map;

	if (size > SIZE_MAX / 2 || offset > INT64_MAX)
		return error_set(error, TB_E_INPUT, "%s: too large to map on this machine", path);

	map = map_file(fd, offset - slack, (size_t)(size + slack), writable);
	if (!map)
		return error_errno(error, "%s: cannot map it", path);

	mapped = malloc(sizeof(*mapped));
	if (!mapped) {
		unmap_file(map, (size_t)(size + slack));
		return error_memory(error);
	}

	guard_install();
	*mapped = (struct mapped){
		.memory = { .read = mapped_read,
			    .swap = writable ? mapped_swap : NULL,
			    .zero = writable ? mapped_zero : NULL,
			    .locate = mapped_locate,
			    .close = mapped_close,
			    .live = true },
		.path = path,
		.map = map,
		.map_size = (size_t)(size + slack),
		.map_start = offset - slack,
		.start = offset,
		.end = offset + size,
	};
	*memory = &mapped->memory;
	return TB_OK;
}
