/* The rows of each tab: from the store, or from a summary. */
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/event/payload.h"
#include "reader/tui/state.h"

const char *const tab_names[TABS] = { "entries", "switches", "ready",
				      "threads", "profile",  "timeline" };

static void show(struct tab *tab, const size_t *columns, size_t count)
{
	memcpy(tab->shown + tab->shown_count, columns, count * sizeof(*columns));
	tab->shown_count += count;
}

#define SHOW(tab, ...)                             \
	show(tab, (const size_t[]){ __VA_ARGS__ }, \
	     sizeof((const size_t[]){ __VA_ARGS__ }) / sizeof(size_t))

void tab_choose_clocks(struct browser *browser)
{
	struct tab *tab = &browser->tabs[TAB_ENTRIES];

	tab->shown_count = 0;
	memset(tab->widths, 0, sizeof(tab->widths));
	if (browser->clocks == CLOCKS_COUNTERS)
		SHOW(tab, ENTRY_PMC1, ENTRY_PMC2);
	else if (browser->clocks == CLOCKS_TIME)
		SHOW(tab, ENTRY_TIME);
	else
		SHOW(tab, browser->clocks == CLOCKS_TSC ? ENTRY_TSC : ENTRY_KCLOCK);
	SHOW(tab, ENTRY_CPU, ENTRY_THREAD, ENTRY_TYPE, ENTRY_NOTE);
}

static void set_columns(struct tab *tab, const struct column *columns, size_t count)
{
	tab->columns = columns;
	tab->column_count = count;
}

static void set_summary(struct tab *tab, const struct summary *summary)
{
	set_columns(tab, summary->columns, summary->column_count);
	tab->summary = summary;
	tab->made_from = UINT64_MAX;
	for (const char *const *name = summary->shown; *name; name++) {
		int column =
			column_find(tab->columns, tab->column_count, *name, strlen(*name), NULL);

		if (column >= 0)
			SHOW(tab, (size_t)column);
	}
}

void tabs_start(struct browser *browser)
{
	struct tab *tabs = browser->tabs;

	for (enum tab_id id = 0; id < TABS; id++)
		tabs[id].id = id;
	set_columns(&tabs[TAB_ENTRIES], entry_columns, ENTRY_COLUMNS);
	set_columns(&tabs[TAB_SWITCHES], switch_columns, SWITCH_COLUMNS);
	set_columns(&tabs[TAB_READY], ready_columns, READY_COLUMNS);
	set_summary(&tabs[TAB_THREADS], &browser->options.threads);
	set_summary(&tabs[TAB_PROFILE], &browser->options.profile);

	tab_choose_clocks(browser);
	SHOW(&tabs[TAB_SWITCHES], SWITCH_TIME, SWITCH_CPU, SWITCH_FROM, SWITCH_TO, SWITCH_WAIT,
	     SWITCH_READY, SWITCH_RUN, SWITCH_PREV_STATE, SWITCH_READIER);
	SHOW(&tabs[TAB_READY], READY_TIME, READY_CPU, READY_READIED, READY_READIER, READY_LATENCY,
	     READY_EFFECT);
}

void tabs_free(struct browser *browser)
{
	for (struct tab *tab = browser->tabs; tab < browser->tabs + TABS; tab++) {
		filter_free(tab->filter);
		free(tab->filter_cache.items);
		free(tab->cells.items);
		pool_free(&tab->texts);
	}
}

static bool keep_row(void *user, const union cell *row)
{
	struct tab *tab = user;

	for (size_t i = 0; i < tab->column_count; i++) {
		union cell *cell = must(array_push(&tab->cells));

		*cell = row[i];
		if (tab->columns[i].type == COLUMN_TEXT && cell->text)
			cell->text = must(pool_add(&tab->texts, cell->text, strlen(cell->text)));
	}
	return true;
}

void tab_clear_filter_cache(struct tab *tab)
{
	free(tab->filter_cache.items);
	memset(&tab->filter_cache, 0, sizeof(tab->filter_cache));
}

void tab_refresh(struct browser *browser, struct tab *tab)
{
	uint64_t now = (uint64_t)store_count(&browser->store) * 2 + browser->ended;
	struct table_options options = { 0 };
	struct table *table;

	if (!is_summary(tab) || tab->made_from == now)
		return;
	tab->made_from = now;
	tab->cells.count = 0;
	tab_clear_filter_cache(tab);
	tab->error.status = TB_OK;

	options.sort = tab->summary->sort;
	if (table_new(tab->columns, tab->column_count, &options, &table, &tab->error))
		return;
	table_divert(table, keep_row, tab);
	if (!tab->summary->fill(tab->summary->user, table, browser->ended, &tab->error))
		table_finish(table, &tab->error);
	table_free(table);

	/* Partial rows would look complete, and the error is shown only in an empty tab. */
	if (tab->error.status)
		tab->cells.count = 0;
}

uint32_t tab_count(const struct browser *browser, const struct tab *tab)
{
	if (is_summary(tab))
		return (uint32_t)(tab->cells.count / tab->column_count);
	return has_events(tab) ? events_of(browser, tab)->count : store_count(&browser->store);
}

uint32_t tab_entry(const struct browser *browser, const struct tab *tab, uint32_t row)
{
	if (is_summary(tab) || row >= tab_count(browser, tab))
		return NO_ROW;
	return has_events(tab) ? event_of(browser, tab, row)->entry : row;
}

uint32_t tab_row_of(const struct browser *browser, const struct tab *tab, uint32_t entry)
{
	uint32_t low = 0;

	for (uint32_t high = tab_count(browser, tab); low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (tab_entry(browser, tab, middle) < entry)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* An incomplete row is filled from its entry. The hidden mark always comes from the entry. */
static void fill_switch(struct browser *browser, const struct stored_switch *stored)
{
	const struct stored_entry *entry = store_entry(&browser->store, stored->event.entry);
	struct tb_thread prev = { .id = entry->ctx };
	struct tb_thread next = { .id = record_thread(STORED_PAYLOAD(entry)) };
	struct tb_switch_data data = { .time_ns = entry->time_ns,
				       .number = entry->number,
				       .cpu = entry->cpu,
				       .prev = &prev,
				       .next = &next,
				       .prev_name = entry->names.context,
				       .next_name = entry->names.subject,
				       .prev_priority = record_priority(STORED_PAYLOAD(entry)),
				       .next_priority = record_next_priority(STORED_PAYLOAD(entry)),
				       .prev_state = TB_KIND_DETAIL(entry->kind),
				       .wait_state = TB_UNKNOWN_STATE,
				       .end_state = TB_UNKNOWN_STATE,
				       .wait_ns = TB_UNKNOWN,
				       .ready_ns = TB_UNKNOWN,
				       .run_ns = TB_UNKNOWN,
				       .irq_ns = TB_UNKNOWN,
				       .pmc = { TB_UNKNOWN, TB_UNKNOWN } };

	if (stored->event.complete)
		data = stored->data;
	data.flags = entry->flags;
	switch_row(&browser->sched_row, &data);
}

static void fill_ready(struct browser *browser, const struct stored_ready *stored)
{
	const struct stored_entry *entry = store_entry(&browser->store, stored->event.entry);
	struct tb_thread readier = { .id = entry->ctx };
	struct tb_thread thread = { .id = record_thread(STORED_PAYLOAD(entry)) };
	struct tb_ready_data data = { .time_ns = entry->time_ns,
				      .number = entry->number,
				      .cpu = entry->cpu,
				      .thread = &thread,
				      .readier = entry->flags & TB_RECORD_NO_CTX ? NULL : &readier,
				      .name = entry->names.subject,
				      .readier_name = entry->names.context,
				      .effect = UINT32_MAX,
				      .in_irq = entry->kind & TB_ENTRY_IN_IRQ,
				      .irq = TB_UNKNOWN,
				      .latency_ns = TB_UNKNOWN };

	if (stored->event.complete)
		data = stored->data;
	data.flags = entry->flags;
	ready_row(&browser->sched_row, &data);
}

const union cell *tab_cells(struct browser *browser, const struct tab *tab, uint32_t row,
			    uint64_t used)
{
	if (is_summary(tab))
		return tab->cells.items + row * tab->column_count;
	if (!has_events(tab)) {
		browser->entry_rows.used = used;
		store_fill(&browser->store, row, &browser->entry_rows);
		return browser->entry_rows.row;
	}

	browser->sched_row.used = used;
	if (tab->id == TAB_SWITCHES)
		fill_switch(browser, spool_at(&browser->store.switches.spool, row));
	else
		fill_ready(browser, spool_at(&browser->store.readies.spool, row));
	return browser->sched_row.cells;
}

uint64_t tab_shown_columns(const struct tab *tab)
{
	uint64_t columns = 0;

	for (size_t i = 0; i < tab->shown_count; i++)
		columns |= 1ull << tab->shown[i];
	return columns;
}
