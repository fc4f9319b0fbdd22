/* What a reader needs to turn this process's addresses into names. */
#include "hosted.h"

#include <elf.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define EXECUTABLE_KEY "executable="

static TB_UNTRACED size_t padded(size_t bytes, size_t alignment)
{
	return (bytes + alignment - 1) & ~(alignment - 1);
}

static TB_UNTRACED void find_build_id(struct tb_header *header, const char *notes, size_t bytes,
				      size_t alignment)
{
	size_t at = 0;

	while (at + sizeof(ElfW(Nhdr)) <= bytes) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);
		size_t value = padded(at + sizeof(*note) + note->n_namesz, alignment);

		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0 &&
		    note->n_descsz <= TB_BUILD_ID_MAX) {
			memcpy(header->build_id, notes + value, note->n_descsz);
			header->build_id_bytes = note->n_descsz;
		}
		at = padded(value + note->n_descsz, alignment);
	}
}

/* The first object is the program itself. */
static TB_UNTRACED int describe_image(struct dl_phdr_info *image, size_t size, void *argument)
{
	struct tb_header *header = argument;

	(void)size;
	header->load_address = image->dlpi_addr;
	for (size_t i = 0; i < image->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &image->dlpi_phdr[i];

		if (segment->p_type == PT_NOTE)
			find_build_id(header, (const char *)(image->dlpi_addr + segment->p_vaddr),
				      segment->p_memsz, segment->p_align == 8 ? 8 : 4);
	}
	return 1;
}

TB_UNTRACED void tb_hosted_describe_process(void)
{
	char property[TB_STRING_MAX + 1] = EXECUTABLE_KEY;
	size_t room = TB_STRING_MAX - strlen(EXECUTABLE_KEY);
	ssize_t length = readlink("/proc/self/exe", property + strlen(EXECUTABLE_KEY), room);

	tb_buffer()->pid = (uint32_t)getpid();
	dl_iterate_phdr(describe_image, tb_buffer());
	if (length > 0 && (size_t)length < room)
		tb_describe(property);
}
