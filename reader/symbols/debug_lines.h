/* From an address to its file and line, by way of DWARF. */
#ifndef READER_SYMBOLS_DEBUG_LINES_H
#define READER_SYMBOLS_DEBUG_LINES_H

#include "reader/symbols/image.h"

#ifdef HAVE_ELFUTILS

#include <elfutils/libdwfl.h>

struct debug_lines;

/* NULL if the module has no DWARF, or memory ran out. `unlinked`: it is an object file. */
struct debug_lines *debug_lines_open(Dwfl_Module *module, bool unlinked);
void debug_lines_close(struct debug_lines *lines);

/* As image_line(), for an address of the module. */
struct source_line debug_lines_find(struct debug_lines *lines, uint64_t address, bool declared);

#endif

#endif
