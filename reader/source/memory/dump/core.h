/* ELF core files, of either size and byte order. */
#ifndef READER_SOURCE_MEMORY_DUMP_CORE_H
#define READER_SOURCE_MEMORY_DUMP_CORE_H

#include "reader/source/memory/dump/ranges.h"

enum elf_kind {
	NOT_ELF,
	ELF_CORE,
	ELF_PROGRAM,
};

enum elf_kind elf_kind(const uint8_t *bytes, size_t size);

/* Where a core's first note segment lies, and how to read it. */
struct core_notes {
	uint64_t offset;
	uint64_t size;
	size_t word;
	bool big_endian;
};

/* Adds the segments of the core in the ranges' file, of `size` bytes, as far as they are there. */
int core_load(struct meta *meta, struct ranges *ranges, uint64_t size, struct core_notes *notes,
	      struct tb_error *error);

/*
 * A process's buffer is a shared mapping of a file, which its core usually leaves out but names.
 * Opens that file and warns that it did, if the buffer there is still that process's. Else -1.
 */
int core_open_buffer_file(struct meta *meta, int core_fd, const struct core_notes *notes);

#endif
