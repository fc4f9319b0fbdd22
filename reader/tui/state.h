/* The browser's state, and what its files share. */
#ifndef READER_TUI_STATE_H
#define READER_TUI_STATE_H

#include "reader/base/pool.h"
#include "reader/table/escape.h"
#include "reader/table/filter.h"
#include "reader/tui/browser.h"
#include "reader/tui/screen.h"
#include "reader/tui/store.h"
#include "reader/view/sched_rows.h"
#include "reader/view/timeline/raster.h"

#define INPUT_BYTES 512
#define MARKS 10
#define JUMPS 64u
#define SIDEWAYS 8u /* characters in a step to the left or the right */

/* Two bits for each of 64 rows: whether the filter has been tried on it, and whether it passed. */
struct filter_results {
	uint64_t tried;
	uint64_t passed;
};

struct tab {
	enum tab_id id;
	const struct column *columns;
	size_t column_count;
	size_t shown[MAX_COLUMNS]; /* the columns on the screen */
	size_t shown_count;
	size_t widths[MAX_COLUMNS]; /* by column; they only grow, so that scrolling is steady */
	size_t shift;		    /* characters scrolled off to the left */

	uint32_t cursor; /* a row; it may be one that is not visible just now */
	int cursor_line;

	struct filter *filter;
	char filter_text[INPUT_BYTES];
	ARRAY(struct filter_results) filter_cache;

	/* Of a summary: its rows, and the number of entries from which they were made. */
	const struct summary *summary;
	ARRAY(union cell) cells;
	struct pool texts;
	uint64_t made_from;
	struct tb_error error;
};

/* Which clocks the entries show, and how. */
enum clocks {
	CLOCKS_TIME,
	CLOCKS_TSC,
	CLOCKS_KCLOCK,
	CLOCKS_COUNTERS,
	CLOCK_CHOICES,
};

enum basis {
	BASIS_ABSOLUTE,
	BASIS_DELTA,
	BASIS_REFERENCE,
	BASES,
};

struct browser;

/* A line being typed. Without `accept` it is closed. */
struct prompt {
	const char *label;
	char text[INPUT_BYTES];
	bool one_key;
	void (*accept)(struct browser *browser, const char *text);
};

struct timeline_tab {
	uint64_t from_ns;
	uint64_t span_ns; /* 0: the whole trace */
	size_t first_lane;
	struct raster raster;
	struct time_range drawn; /* the window that it was asked to show */
	uint32_t made_from;
};

struct browser {
	struct tb_trace *trace;
	struct browser_options options;
	struct store store;
	struct timeline_store *stretches;
	enum escape escape;

	struct tab tabs[TABS];
	struct tab *tab;
	struct timeline_tab lanes;

	/* The position that all tabs share. */
	uint32_t entry;
	uint64_t time_ns;

	bool all;
	bool details;
	bool help;
	bool tracking; /* the cursor keeps to the newest row */
	enum clocks clocks;
	enum basis basis;
	uint32_t reference;
	uint32_t marks[MARKS];
	uint32_t jumps[JUMPS]; /* a ring of the places that were jumped from */
	uint32_t jump_top;
	uint32_t jump_count;
	char search[INPUT_BYTES];
	struct prompt prompt;
	char message[sizeof(((struct tb_error *)0)->message)];

	bool ended; /* the trace has been read */
	bool quit;
	bool scan_aborted; /* a long scan was broken off for a key */
	uint32_t scanned;
	uint32_t drawn_count;
	uint64_t next_poll_ns;
	uint64_t next_draw_ns;

	/* Buffers for the row that tab_cells() last returned. */
	struct entry_rows entry_rows;
	struct field_columns fields;
	struct sched_row sched_row;
};

/* state.c */

/* Shows a message at the bottom of the screen, until the next key. */
void say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a cell, escaped, as people see it. */
void add_cell(const struct browser *browser, struct text *text, enum column_type type,
	      union cell cell);

/* screen_put() for raw text. */
int put_raw(const struct browser *browser, int line, int column, unsigned int style,
	    const char *raw);

/* The lines between the tabs and the status line, less those of the details pane. */
int body_lines(const struct browser *browser);

/* How many rows the grid shows. */
int page_lines(const struct browser *browser);

/* rows.c: the rows of a tab */

void tabs_start(struct browser *browser);
void tabs_free(struct browser *browser);

/* Sets the entries' columns by browser->clocks. */
void tab_choose_clocks(struct browser *browser);

/* Clears the cached filter results, after the rows or the filter have changed. */
void tab_clear_filter_cache(struct tab *tab);

/* Brings a summary's rows up to date. */
void tab_refresh(struct browser *browser, struct tab *tab);

uint32_t tab_count(const struct browser *browser, const struct tab *tab);

/* The entry behind a row; NO_ROW in a summary. And the first row at or after an entry. */
uint32_t tab_entry(const struct browser *browser, const struct tab *tab, uint32_t row);
uint32_t tab_row_of(const struct browser *browser, const struct tab *tab, uint32_t entry);

/* At least the `used` columns of a row, good until the next call. */
const union cell *tab_cells(struct browser *browser, const struct tab *tab, uint32_t row,
			    uint64_t used);
uint64_t tab_shown_columns(const struct tab *tab);

/* visible.c: which of them are shown */

/* An empty text takes the filter away. After an error the old one stays. */
int tab_set_filter(struct browser *browser, struct tab *tab, const char *text,
		   struct tb_error *error);

/* Parses a filter of the tab's rows. That of the entries may name their fields. */
int tab_new_filter(struct browser *browser, const struct tab *tab, const char *text,
		   struct filter **filter, struct tb_error *error);

/* The first visible row from `row` on, in the direction of `step`, 1 or -1; or NO_ROW. */
uint32_t tab_seek(struct browser *browser, struct tab *tab, uint32_t row, int step);

/* Whether a long scan should end, because a key is waiting. Call it for each row. */
bool should_abort_scan(struct browser *browser);

/* place.c: the cursor */

/* Puts the tab's cursor on a visible row if there is one, and says whether there is. */
bool settle_cursor(struct browser *browser);

/* Moves by visible rows; to the first or the last; to a row, which comes to the middle. */
void move_cursor(struct browser *browser, int rows);
void move_to_end(struct browser *browser, int step);
void move_to_row(struct browser *browser, uint32_t row);

void switch_tab(struct browser *browser, enum tab_id id);
void go_to_time(struct browser *browser, uint64_t time_ns);

/* Stays in the present tab if that shows the entry, and else changes tab. See jump_back(). */
void jump_to_entry(struct browser *browser, uint32_t entry);
void jump_back(struct browser *browser);

/* actions.c, keys.c */

/* NO_ROW after saying that there is none. */
uint32_t entry_at_cursor(struct browser *browser);

void go_to_partner(struct browser *browser);
void toggle_hidden(struct browser *browser);
void search_on(struct browser *browser, int step);

/* What the prompts accept. */
void accept_search(struct browser *browser, const char *text);
void accept_filter(struct browser *browser, const char *text);
void accept_hide(struct browser *browser, const char *text);
void accept_unhide(struct browser *browser, const char *text);
void accept_time(struct browser *browser, const char *text);
void accept_mark(struct browser *browser, const char *text);
void accept_jump(struct browser *browser, const char *text);

void take_key(struct browser *browser, int key);
void draw_help(void);

/* draw.c, grid.c, details.c, timeline_tab.c. Each part draws `lines` lines from `top` on. */

void draw_screen(struct browser *browser);

void draw_grid(struct browser *browser, int top, int lines);
void draw_details(struct browser *browser, int top, int lines);
void draw_lanes(struct browser *browser, int top, int lines);

/* True if the key is one of the timeline's own. */
bool lanes_take_key(struct browser *browser, int key);

static inline bool is_summary(const struct tab *tab)
{
	return tab->summary;
}

/* Whether its rows are switches or ready events. The two below are for such a tab. */
static inline bool has_events(const struct tab *tab)
{
	return tab->id == TAB_SWITCHES || tab->id == TAB_READY;
}

static inline const struct event_spool *events_of(const struct browser *browser,
						  const struct tab *tab)
{
	return tab->id == TAB_SWITCHES ? &browser->store.switches : &browser->store.readies;
}

static inline const struct stored_event *event_of(const struct browser *browser,
						  const struct tab *tab, uint32_t row)
{
	return spool_at(&events_of(browser, tab)->spool, row);
}

static inline uint64_t first_time(const struct browser *browser)
{
	return tb_trace_info(browser->trace)->first_ns;
}

#endif
