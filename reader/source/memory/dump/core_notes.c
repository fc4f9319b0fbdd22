/* What the notes of a Linux process's core say of a buffer that its segments leave out. */
#include <stdlib.h>
#include <string.h>

#include "reader/base/integer.h"
#include "reader/os/file.h"
#include "reader/source/memory/dump/dump.h"

#define MAX_NOTE_BYTES (32u << 20)
#define NOTE_HEADER_BYTES 12u
#define NOTE_THREAD 1u	       /* NT_PRSTATUS */
#define NOTE_FILES 0x46494c45u /* NT_FILE */

/* A thread's id follows its signal's details, and two words of masks. */
#define THREAD_ID_AT(word) (16 + 2 * (word))

/* The list of files has a count and a page size, three words for each mapping, then their paths. */
#define PATHS_AT(word, count) ((2 + 3 * (count)) * (word))

struct elf_notes {
	const struct core_notes *form;
	uint8_t *bytes; /* a zero follows them */
	size_t size;
};

struct elf_note {
	const uint8_t *bytes;
	size_t size;
};

static uint64_t padded(uint64_t size)
{
	return (size + 3) & ~3ull;
}

/* Steps through the notes of one type: start with `*cursor` 0. */
static bool next_note(const struct elf_notes *notes, uint32_t type, uint64_t *cursor,
		      struct elf_note *note)
{
	bool big_endian = notes->form->big_endian;

	while (*cursor + NOTE_HEADER_BYTES <= notes->size) {
		const uint8_t *header = notes->bytes + *cursor;
		uint64_t start =
			*cursor + NOTE_HEADER_BYTES + padded(integer_at(header, 4, big_endian));
		uint64_t size = integer_at(header + 4, 4, big_endian);

		*cursor = start + padded(size);
		if (start + size <= notes->size && integer_at(header + 8, 4, big_endian) == type) {
			*note = (struct elf_note){ notes->bytes + start, (size_t)size };
			return true;
		}
	}
	return false;
}

static bool has_thread(const struct elf_notes *notes, uint32_t id)
{
	size_t at = THREAD_ID_AT(notes->form->word);
	struct elf_note note;

	for (uint64_t cursor = 0; next_note(notes, NOTE_THREAD, &cursor, &note);)
		if (note.size >= at + 4 &&
		    integer_at(note.bytes + at, 4, notes->form->big_endian) == id)
			return true;
	return false;
}

static int open_if_ours(struct meta *meta, const struct elf_notes *notes, const char *path)
{
	int fd = open_plain_file(path, NULL);
	struct tb_header header;

	if (fd < 0)
		return -1;

	/* The files of procfs claim to be empty, and reading one can have effects. */
	if (file_size(fd) && read_at(fd, &header, sizeof(header), 0) &&
	    header.magic[0] == TB_MAGIC_0 && header.magic[1] == TB_MAGIC_1) {
		if (has_thread(notes, header.pid))
			return fd;
		meta_warn(meta, "%s now holds another process's buffer, or one that it shared",
			  path);
	}
	file_close(fd);
	return -1;
}

static int search_files(struct meta *meta, const struct elf_notes *notes)
{
	size_t word = notes->form->word;
	uint64_t cursor = 0, count;
	struct elf_note files;

	if (!next_note(notes, NOTE_FILES, &cursor, &files) || files.size < word)
		return -1;
	count = integer_at(files.bytes, word, notes->form->big_endian);
	if (count > files.size)
		return -1;

	for (uint64_t at = PATHS_AT(word, count); count-- && at < files.size;) {
		const char *path = (const char *)files.bytes + at;
		int fd = open_if_ours(meta, notes, path);

		if (fd >= 0) {
			meta_warn(
				meta,
				"the core leaves the process's buffer out, so this is what is now in "
				"%s, which it had mapped",
				path);
			return fd;
		}
		at += strlen(path) + 1;
	}
	return -1;
}

int core_open_buffer_file(struct meta *meta, int core_fd, const struct core_notes *form)
{
	struct elf_notes notes = { form, NULL,
				   form->size < MAX_NOTE_BYTES ? (size_t)form->size
							       : MAX_NOTE_BYTES };
	int fd = -1;

	notes.bytes = calloc(1, notes.size + 1);
	if (notes.bytes && read_at(core_fd, notes.bytes, notes.size, form->offset))
		fd = search_files(meta, &notes);
	free(notes.bytes);
	return fd;
}
