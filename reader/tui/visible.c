/* Which rows a tab shows. The filter is tried only on rows that are reached, and once on each. */
#include <stdio.h>

#include "reader/base/must.h"
#include "reader/trace/trace.h"
#include "reader/tui/state.h"

#define GROUP 64u
#define ROWS_BETWEEN_POLLS 32768u

int tab_new_filter(struct browser *browser, const struct tab *tab, const char *text,
		   struct filter **filter, struct tb_error *error)
{
	struct column_set *set = &browser->fields.set;
	size_t old_count = set->count;
	int status;

	if (tab->id != TAB_ENTRIES)
		return filter_new(text, tab->columns, tab->column_count, filter, error);

	/* Before the first entry, the trace has declared no fields yet. */
	status = filter_new_in_set(text, set, filter, error);
	if (!status && set->count > old_count && store_count(&browser->store)) {
		status = field_columns_check(&browser->fields, trace_meta(browser->trace), error);
		if (status)
			filter_free(*filter);
	}
	if (status)
		set->count = old_count;
	return status;
}

int tab_set_filter(struct browser *browser, struct tab *tab, const char *text,
		   struct tb_error *error)
{
	struct filter *filter = NULL;
	int status = *text ? tab_new_filter(browser, tab, text, &filter, error) : TB_OK;

	if (status)
		return status;
	filter_free(tab->filter);
	tab->filter = filter;
	tab_clear_filter_cache(tab);
	snprintf(tab->filter_text, sizeof(tab->filter_text), "%s", text);
	return TB_OK;
}

bool should_abort_scan(struct browser *browser)
{
	if (++browser->scanned % ROWS_BETWEEN_POLLS == 0 && screen_has_key())
		browser->scan_aborted = true;
	return browser->scan_aborted;
}

static bool passes(struct browser *browser, struct tab *tab, uint32_t row,
		   struct filter_results *cached)
{
	uint64_t bit = 1ull << row % GROUP;
	bool passed;

	if (cached->tried & bit)
		return cached->passed & bit;

	passed = filter_matches(tab->filter,
				tab_cells(browser, tab, row, filter_columns(tab->filter)),
				first_time(browser));
	/* A row that is not complete may yet change. */
	if (!has_events(tab) || event_of(browser, tab, row)->complete) {
		cached->tried |= bit;
		cached->passed |= passed ? bit : 0;
	}
	return passed;
}

static bool is_hidden(const struct browser *browser, const struct tab *tab, uint32_t row)
{
	return !browser->all && !is_summary(tab) &&
	       (store_entry(&browser->store, tab_entry(browser, tab, row))->flags &
		TB_RECORD_HIDDEN);
}

uint32_t tab_seek(struct browser *browser, struct tab *tab, uint32_t row, int step)
{
	/* Stepping back from row 0 wraps to beyond the count. */
	for (uint32_t count = tab_count(browser, tab); row < count; row += (uint32_t)step) {
		struct filter_results *cached =
			tab->filter ? must(array_at(&tab->filter_cache, row / GROUP)) : NULL;

		if (cached && cached->tried == UINT64_MAX && !cached->passed)
			row = step > 0 ? row | (GROUP - 1) : row & ~(GROUP - 1);
		else if ((!cached || passes(browser, tab, row, cached)) &&
			 !is_hidden(browser, tab, row))
			return row;
		else if (should_abort_scan(browser))
			break;
	}
	return NO_ROW;
}
