/* Which rows a tab shows. The filter is tried only on rows that are reached, and once on each. */
#include <stdio.h>

#include "reader/output/browser/state.h"

#define GROUP 64u
#define ROWS_BETWEEN_POLLS 32768u

int tab_set_filter(struct tab *tab, const char *text, struct tb_error *error)
{
	struct filter *filter = NULL;
	int status =
		*text ? filter_new(text, tab->columns, tab->column_count, &filter, error) : TB_OK;

	if (status)
		return status;
	filter_free(tab->filter);
	tab->filter = filter;
	tab->verdicts.count = 0;
	snprintf(tab->filter_text, sizeof(tab->filter_text), "%s", text);
	return TB_OK;
}

bool should_give_way(struct browser *browser)
{
	if (++browser->scanned % ROWS_BETWEEN_POLLS == 0 && screen_has_key())
		browser->gave_way = true;
	return browser->gave_way;
}

static bool may_still_change(const struct browser *browser, const struct tab *tab, uint32_t row)
{
	const struct store *store = &browser->store;
	const struct stored_event *event;

	if (tab->id != TAB_SWITCHES && tab->id != TAB_READY)
		return false;
	event = spool_at(tab->id == TAB_READY ? &store->readies.spool : &store->switches.spool,
			 row);
	return !event->complete;
}

/* NULL if memory ran out; the filter is then tried each time. */
static struct verdicts *verdicts_of(struct tab *tab, uint32_t row)
{
	size_t wanted = row / GROUP + 1;

	if (!array_reserve(&tab->verdicts, wanted))
		return NULL;
	while (tab->verdicts.count < wanted)
		tab->verdicts.items[tab->verdicts.count++] = (struct verdicts){ 0 };
	return &tab->verdicts.items[row / GROUP];
}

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
	if (verdicts && !may_still_change(browser, tab, row)) {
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
		struct verdicts *verdicts = tab->filter ? verdicts_of(tab, row) : NULL;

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
