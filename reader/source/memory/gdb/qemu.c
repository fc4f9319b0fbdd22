/* Translating a guest's virtual addresses once, so that they can be read under any page table. */
#include "reader/source/memory/gdb/qemu.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define GUEST_PAGE_BYTES 4096u
#define MAX_PAGES (1u << 20)

/* Returns 1 with the number that the command prints after `label`, 0 if none, or a status. */
static int look_up(struct gdb_target *target, const char *verb, uint64_t address, const char *label,
		   uint64_t *result, struct tb_error *error)
{
	char command[sizeof("gva2gpa 0x0123456789abcdef")];
	const char *found;
	int status;

	snprintf(command, sizeof(command), "%s 0x%" PRIx64, verb, address);
	status = gdb_monitor(target, command, error);
	found = strstr(target->printed, label);
	if (status || !found)
		return status;
	*result = strtoull(found + strlen(label), NULL, 16);
	return 1;
}

int qemu_is_ram(struct gdb_target *target, uint64_t address, struct tb_error *error)
{
	uint64_t host_address;

	return look_up(target, "gpa2hva", address, ") is ", &host_address, error);
}

static int find_frame(struct gdb_target *target, uint64_t page, uint64_t *frame,
		      struct tb_error *error)
{
	return look_up(target, "gva2gpa", page * GUEST_PAGE_BYTES, "gpa: ", frame, error);
}

static int find_frames(struct gdb_target *target, struct qemu_pages *pages, struct tb_error *error)
{
	int found = 1;

	pages->frames = calloc(pages->count, sizeof(*pages->frames));
	if (!pages->frames)
		return error_memory(error);
	for (size_t i = 0; found > 0 && i < pages->count; i++)
		found = find_frame(target, pages->first + i, &pages->frames[i], error);
	return found;
}

int qemu_find_pages(struct gdb_target *target, uint64_t address, uint64_t size,
		    struct qemu_pages *pages, struct tb_error *error)
{
	uint64_t first = address / GUEST_PAGE_BYTES;
	uint64_t last = (address + size - 1) / GUEST_PAGE_BYTES;
	uint64_t first_frame = 0, last_frame = 0;
	int found = last - first < MAX_PAGES ? find_frame(target, first, &first_frame, error) : 0;

	if (found > 0)
		found = find_frame(target, last, &last_frame, error);
	if (found <= 0 ||
	    (first_frame == first * GUEST_PAGE_BYTES && last_frame == last * GUEST_PAGE_BYTES))
		return found;

	*pages = (struct qemu_pages){ .first = first, .count = (size_t)(last - first + 1) };
	found = find_frames(target, pages, error);
	if (found <= 0) {
		free(pages->frames);
		*pages = (struct qemu_pages){ 0 };
	}
	return found;
}

uint64_t qemu_translate(const struct qemu_pages *pages, uint64_t address, size_t *size)
{
	uint64_t index = address / GUEST_PAGE_BYTES - pages->first;
	size_t offset = address % GUEST_PAGE_BYTES;

	if (index >= pages->count)
		return address;
	if (*size > GUEST_PAGE_BYTES - offset)
		*size = GUEST_PAGE_BYTES - offset;
	return pages->frames[index] + offset;
}
