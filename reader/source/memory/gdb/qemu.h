/* A guest's physical memory, by the commands of QEMU's monitor. */
#ifndef READER_SOURCE_MEMORY_GDB_QEMU_H
#define READER_SOURCE_MEMORY_GDB_QEMU_H

#include "reader/source/memory/gdb/target.h"

/* Where a range of virtual addresses lies. Zeroed, it translates each address to itself. */
struct qemu_pages {
	uint64_t first; /* the number of the first virtual page */
	size_t count;
	uint64_t *frames; /* each page's physical address; the caller frees it */
};

/* Returns 1 if the physical address is in RAM, 0 if not, or a status. */
int qemu_is_ram(struct gdb_target *target, uint64_t address, struct tb_error *error);

/* Returns 1 if all of the range is mapped now, 0 with `pages` zeroed if not, or a status. */
int qemu_find_pages(struct gdb_target *target, uint64_t address, uint64_t size,
		    struct qemu_pages *pages, struct tb_error *error);

/* Gives the physical address, and shortens `size` to what lies in a row from there. */
uint64_t qemu_translate(const struct qemu_pages *pages, uint64_t address, size_t *size);

#endif
