/* What the keys and the prompts do, beyond moving. */
#include <inttypes.h>
#include <stdio.h>

#include "reader/tui/state.h"

uint32_t entry_at_cursor(struct browser *browser)
{
	uint32_t entry = NO_ROW;

	if (browser->tab->id == TAB_TIMELINE)
		entry = store_count(&browser->store) ? browser->entry : NO_ROW;
	else if (settle_cursor(browser))
		entry = tab_entry(browser, browser->tab, browser->tab->cursor);
	if (entry == NO_ROW)
		say(browser, "the cursor is on no entry");
	return entry;
}

/* A summary's row leads to the time that it names, such as that of a thread's worst delay. */
static void go_from_summary(struct browser *browser)
{
	const struct tab *tab = browser->tab;
	const union cell *cells = tab_cells(browser, tab, tab->cursor, UINT64_MAX);

	for (size_t i = 0; i < tab->column_count; i++) {
		uint32_t entry;

		if (tab->columns[i].type != COLUMN_TIME || cells[i].number == TB_UNKNOWN)
			continue;
		entry = store_find_time(&browser->store, cells[i].number);
		if (entry < store_count(&browser->store)) {
			jump_to_entry(browser, entry);
			return;
		}
	}
	say(browser, "this row names no time");
}

void go_to_partner(struct browser *browser)
{
	uint32_t entry;

	if (is_summary(browser->tab) && settle_cursor(browser)) {
		go_from_summary(browser);
		return;
	}
	entry = entry_at_cursor(browser);
	if (entry == NO_ROW)
		return;
	if (store_entry(&browser->store, entry)->partner == NO_ROW)
		say(browser, "the trace shows no partner for this entry");
	else
		jump_to_entry(browser, store_entry(&browser->store, entry)->partner);
}

/* Returns 1 if it changed the mark, 0 if there was nothing to do, or -1 after showing an error. */
static int set_hidden(struct browser *browser, uint32_t row, bool hidden)
{
	struct stored_entry *entry = store_entry(&browser->store, row);
	uint64_t words[RECORD_MAX_WORDS];
	struct tb_record record;
	struct tb_error error;
	int status = TB_OK;

	if ((entry->stored & STORED_GAP) || hidden == !!(entry->flags & TB_RECORD_HIDDEN))
		return 0;
	if (browser->options.write) {
		record = store_record(&browser->store, row, words);
		status = tb_trace_hide(browser->trace, &record, hidden, &error);
	}
	/* An entry that the source has since overwritten is still hidden in this view. */
	if (status && status != TB_E_INPUT) {
		say(browser, "%s", error.message);
		return -1;
	}
	entry->flags ^= TB_RECORD_HIDDEN;
	return 1;
}

static void report_hiding(struct browser *browser, uint32_t count, bool hidden)
{
	say(browser, "%" PRIu32 " %s%s", count, hidden ? "hidden" : "unhidden",
	    browser->options.write ? ", also where the source still has them"
				   : ", in this view only (see --write)");
}

/* A filter may test the hidden mark, so its cached results are stale. */
static void clear_filter_caches(struct browser *browser)
{
	for (enum tab_id id = TAB_ENTRIES; id <= TAB_READY; id++)
		tab_clear_filter_cache(&browser->tabs[id]);
}

void toggle_hidden(struct browser *browser)
{
	uint32_t entry = entry_at_cursor(browser);
	bool hidden;
	int changed;

	if (entry == NO_ROW)
		return;
	hidden = !(store_entry(&browser->store, entry)->flags & TB_RECORD_HIDDEN);
	changed = set_hidden(browser, entry, hidden);
	if (changed > 0)
		report_hiding(browser, 1, hidden);
	else if (!changed)
		say(browser, "a gap cannot be hidden");
	clear_filter_caches(browser);
}

/* The expression is about the present tab's columns. With none, it is every entry. */
static void set_hidden_where(struct browser *browser, const char *text, bool hidden)
{
	struct tab *tab =
		*text && browser->tab->id <= TAB_READY ? browser->tab : &browser->tabs[TAB_ENTRIES];
	struct filter *filter = NULL;
	struct tb_error error;
	uint32_t count = 0;
	int changed = 0;

	if (*text && tab_new_filter(browser, tab, text, &filter, &error)) {
		say(browser, "%s", error.message);
		return;
	}
	for (uint32_t row = 0; changed >= 0 && row < tab_count(browser, tab); row++) {
		if (filter &&
		    !filter_matches(filter, tab_cells(browser, tab, row, filter_columns(filter)),
				    first_time(browser)))
			continue;
		changed = set_hidden(browser, tab_entry(browser, tab, row), hidden);
		count += changed > 0;
	}

	if (changed >= 0)
		report_hiding(browser, count, hidden);
	filter_free(filter);
	clear_filter_caches(browser);
}

void accept_hide(struct browser *browser, const char *text)
{
	if (*text)
		set_hidden_where(browser, text, true);
}

void accept_unhide(struct browser *browser, const char *text)
{
	set_hidden_where(browser, text, false);
}

void accept_filter(struct browser *browser, const char *text)
{
	struct tb_error error;

	if (tab_set_filter(browser, browser->tab, text, &error))
		say(browser, "%s", error.message);
}

static bool row_has(struct browser *browser, uint32_t row, uint64_t used)
{
	const struct tab *tab = browser->tab;
	const union cell *cells = tab_cells(browser, tab, row, used);

	for (size_t i = 0; i < tab->shown_count; i++) {
		union cell cell = cells[tab->shown[i]];

		if (tab->columns[tab->shown[i]].type == COLUMN_TEXT && cell.text &&
		    strcasestr(cell.text, browser->search))
			return true;
	}
	return false;
}

void search_on(struct browser *browser, int step)
{
	struct tab *tab = browser->tab;
	uint64_t used = tab_shown_columns(tab);
	uint32_t row = tab->cursor;

	if (!*browser->search) {
		say(browser, "nothing to search for yet; press /");
		return;
	}
	do
		row = tab_seek(browser, tab, row + (uint32_t)step, step);
	while (row != NO_ROW && !row_has(browser, row, used) && !should_abort_scan(browser));

	if (browser->scan_aborted)
		say(browser, "the search was broken off");
	else if (row == NO_ROW)
		say(browser, "no \"%s\" %s here", browser->search, step > 0 ? "after" : "before");
	else
		move_to_row(browser, row);
}

void accept_search(struct browser *browser, const char *text)
{
	if (*text)
		snprintf(browser->search, sizeof(browser->search), "%s", text);
	search_on(browser, 1);
}

void accept_time(struct browser *browser, const char *text)
{
	struct moment moment;

	if (parse_moment(text, &moment))
		go_to_time(browser, moment_ns(moment, first_time(browser)));
	else if (*text)
		say(browser, "expected a time, such as 1.5ms or @538.2s");
}

/* NULL after saying what is wrong. */
static uint32_t *mark_named(struct browser *browser, const char *text)
{
	if (*text >= '0' && *text <= '9')
		return &browser->marks[*text - '0'];
	say(browser, "a mark is a digit");
	return NULL;
}

void accept_mark(struct browser *browser, const char *text)
{
	uint32_t *mark = mark_named(browser, text);
	uint32_t entry = mark ? entry_at_cursor(browser) : NO_ROW;

	if (entry != NO_ROW)
		*mark = entry;
}

void accept_jump(struct browser *browser, const char *text)
{
	const uint32_t *mark = mark_named(browser, text);

	if (mark && *mark == NO_ROW)
		say(browser, "mark %c is not set", *text);
	else if (mark)
		jump_to_entry(browser, *mark);
}
