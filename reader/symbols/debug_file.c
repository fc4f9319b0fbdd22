/* The places in which gdb, too, looks for a debug file: by build id, then by .gnu_debuglink. */
#include "reader/symbols/debug_file.h"

#include "reader/base/array.h"
#include "reader/base/text.h"
#include "reader/os/file.h"

#ifdef HAVE_ELFUTILS

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdlib.h>

#define DEBUG_ROOT "/usr/lib/debug"
#define CRC32_POLYNOMIAL 0xedb88320u

struct debug_search {
	const unsigned char *build_id;
	int build_id_bytes;
	uint32_t checksum;
	struct file_info stripped;
	char **found;
};

static uint32_t checksum_of(const char *bytes, size_t size)
{
	uint32_t crc = ~0u;

	for (size_t i = 0; i < size; i++) {
		crc ^= (uint8_t)bytes[i];
		for (int bit = 0; bit < CHAR_BIT; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
	}
	return ~crc;
}

static bool belongs(const struct debug_search *search, Elf *elf)
{
	const void *bytes;
	size_t size;

	if (search->build_id_bytes > 0)
		return dwelf_elf_gnu_build_id(elf, &bytes) == search->build_id_bytes &&
		       !memcmp(bytes, search->build_id, (size_t)search->build_id_bytes);

	bytes = elf_rawfile(elf, &size);
	return bytes && checksum_of(bytes, size) == search->checksum;
}

static int try_path(const struct debug_search *search, const char *path)
{
	int fd = open_plain_file(path, NULL);
	bool good;
	Elf *elf;

	if (fd < 0)
		return -1;

	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	good = elf && !is_same_file(file_info(fd), search->stripped) && belongs(search, elf);
	elf_end(elf);
	if (!good) {
		file_close(fd);
		return -1;
	}
	*search->found = strdup(path);
	return fd;
}

static int by_build_id(const struct debug_search *search)
{
	char path[PATH_MAX];
	struct text text = text_in(path, sizeof(path));

	if (search->build_id_bytes <= 0)
		return -1;
	text_add(&text, DEBUG_ROOT "/.build-id/");
	for (int i = 0; i < search->build_id_bytes; i++)
		text_printf(&text, "%s%02x", i == 1 ? "/" : "", search->build_id[i]);
	text_add(&text, ".debug");
	return try_path(search, text_string(&text));
}

static int by_link(const struct debug_search *search, const char *stripped, const char *link)
{
	static const struct {
		const char *before;
		const char *after;
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_ROOT, "" } };
	char folder[PATH_MAX];
	char path[PATH_MAX];
	int fd = -1;

	if (!realpath(stripped, folder))
		return -1;
	*strrchr(folder, '/') = '\0';

	for (size_t i = 0; i < COUNT_OF(places) && fd < 0; i++) {
		struct text text = text_in(path, sizeof(path));

		text_printf(&text, "%s%s%s/%s", places[i].before, folder, places[i].after, link);
		fd = try_path(search, text_string(&text));
	}
	return fd;
}

int debug_file_find(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
		    const char *path, const char *link, GElf_Word checksum, char **found)
{
	struct debug_search search = { .checksum = checksum, .found = found };
	Dwarf_Addr debug_bias;
	GElf_Addr address;
	int fd;

	(void)user, (void)name, (void)base;

	/* With the DWARF loaded, this asks for what dwz split off. libdw finds that by itself. */
	dwfl_module_info(module, NULL, NULL, NULL, &debug_bias, NULL, NULL, NULL);
	if (debug_bias != (Dwarf_Addr)-1 || !path)
		return -1;
	search.stripped = path_info(path);
	if (!search.stripped.kind)
		return -1;

	search.build_id_bytes = dwfl_module_build_id(module, &search.build_id, &address);
	fd = by_build_id(&search);
	return fd < 0 && link ? by_link(&search, path, link) : fd;
}

#endif
