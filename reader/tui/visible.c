/* Which rows a tab shows. The filter is tried only on rows that are reached, and once on each. */
#include <stdio.h>
#include <stdlib.h>

#include "reader/tui/state.h"

#define GROUP 64u
#define ROWS_BETWEEN_POLLS 32768u

void tab_forget_verdicts(struct tab *tab)
{
	free(tab->verdicts.items);
	memset(&tab->verdicts, 0, sizeof(tab->verdicts));
}

int tab_set_filter(struct tab *tab, const char *text, struct tb_error *error)
{
	struct filter *filter = NULL;
	int status =
		*text ? filter_new(text, tab->columns, tab->column_count, &filter, error) : TB_OK;

	if (status)
		return status;
	filter_free(tab->filter);
	tab->filter = filter;
	tab_forget_verdicts(tab);
	snprintf(tab->filter_text, sizeof(tab->filter_text), "%s", text);
	return TB_OK;
}

bool should_give_way(struct browser *browser)
{
	if (++browser->scanned % ROWS_BETWEEN_POLLS == 0 && screen_has_key())
		browser->gave_way = true;
	return browser->gave_way;
}

/* Without `verdicts`, for want of memory, the filter is tried each time. */
static bool passes(struct browser *browser, struct tab *tab, uint32_t row,
		   struct verdicts *verdicts)
{
	uint64_t bit = 1ull << row % GROUP;
	bool passed;

	if (verdicts && (verdicts->tried & bit))
		return verdicts->passed & bit;

	passed = filter_matches(tab->filter,
				tab_cells(browser, tab, row, filter_columns(tab->filter)),
				first_time(browser));
	/* A row that is not complete may yet change. */
	if (verdicts && (!has_events(tab) || event_of(browser, tab, row)->complete)) {
		verdicts->tried |= bit;
		verdicts->passed |= passed ? bit : 0;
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
		struct verdicts *verdicts =
			tab->filter ? array_at(&tab->verdicts, row / GROUP) : NULL;

		if (verdicts && verdicts->tried == UINT64_MAX && !verdicts->passed)
			row = step > 0 ? row | (GROUP - 1) : row & ~(GROUP - 1);
		else if ((!tab->filter || passes(browser, tab, row, verdicts)) &&
			 !is_hidden(browser, tab, row))
			return row;
		else if (should_give_way(browser))
			break;
	}
	return NO_ROW;
}
