/* The setting "elf": FILE, or FILE@0xBIAS. */
#ifndef READER_SYMBOLS_ELF_SETTING_H
#define READER_SYMBOLS_ELF_SETTING_H

#include "reader/event/meta.h"

struct elf_setting {
	const char *path; /* lasts as long as the meta */
	bool placed;	  /* a bias was given */
	uint64_t bias;	  /* what was added to the file's addresses, or 0 */
};

/* A file whose own name holds an "@" is taken whole. */
int elf_setting_parse(struct meta *meta, const char *text, struct elf_setting *setting,
		      struct tb_error *error);

#endif
