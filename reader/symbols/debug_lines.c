/*
 * An index of compilation units by address, which libdw has only where .debug_aranges exists, and
 * clang writes none.
 *
 * A linker that discards a function leaves its DWARF behind at address 0, on top of whatever
 * firmware really has there. No line is taken from where such a function reaches.
 */
#include "reader/symbols/debug_lines.h"

#ifdef HAVE_ELFUTILS

#include <stdlib.h>

#include "reader/base/array.h"
#include "reader/base/map.h"

/* Linkers put a discarded function at 0, or at 1 where 0 would end a list. */
#define LAST_GHOST_ADDRESS 1u

struct range {
	uint64_t start;
	uint64_t end;
	size_t unit;
};

struct compile_unit {
	Dwarf_Die die;
	bool walked;
	uint64_t discardeds_end;
};

struct debug_lines {
	Dwarf_Addr bias;
	bool unlinked;
	ARRAY(struct compile_unit) units;
	ARRAY(struct range) ranges; /* by start */
	struct map declarations;    /* a function's address -> struct source_line */
};

struct function_walk {
	struct debug_lines *lines;
	struct compile_unit *unit;
};

static bool is_discarded(const struct debug_lines *lines, uint64_t start)
{
	return !lines->unlinked && start <= LAST_GHOST_ADDRESS;
}

static bool add_unit(struct debug_lines *lines, Dwarf_Die *die)
{
	struct compile_unit *unit = array_push(&lines->units);
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	if (!unit)
		return false;
	unit->die = *die;

	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0) {
		struct range *range;

		if (start >= end || is_discarded(lines, start))
			continue;
		range = array_push(&lines->ranges);
		if (!range)
			return false;
		*range = (struct range){ start, end, lines->units.count - 1 };
	}
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left;
	const struct range *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

struct debug_lines *debug_lines_open(Dwfl_Module *module, bool unlinked)
{
	struct debug_lines *lines = calloc(1, sizeof(*lines));
	Dwarf *dwarf = lines ? dwfl_module_getdwarf(module, &lines->bias) : NULL;
	bool good = dwarf != NULL;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (good)
		lines->unlinked = unlinked;
	while (good && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		good = add_unit(lines, &die);
	if (!good || !lines->ranges.count) {
		debug_lines_close(lines);
		return NULL;
	}

	qsort(lines->ranges.items, lines->ranges.count, sizeof(struct range), compare_ranges);
	return lines;
}

void debug_lines_close(struct debug_lines *lines)
{
	if (!lines)
		return;
	map_free(&lines->declarations, free);
	free(lines->units.items);
	free(lines->ranges.items);
	free(lines);
}

static struct compile_unit *unit_at(struct debug_lines *lines, uint64_t address)
{
	const struct range *ranges = lines->ranges.items;
	size_t high = lines->ranges.count;
	size_t low = 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < ranges[low - 1].end ? &lines->units.items[ranges[low - 1].unit]
						    : NULL;
}

static int note_function(Dwarf_Die *die, void *argument)
{
	struct function_walk *walk = argument;
	Dwarf_Addr base, start, end;
	struct source_line *declared;
	int line;

	if (dwarf_ranges(die, 0, &base, &start, &end) <= 0)
		return DWARF_CB_OK;
	if (is_discarded(walk->lines, start)) {
		if (end > walk->unit->discardeds_end)
			walk->unit->discardeds_end = end;
		return DWARF_CB_OK;
	}

	declared = map_obtain(&walk->lines->declarations, start, sizeof(*declared));
	if (!declared)
		return DWARF_CB_ABORT;
	if (!dwarf_decl_line(die, &line))
		*declared = (struct source_line){ dwarf_decl_file(die), (uint32_t)line };
	return DWARF_CB_OK;
}

static struct source_line line_of_code(struct compile_unit *unit, uint64_t address)
{
	Dwarf_Line *row =
		address >= unit->discardeds_end ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int line;

	if (!row || dwarf_lineno(row, &line))
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_linesrc(row, NULL, NULL), (uint32_t)line };
}

struct source_line debug_lines_find(struct debug_lines *lines, uint64_t address, bool declared)
{
	struct function_walk walk = { lines, unit_at(lines, address - lines->bias) };
	struct source_line found = { 0 };
	const struct source_line *function;

	if (!walk.unit)
		return found;
	if (!walk.unit->walked && dwarf_getfuncs(&walk.unit->die, note_function, &walk, 0) > 0)
		return found; /* for want of memory */
	walk.unit->walked = true;

	found = line_of_code(walk.unit, address - lines->bias);
	function = declared ? map_get(&lines->declarations, address - lines->bias) : NULL;

	/* Some libdw versions refuse DWARF 5's file 0, which is the unit's own. */
	if (function && function->line)
		found = (struct source_line){ function->file ? function->file : found.file,
					      function->line };
	return found;
}

#endif
