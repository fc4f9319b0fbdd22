/* The cursor: moving it, and carrying its place from one tab to another. */
#include "reader/tui/state.h"

/* Called only for the user's own moves, so that merely visiting a tab keeps the position. */
static void share_place(struct browser *browser)
{
	uint32_t entry = tab_entry(browser, browser->tab, browser->tab->cursor);

	if (entry == NO_ROW)
		return;
	browser->entry = entry;
	browser->time_ns = store_entry(&browser->store, entry)->time_ns;
}

bool settle_cursor(struct browser *browser)
{
	struct tab *tab = browser->tab;
	uint32_t count = tab_count(browser, tab);
	uint32_t row = tab_seek(browser, tab, tab->cursor, 1);

	if (row == NO_ROW && !browser->scan_aborted)
		row = tab_seek(browser, tab, tab->cursor < count ? tab->cursor : count - 1, -1);
	if (row != NO_ROW)
		tab->cursor = row;
	return row != NO_ROW;
}

void move_cursor(struct browser *browser, int rows)
{
	struct tab *tab = browser->tab;
	int step = rows < 0 ? -1 : 1;
	bool by_page = rows != step;

	if (!settle_cursor(browser))
		return;
	for (; rows; rows -= step) {
		uint32_t row = tab_seek(browser, tab, tab->cursor + (uint32_t)step, step);

		if (row == NO_ROW)
			break;
		tab->cursor = row;
		tab->cursor_line += by_page ? 0 : step;
	}
	share_place(browser);
}

void move_to_row(struct browser *browser, uint32_t row)
{
	browser->tab->cursor = row;
	browser->tab->cursor_line = page_lines(browser) / 2;
	share_place(browser);
}

void move_to_end(struct browser *browser, int step)
{
	struct tab *tab = browser->tab;
	uint32_t row = tab_seek(browser, tab, step < 0 ? 0 : tab_count(browser, tab) - 1, -step);

	if (row != NO_ROW)
		move_to_row(browser, row);
}

/* Moves to the summary's row for the thread or the function of the current entry. */
static void find_in_summary(struct browser *browser)
{
	struct tab *tab = browser->tab;
	const char *key = tab->summary->key;
	int column = column_find(tab->columns, tab->column_count, key, strlen(key), NULL);
	const union cell *entry;
	enum column_type type;
	union cell wanted;

	if (column < 0 || browser->entry >= store_count(&browser->store))
		return;
	entry = tab_cells(browser, &browser->tabs[TAB_ENTRIES], browser->entry, UINT64_MAX);
	type = tab->columns[column].type;
	if (type == COLUMN_TEXT)
		wanted = entry[strstr(entry[ENTRY_TYPE].text, "function") ? ENTRY_TEXT
									  : ENTRY_FUNCTION];
	else
		wanted =
			entry[strcmp(entry[ENTRY_TYPE].text, "switch") ? ENTRY_CTX : ENTRY_SUBJECT];

	for (uint32_t row = 0; cell_known(type, wanted) && row < tab_count(browser, tab); row++) {
		union cell cell = tab_cells(browser, tab, row, 0)[column];

		if (cell_known(type, cell) && !cell_compare(type, cell, wanted)) {
			tab->cursor = row;
			return;
		}
	}
}

void switch_tab(struct browser *browser, enum tab_id id)
{
	struct tab *tab = &browser->tabs[id];

	browser->tab = tab;
	tab->cursor_line = page_lines(browser) / 2;
	tab_refresh(browser, tab);
	if (is_summary(tab))
		find_in_summary(browser);
	else
		tab->cursor = tab_row_of(browser, tab, browser->entry);
}

void go_to_time(struct browser *browser, uint64_t time_ns)
{
	uint64_t last_ns = tb_trace_info(browser->trace)->last_ns;
	uint32_t count = store_count(&browser->store);
	uint32_t entry = store_find_time(&browser->store, time_ns);

	if (!count || first_time(browser) == TB_UNKNOWN)
		return;
	browser->entry = entry < count ? entry : count - 1;
	browser->time_ns = time_ns < first_time(browser) ? first_time(browser)
			   : time_ns < last_ns		 ? time_ns
							 : last_ns;
	switch_tab(browser, is_summary(browser->tab) ? TAB_ENTRIES : browser->tab->id);
}

static bool shows(struct browser *browser, struct tab *tab, uint32_t entry)
{
	uint32_t row = tab_row_of(browser, tab, entry);

	return tab_entry(browser, tab, row) == entry && tab_seek(browser, tab, row, 1) == row;
}

static void go_to_entry(struct browser *browser, uint32_t entry)
{
	enum tab_id id = browser->tab->id;

	if (has_events(browser->tab))
		id = shows(browser, &browser->tabs[TAB_READY], entry) ? TAB_READY : TAB_SWITCHES;
	if (!shows(browser, &browser->tabs[id], entry))
		id = TAB_ENTRIES;
	if (!shows(browser, &browser->tabs[id], entry))
		say(browser, "that entry is hidden or filtered out; this is the next one shown");

	browser->entry = entry;
	browser->time_ns = store_entry(&browser->store, entry)->time_ns;
	browser->tracking = false;
	switch_tab(browser, id);
}

void jump_to_entry(struct browser *browser, uint32_t entry)
{
	uint32_t here = browser->tab->id == TAB_TIMELINE
				? NO_ROW
				: tab_entry(browser, browser->tab, browser->tab->cursor);

	browser->jumps[browser->jump_top++ % JUMPS] = here == NO_ROW ? browser->entry : here;
	browser->jump_count += browser->jump_count < JUMPS;
	go_to_entry(browser, entry);
}

void jump_back(struct browser *browser)
{
	if (!browser->jump_count) {
		say(browser, "no jump to go back from");
		return;
	}
	browser->jump_count--;
	go_to_entry(browser, browser->jumps[--browser->jump_top % JUMPS]);
}
