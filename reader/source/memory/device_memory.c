/* Reading a device's memory a word at a time, where memcpy would use whatever is fastest. */
#include "reader/source/memory/device_memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/os/mapping.h"

struct device_memory {
	struct memory memory;
	char *mapping;
	size_t mapped;
	uint64_t base; /* the address of the mapping's start */
	uint64_t end;
};

struct word_copy {
	char *to;
	const char *from;
	size_t size;
	volatile size_t done; /* it is read after a bus error too */
};

static void copy_by_words(void *argument)
{
	struct word_copy *copy = argument;

	for (size_t done = 0; done < copy->size; copy->done = done) {
		size_t skipped = (uintptr_t)(copy->from + done) % sizeof(uintptr_t);
		size_t count = sizeof(uintptr_t) - skipped;
		uintptr_t word =
			*(const volatile uintptr_t *)(const void *)(copy->from + done - skipped);

		if (count > copy->size - done)
			count = copy->size - done;
		memcpy(copy->to + done, (char *)&word + skipped, count);
		done += count;
	}
}

static ptrdiff_t device_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			     struct tb_error *error)
{
	struct device_memory *device = (struct device_memory *)memory;
	struct word_copy copy = { .to = bytes, .size = size };

	(void)error;
	if (address < device->base || address >= device->end)
		return 0;
	if (size > device->end - address)
		copy.size = (size_t)(device->end - address);

	copy.from = device->mapping + (address - device->base);
	guarded(copy_by_words, &copy);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return (ptrdiff_t)copy.done;
}

struct word_swap {
	volatile uint32_t *word;
	uint32_t old;
	uint32_t value;
	bool swapped;
};

/* A bus may have no atomic operation, so this is a load and a store, and can lose a race. */
static void load_and_store(void *argument)
{
	struct word_swap *swap = argument;

	swap->swapped = *swap->word == swap->old;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (swap->swapped)
		*swap->word = swap->value;
}

static int device_swap(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
		       struct tb_error *error)
{
	struct device_memory *device = (struct device_memory *)memory;
	struct word_swap swap = { .old = old, .value = value };

	if (address < device->base || address > device->end - sizeof(old) || address % sizeof(old))
		return error_set(error, TB_E_INPUT, "0x%" PRIx64 " is not a word of the device",
				 address);

	swap.word = (void *)(device->mapping + (address - device->base));
	if (!guarded(load_and_store, &swap))
		return error_set(error, TB_E_INPUT, "the device's memory at 0x%" PRIx64 " is gone",
				 address);
	return swap.swapped;
}

static void device_close(struct memory *memory)
{
	struct device_memory *device = (struct device_memory *)memory;

	unmap_file(device->mapping, device->mapped);
	free(device);
}

int device_map(const struct device *device, struct address_range span, struct memory **memory,
	       struct tb_error *error)
{
	uint64_t page = page_size();
	uint64_t limit = device->size ? device->size : INT64_MAX;
	struct device_memory made = {
		.memory = { .read = device_read,
			    .close = device_close,
			    .live = true,
			    .racy = true },
		.base = device->is_uio ? 0 : span.start / page * page,
	};
	struct device_memory *kept;

	if (span.start >= limit)
		return error_set(error, TB_E_USAGE, "%s: ends at 0x%" PRIx64 ", before 0x%" PRIx64,
				 device->path, limit, span.start);
	made.end = span.size < limit - span.start ? span.start + span.size : limit;
	made.mapped = (size_t)(made.end - made.base);
	made.memory.swap = device->writable ? device_swap : NULL;

	errno = ENOMEM;
	if (made.mapped == made.end - made.base)
		made.mapping = map_file(device->fd, made.base + device->map_offset, made.mapped,
					device->writable);
	if (!made.mapping)
		return error_set(error, TB_E_SYSTEM,
				 "%s: cannot map 0x%" PRIx64 " to 0x%" PRIx64
				 ": %s; check the range, "
				 "and that it is reserved from the kernel's own use",
				 device->path, span.start, made.end, strerror(errno));

	kept = malloc(sizeof(*kept));
	if (!kept) {
		unmap_file(made.mapping, made.mapped);
		return error_memory(error);
	}
	guard_install();
	*kept = made;
	*memory = &kept->memory;
	return TB_OK;
}
