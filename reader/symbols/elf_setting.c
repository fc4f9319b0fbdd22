/* Telling an ELF file's name from the bias that may follow it. */
#include "reader/symbols/elf_setting.h"

#include <string.h>

#include "reader/base/number.h"
#include "reader/os/file.h"

int elf_setting_parse(struct meta *meta, const char *text, struct elf_setting *setting,
		      struct tb_error *error)
{
	const char *at = path_info(text).kind ? NULL : strrchr(text, '@');

	*setting = (struct elf_setting){
		.path = meta_text(meta, text, at ? (size_t)(at - text) : SIZE_MAX),
		.placed = at != NULL,
	};
	if (at && (!hex_prefix(at + 1) || !parse_number(at + 1, &setting->bias)))
		return error_set(error, TB_E_USAGE, "--elf %s: no such file, and not FILE@0xBIAS",
				 text);
	return TB_OK;
}
