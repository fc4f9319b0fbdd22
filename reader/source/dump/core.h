/* ELF core files, of either size and byte order. */
#ifndef READER_SOURCE_DUMP_CORE_H
#define READER_SOURCE_DUMP_CORE_H

#include "reader/source/dump/ranges.h"

enum elf_kind {
	NOT_ELF,
	ELF_CORE,
	ELF_PROGRAM,
};

enum elf_kind elf_kind(const uint8_t *bytes, size_t size);

/* Adds the segments of the core in the ranges' file, of `size` bytes, as far as they are there. */
int core_load(struct meta *meta, struct ranges *ranges, uint64_t size, struct tb_error *error);

#endif
