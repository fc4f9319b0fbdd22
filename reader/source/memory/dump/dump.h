/*
 * A dump is any file that may hold a buffer: a raw image, an ELF core, UF2 or text. Each way to
 * read the file yields ranges of memory, which are searched, and the best reading is kept.
 */
#ifndef READER_SOURCE_MEMORY_DUMP_DUMP_H
#define READER_SOURCE_MEMORY_DUMP_DUMP_H

#include "reader/source/buffer/finder.h"
#include "reader/source/input.h"
#include "reader/source/memory/dump/ranges.h"

#define DUMP_ADVICE "check that it covers the buffer's addresses, and was taken after tracing began"

/* The largest file that is loaded whole, to join its lines or to undo a text-mode copy. */
#define DUMP_MAX_LOADED_BYTES (64u << 20)

/* The state of a sample of a buffer's written slots. */
struct seal_count {
	uint64_t sealed;
	uint64_t broken; /* the seal fails, or only a part of the slot is in the dump */
	uint64_t absent; /* no part of the slot is in the dump */
	uint64_t holes;	 /* gaps between the dump's ranges within the buffer */
	bool whole;	 /* the dump reaches the buffer's last byte */
};

/* One way to read the file, and what was found that way. */
struct dump_reading {
	const char *form;
	const char *advice; /* for the error, if there is no buffer */
	bool raw;	    /* addresses are offsets in the file */
	struct ranges *ranges;
	struct finder finder;
};

struct dump {
	struct meta *meta;
	struct input *input;
	int fd;
	int buffer_fd; /* of a file that a core names, or -1 */
	uint64_t size;
	struct dump_reading best;
};

/* reading.c */

/* Visits the stretches of addresses that may hold more than zeros or a repeated row. */
typedef int stretch_visitor(struct dump_reading *reading, void *user, uint64_t start, uint64_t end,
			    struct tb_error *error);
int reading_walk(struct dump_reading *reading, stretch_visitor *visit, void *user,
		 struct tb_error *error);

/* Finishes the reading's ranges, and searches them for buffers. */
int reading_scan(struct dump_reading *reading, uint64_t file_size, struct tb_error *error);

/* After the scan: counts the seals of the buffer that has most, or gives zeros if there is none. */
int reading_count_seals(const struct dump_reading *reading, struct seal_count *count,
			struct tb_error *error);

void reading_free(struct dump_reading *reading);

/* Moves the reading to dump->best, and frees the one that was there. */
void dump_keep(struct dump *dump, struct dump_reading *reading);

/* The whole file and a zero after it, for the caller to free. At most DUMP_MAX_LOADED_BYTES. */
int dump_load(const struct dump *dump, char **bytes, struct tb_error *error);

/* text_search.c */

/* Whether an input that begins with these bytes is worth reading as text. */
bool dump_is_text(const uint8_t *bytes, size_t size);

/* Keeps the best reading of a text. Fails if that has a buffer but is mostly misread. */
int dump_try_text(struct dump *dump, struct tb_error *error);

/* text_mode.c */

/*
 * If a copy in text mode has changed this binary file, keeps a repaired reading or fails with that
 * cause. Otherwise does nothing. `start` holds the first bytes of the file.
 */
int dump_undo_text_mode(struct dump *dump, const uint8_t *start, size_t size,
			struct tb_error *error);

/* uf2.c */

bool uf2_is_block(const uint8_t *bytes, size_t size);

/* Adds the blocks of the UF2 file of `size` bytes that the ranges were opened on. */
int uf2_load(struct meta *meta, struct ranges *ranges, uint64_t size, struct tb_error *error);

/* core.c and core_notes.c: ELF cores of either word size and byte order. */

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
