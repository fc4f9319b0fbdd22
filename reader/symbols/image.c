/* An ELF file's symbols and sections, through elfutils. */
#include "reader/symbols/image.h"

#ifdef HAVE_ELFUTILS

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/array.h"
#include "reader/os/file.h"
#include "reader/symbols/debug_file.h"
#include "reader/symbols/debug_lines.h"

struct named_code {
	struct image_symbol symbol;
	int binding;
};

struct image {
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Ehdr header;
	uint64_t origin; /* where elfutils has put the file's address 0 */
	uint64_t code_start;
	uint64_t code_end;
	ARRAY(struct named_code) functions; /* by address */
	struct debug_lines *lines;
	bool sought_lines;
};

/* The standard search for debug files would ask a debuginfod server. */
static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = debug_file_find,
	.section_address = dwfl_offline_section_address,
};

static Elf_Scn *find_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return NULL;
	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, header)) {
		const char *found = elf_strptr(image->elf, names, header->sh_name);

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

/* A kernel places a module's other sections as it likes, so only its .text can be resolved. */
static void find_code(struct image *image)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	if (image->header.e_type == ET_REL) {
		if (find_section(image, ".text", &header)) {
			image->origin += header.sh_addr;
			image->code_end = header.sh_size;
		}
		return;
	}

	image->code_start = UINT64_MAX;
	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header)) {
		if (!(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (header.sh_addr < image->code_start)
			image->code_start = header.sh_addr;
		if (header.sh_addr + header.sh_size > image->code_end)
			image->code_end = header.sh_addr + header.sh_size;
	}
}

/* False for one that the file only refers to. */
static bool read_symbol(const struct image *image, int index, struct image_symbol *symbol,
			GElf_Sym *raw)
{
	GElf_Word section;
	GElf_Addr address;
	const char *name =
		dwfl_module_getsym_info(image->module, index, raw, &address, &section, NULL, NULL);

	if (!name || !*name || section == SHN_UNDEF)
		return false;

	*symbol = (struct image_symbol){ name, address - image->origin, raw->st_size };
	if (GELF_ST_TYPE(raw->st_info) == STT_FUNC)
		symbol->address = image_code_address(image, symbol->address);
	return true;
}

/* Of several names for one address, the best sorts last: sized, then global, then plainest. */
static int compare_functions(const void *left, const void *right)
{
	const struct named_code *a = left;
	const struct named_code *b = right;
	size_t a_marks = strspn(a->symbol.name, "_");
	size_t b_marks = strspn(b->symbol.name, "_");

	if (a->symbol.address != b->symbol.address)
		return a->symbol.address < b->symbol.address ? -1 : 1;
	if (a->symbol.size != b->symbol.size)
		return a->symbol.size < b->symbol.size ? -1 : 1;
	if ((a->binding == STB_GLOBAL) != (b->binding == STB_GLOBAL))
		return a->binding == STB_GLOBAL ? 1 : -1;
	if (a_marks != b_marks)
		return a_marks < b_marks ? 1 : -1;
	return strcmp(b->symbol.name, a->symbol.name);
}

static bool read_functions(struct image *image)
{
	int count = dwfl_module_getsymtab(image->module);

	for (int i = 1; i < count; i++) {
		struct image_symbol symbol;
		struct named_code *function;
		GElf_Sym raw;

		if (!read_symbol(image, i, &symbol, &raw) ||
		    GELF_ST_TYPE(raw.st_info) != STT_FUNC || !image_holds(image, symbol.address))
			continue;
		function = array_push(&image->functions);
		if (!function)
			return false;
		*function = (struct named_code){ symbol, GELF_ST_BIND(raw.st_info) };
	}

	if (image->functions.count)
		qsort(image->functions.items, image->functions.count, sizeof(struct named_code),
		      compare_functions);
	return true;
}

static int load(struct image *image, const char *path, struct tb_error *error)
{
	int fd = open_plain_file(path, error);
	size_t sections = 0;

	if (fd < 0)
		return fd;
	errno = 0;
	image->session = dwfl_begin(&callbacks);
	if (image->session)
		image->module = dwfl_report_elf(image->session, path, path, fd, 0, true);
	if (!image->module) {
		file_close(fd);
		if (errno == ENOMEM)
			return error_memory(error);
		return error_set(error, TB_E_INPUT, "%s: %s; give the linker's output", path,
				 dwfl_errmsg(-1));
	}

	dwfl_report_end(image->session, NULL, NULL);
	image->elf = dwfl_module_getelf(image->module, &image->origin);
	if (!image->elf || !gelf_getehdr(image->elf, &image->header) ||
	    elf_getshdrnum(image->elf, &sections) || !sections)
		return error_set(error, TB_E_INPUT,
				 "%s has no sections, or is cut short; give the linker's output",
				 path);

	find_code(image);
	return read_functions(image) ? TB_OK : error_memory(error);
}

int image_open(const char *path, struct image **result, struct tb_error *error)
{
	struct image *image = calloc(1, sizeof(*image));
	int status = image ? load(image, path, error) : error_memory(error);

	if (status)
		image_close(image);
	*result = status ? NULL : image;
	return status;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	debug_lines_close(image->lines);
	dwfl_end(image->session);
	free(image->functions.items);
	free(image);
}

size_t image_build_id(const struct image *image, const uint8_t **bytes)
{
	GElf_Addr address;
	int length = dwfl_module_build_id(image->module, bytes, &address);

	return length > 0 ? (size_t)length : 0;
}

bool image_holds(const struct image *image, uint64_t address)
{
	return address >= image->code_start && address < image->code_end;
}

uint64_t image_code_address(const struct image *image, uint64_t address)
{
	return image->header.e_machine == EM_ARM ? address & ~1ull : address;
}

const struct image_symbol *image_function(const struct image *image, uint64_t address)
{
	const struct image_symbol *symbol;
	size_t high = image->functions.count;
	size_t low = 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (image->functions.items[middle].symbol.address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;

	/* A symbol with no size covers only its first address. */
	symbol = &image->functions.items[low - 1].symbol;
	return address == symbol->address || address - symbol->address < symbol->size ? symbol
										      : NULL;
}

static bool is_data(Elf_Scn *section, GElf_Shdr *header)
{
	return gelf_getshdr(section, header) &&
	       (header->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) == (SHF_ALLOC | SHF_WRITE);
}

void image_data(const struct image *image,
		void (*visit)(void *user, uint64_t address, uint64_t size, const char *variable),
		void *user)
{
	int count = dwfl_module_getsymtab(image->module);
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section)))
		if (is_data(section, &header))
			visit(user, header.sh_addr, header.sh_size, NULL);

	for (int i = 1; i < count; i++) {
		struct image_symbol symbol;
		GElf_Sym raw;

		if (read_symbol(image, i, &symbol, &raw) &&
		    GELF_ST_TYPE(raw.st_info) == STT_OBJECT &&
		    is_data(elf_getscn(image->elf, raw.st_shndx), &header))
			visit(user, symbol.address, symbol.size, symbol.name);
	}
}

uint64_t image_load_address(const struct image *image, uint64_t address)
{
	bool is_first = true;
	uint64_t offset = 0;
	GElf_Phdr segment;

	/* What lies in no segment, as .bss may, moves with the first. */
	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (is_first || address - segment.p_vaddr < segment.p_memsz)
			offset = segment.p_paddr - segment.p_vaddr;
		is_first = false;
	}
	return address + offset;
}

uint64_t image_address_of(const struct image *image, const char *name)
{
	int count = dwfl_module_getsymtab(image->module);
	struct image_symbol symbol;
	GElf_Sym raw;

	for (int i = 1; i < count; i++)
		if (read_symbol(image, i, &symbol, &raw) && !strcmp(symbol.name, name))
			return symbol.address;
	return 0;
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *size)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data = header.sh_flags & SHF_ALLOC ? elf_rawdata(section, NULL) : NULL;
		uint64_t offset = address - header.sh_addr;

		if (data && data->d_buf && offset < data->d_size) {
			*size = data->d_size - (size_t)offset;
			return (const uint8_t *)data->d_buf + offset;
		}
	}
	return NULL;
}

struct source_line image_line(struct image *image, uint64_t address, bool declared)
{
	if (!image->sought_lines)
		image->lines = debug_lines_open(image->module, image->header.e_type == ET_REL);
	image->sought_lines = true;

	if (!image->lines)
		return (struct source_line){ 0 };
	return debug_lines_find(image->lines, address + image->origin, declared);
}

bool image_section(const struct image *image, const char *name, struct image_section *section)
{
	GElf_Shdr header;
	Elf_Scn *found = find_section(image, name, &header);
	Elf_Data *data = found ? elf_rawdata(found, NULL) : NULL;

	if (!data || !data->d_buf)
		return false;
	*section = (struct image_section){
		.bytes = data->d_buf,
		.size = data->d_size,
		.address = header.sh_addr,
		.loaded = header.sh_flags & SHF_ALLOC,
		.big_endian = image->header.e_ident[EI_DATA] == ELFDATA2MSB,
	};
	return true;
}

#endif
