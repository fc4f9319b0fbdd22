/* Finds an ELF file's separate debug file, on this machine and nowhere else. */
#ifndef READER_SYMBOLS_DEBUG_FILE_H
#define READER_SYMBOLS_DEBUG_FILE_H

#ifdef HAVE_ELFUTILS

#include <elfutils/libdwfl.h>

/* Dwfl_Callbacks.find_debuginfo: returns a descriptor and sets `*found` to its path, or -1. */
int debug_file_find(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
		    const char *path, const char *link, GElf_Word checksum, char **found);

#endif

#endif
