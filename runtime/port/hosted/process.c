/* What a reader needs to turn this process's addresses into names. */
#include "hosted.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "../../intern.h"

#define EXECUTABLE_KEY "executable="
#define IMAGE_KEY "image="

/* Room for the key, three numbers and a build id, each with its space. */
#define IMAGE_PREFIX_BYTES \
	(sizeof(IMAGE_KEY) + 3 * (2 * sizeof(uintptr_t) + 1) + 2 * TB_BUILD_ID_MAX + 1)
#define PATH_BYTES (TB_STRING_MAX - IMAGE_PREFIX_BYTES)

/* How many loaded files are remembered as described. Any more are only slower. */
#define REMEMBERED 256u

struct loaded_image {
	uintptr_t start;
	uintptr_t end;
	uintptr_t bias;
	const unsigned char *build_id;
	uint32_t build_id_bytes;
};

struct tb_hosted_code tb_hosted_executable;

static TB_UNTRACED size_t padded(size_t bytes, size_t alignment)
{
	return (bytes + alignment - 1) & ~(alignment - 1);
}

static TB_UNTRACED void find_build_id(struct loaded_image *image, const unsigned char *notes,
				      size_t bytes, size_t alignment)
{
	size_t at = 0;

	while (at + sizeof(ElfW(Nhdr)) <= bytes) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);
		size_t value = padded(at + sizeof(*note) + note->n_namesz, alignment);

		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0 &&
		    note->n_descsz <= TB_BUILD_ID_MAX) {
			image->build_id = notes + value;
			image->build_id_bytes = note->n_descsz;
		}
		at = padded(value + note->n_descsz, alignment);
	}
}

static TB_UNTRACED struct loaded_image measure(uintptr_t bias, const ElfW(Phdr) * segments,
					       size_t count)
{
	struct loaded_image image = { .start = UINTPTR_MAX, .bias = bias };

	for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
		uintptr_t start = bias + segment->p_vaddr;

		if (segment->p_type == PT_NOTE)
			find_build_id(&image, (const unsigned char *)start, segment->p_memsz,
				      segment->p_align == 8 ? 8 : 4);
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		if (start < image.start)
			image.start = start;
		image.end = start + segment->p_memsz;
	}
	return image;
}

/* No printf, since this may run in a signal handler. */
static TB_UNTRACED char *put_hex(char *at, uintptr_t value, size_t least_digits)
{
	if (value > 0xf || least_digits > 1)
		at = put_hex(at, value >> 4, least_digits ? least_digits - 1 : 0);
	*at = "0123456789abcdef"[value & 0xf];
	return at + 1;
}

/* The reader will be in another folder. False if the path is too long. */
static TB_UNTRACED bool put_path(char *at, const char *path)
{
	size_t used = 0;

	if (*path != '/' && getcwd(at, PATH_BYTES - 1)) {
		used = strlen(at);
		at[used++] = '/';
	}
	if (strlen(path) >= PATH_BYTES - used)
		return false;
	memcpy(at + used, path, strlen(path) + 1);
	return true;
}

/*
 * Returns a string id that says how full the table is, or 0 if it is. The reader's images.h has the
 * form.
 */
static TB_UNTRACED uint32_t describe(const struct loaded_image *image, const char *path)
{
	const uintptr_t numbers[] = { image->start, image->end, image->bias };
	char property[TB_STRING_MAX + 1] = IMAGE_KEY;
	char *at = property + strlen(IMAGE_KEY);

	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++) {
		at = put_hex(at, numbers[i], 1);
		*at++ = ' ';
	}
	for (uint32_t i = 0; i < image->build_id_bytes; i++)
		at = put_hex(at, image->build_id[i], 2);
	if (!image->build_id_bytes)
		*at++ = '-';
	*at++ = ' ';
	return put_path(at, path) ? tb_intern(TB_STRING_PROPERTY, property, 0) : TB_STRING_ID(0);
}

/* The rest of the string table is for TB_LOG, however many processes join. */
static TB_UNTRACED bool within_share(uint32_t id)
{
	return id && id < TB_STRING_ID(tb_state.string_bytes / 2);
}

static bool share_spent;

static TB_UNTRACED void describe_within_share(const struct loaded_image *image, const char *path)
{
	if (!tb_arch_load(&share_spent) && !within_share(describe(image, path))) {
		tb_arch_store(&share_spent, true);
		tb_describe("images=some are not listed");
	}
}

static TB_UNTRACED void describe_executable(const struct loaded_image *image, bool in_header)
{
	char property[TB_STRING_MAX + 1] = EXECUTABLE_KEY;
	char *path = property + strlen(EXECUTABLE_KEY);
	ssize_t length = readlink("/proc/self/exe", path, PATH_BYTES);
	struct tb_header *header = tb_buffer();

	tb_hosted_executable = (struct tb_hosted_code){ image->start, image->end - image->start };
	if (in_header) {
		header->pid = (uint32_t)getpid();
		header->load_address = image->bias;
		header->build_id_bytes = image->build_id_bytes;
		if (image->build_id)
			memcpy(header->build_id, image->build_id, image->build_id_bytes);
	}

	if (length <= 0 || (size_t)length >= PATH_BYTES)
		return;
	if (in_header)
		tb_describe(property);
	describe_within_share(image, path);
}

/* The program itself has no name here, and the vDSO has no folder. */
static TB_UNTRACED int describe_loaded(struct dl_phdr_info *info, size_t size, void *in_header)
{
	struct loaded_image image = measure(info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);

	(void)size;
	if (!*info->dlpi_name)
		describe_executable(&image, *(const bool *)in_header);
	else if (strchr(info->dlpi_name, '/'))
		describe_within_share(&image, info->dlpi_name);
	return 0;
}

TB_UNTRACED void tb_hosted_describe_process(bool in_header)
{
	share_spent = false;
	dl_iterate_phdr(describe_loaded, &in_header);
}

/* The program itself comes first. */
static TB_UNTRACED int measure_first(struct dl_phdr_info *info, size_t size, void *image)
{
	(void)size;
	*(struct loaded_image *)image = measure(info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);
	return 1;
}

TB_UNTRACED bool tb_hosted_clashes_with(const struct tb_header *header)
{
	struct loaded_image image = { 0 };

	dl_iterate_phdr(measure_first, &image);
	return image.bias == header->load_address &&
	       (!image.build_id || image.build_id_bytes != header->build_id_bytes ||
		memcmp(image.build_id, header->build_id, image.build_id_bytes) != 0);
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/* Whether this file, at this address, is new to this buffer. */
static TB_UNTRACED bool is_new(const struct link_map *map)
{
	static uintptr_t remembered[REMEMBERED];
	uint64_t hash = tb_seal_step64_(map->l_addr, tb_state.generation);
	uintptr_t *cell;

	for (const char *at = map->l_name; *at; at++)
		hash = tb_seal_step64_(hash, (unsigned char)*at);
	cell = &remembered[(hash >> 32) % REMEMBERED];
	if (tb_arch_load(cell) == (uintptr_t)hash)
		return false;
	tb_arch_store(cell, (uintptr_t)hash);
	return true;
}

/* _dl_find_object() takes no lock. A library's mapping begins with its ELF header. */
TB_UNTRACED void tb_hosted_note_library(uintptr_t address)
{
	struct tb_hosted_thread *self = &tb_hosted_thread;
	struct dl_find_object found;
	const ElfW(Ehdr) * header;
	int saved_errno = errno;

	if (!tb_hosted_executable.size || _dl_find_object((void *)address, &found))
		return;
	header = found.dlfo_map_start;
	self->library.start = (uintptr_t)header;
	self->library.size = (uintptr_t)found.dlfo_map_end - (uintptr_t)header;
	self->library_read_at = self->read_at;
	tb_hosted_shorten_lease();

	if (is_new(found.dlfo_link_map) && !memcmp(header->e_ident, ELFMAG, SELFMAG)) {
		struct loaded_image image = measure(
			found.dlfo_link_map->l_addr,
			(const void *)((const char *)header + header->e_phoff), header->e_phnum);

		describe_within_share(&image, found.dlfo_link_map->l_name);
	}
	errno = saved_errno;
}

#else

/* Before glibc 2.35 no way to ask is safe in a signal handler; the look at exit has to do. */
TB_UNTRACED void tb_hosted_note_library(uintptr_t address)
{
	(void)address;
}

#endif

/* For libraries that were loaded late and called no function hook. */
static __attribute__((destructor)) TB_UNTRACED void describe_at_exit(void)
{
	if (tb_buffer() && tb_hosted_executable.size && !share_spent)
		tb_hosted_describe_process(false);
}
