/*
 * A core needs only its program headers read. That is done here and not by libelf, so that a core
 * that ends anywhere gives what it has, in any build.
 */
#include "reader/source/memory/dump/dump.h"

#include <inttypes.h>
#include <string.h>

#include "reader/base/integer.h"
#include "reader/os/file.h"

#define ELF_MAGIC "\177ELF"
#define CLASS_AT 4
#define CLASS_64 2
#define DATA_AT 5
#define DATA_BIG 2
#define TYPE_AT 16
#define TYPE_CORE 4u
#define SEGMENT_LOAD 1u
#define SEGMENT_NOTE 4u
#define COUNT_ELSEWHERE 0xffffu /* PN_XNUM: the first section header has it */
#define HEADER_BYTES 64u

/* Where the fields lie in the file's header, a section header and a program header. */
static const struct elf_layout {
	uint8_t word;
	uint8_t e_phoff, e_shoff, e_phentsize, e_phnum;
	uint8_t sh_info;
	uint8_t p_offset, p_vaddr, p_paddr, p_filesz, p_bytes;
} layouts[] = {
	{ 4, 28, 32, 42, 44, 28, 4, 8, 12, 16, 32 },
	{ 8, 32, 40, 54, 56, 44, 8, 16, 24, 32, 56 },
};

struct core {
	struct ranges *ranges;
	struct core_notes *notes;
	const struct elf_layout *layout;
	bool big_endian;
	uint64_t size;
	uint64_t needed; /* the size that it would have if it were whole */
};

static uint64_t word(const struct core *core, const uint8_t *bytes)
{
	return integer_at(bytes, core->layout->word, core->big_endian);
}

enum elf_kind elf_kind(const uint8_t *bytes, size_t size)
{
	if (size < HEADER_BYTES || memcmp(bytes, ELF_MAGIC, strlen(ELF_MAGIC)))
		return NOT_ELF;
	return integer_at(bytes + TYPE_AT, 2, bytes[DATA_AT] == DATA_BIG) == TYPE_CORE
		       ? ELF_CORE
		       : ELF_PROGRAM;
}

/* How many of `size` bytes at `offset` the file has. */
static uint64_t present(struct core *core, uint64_t offset, uint64_t size)
{
	uint64_t end = size > UINT64_MAX - offset ? UINT64_MAX : offset + size;

	if (size && end > core->needed)
		core->needed = end;
	if (offset >= core->size)
		return 0;
	return end < core->size ? size : core->size - offset;
}

static bool fetch(struct core *core, uint8_t *bytes, size_t size, uint64_t offset)
{
	return present(core, offset, size) == size &&
	       read_at(core->ranges->fd, bytes, size, offset);
}

static uint64_t count_segments(struct core *core, const uint8_t *header)
{
	const struct elf_layout *layout = core->layout;
	uint64_t count = integer_at(header + layout->e_phnum, 2, core->big_endian);
	uint8_t info[4];

	if (count == COUNT_ELSEWHERE &&
	    fetch(core, info, sizeof(info), word(core, header + layout->e_shoff) + layout->sh_info))
		count = integer_at(info, sizeof(info), core->big_endian);
	return count < RANGES_MAX ? count : RANGES_MAX;
}

static int add_segment(struct core *core, const uint8_t *segment, struct tb_error *error)
{
	const struct elf_layout *layout = core->layout;
	uint64_t offset = word(core, segment + layout->p_offset);
	uint64_t address = word(core, segment + layout->p_vaddr);
	uint64_t size = present(core, offset, word(core, segment + layout->p_filesz));
	uint64_t type = integer_at(segment, 4, core->big_endian);

	if (type == SEGMENT_NOTE && !core->notes->size)
		*core->notes = (struct core_notes){ offset, size, layout->word, core->big_endian };
	if (type != SEGMENT_LOAD)
		return TB_OK;

	/* A dump of physical memory may leave the virtual address out. */
	if (!address)
		address = word(core, segment + layout->p_paddr);
	return ranges_refer(core->ranges, address, size, offset, error);
}

int core_load(struct meta *meta, struct ranges *ranges, uint64_t size, struct core_notes *notes,
	      struct tb_error *error)
{
	struct core core = { .ranges = ranges, .notes = notes, .size = size };
	uint8_t header[HEADER_BYTES], segment[HEADER_BYTES];
	uint64_t table, stride, count;
	int status = TB_OK;

	if (!fetch(&core, header, sizeof(header), 0))
		return error_errno(error, "%s: cannot read", meta->path);
	core.layout = &layouts[header[CLASS_AT] == CLASS_64];
	core.big_endian = header[DATA_AT] == DATA_BIG;

	table = word(&core, header + core.layout->e_phoff);
	stride = integer_at(header + core.layout->e_phentsize, 2, core.big_endian);
	count = stride < core.layout->p_bytes ? 0 : count_segments(&core, header);
	for (uint64_t i = 0; !status && i < count; i++) {
		if (!fetch(&core, segment, core.layout->p_bytes, table + i * stride))
			break;
		status = add_segment(&core, segment, error);
	}

	if (core.needed > size)
		meta_warn(meta, "the core is cut short at byte %" PRIu64 " of at least %" PRIu64,
			  size, core.needed);
	return status;
}
