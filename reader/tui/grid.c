/* A page of a tab's rows, with the entries' clocks as absolute values or as differences. */
#include "reader/trace/trace.h"
#include "reader/tui/state.h"

#define MOST_LINES 300
#define MARGIN 3
#define WIDEST 24u /* of a text that is not the last */
#define LINE_BYTES 8192
#define RED 1u
#define FARTHEST_BASE 1000 /* rows back to the last entry of the same CPU */

struct page {
	uint32_t rows[MOST_LINES];
	int count;
};

static int gather(struct browser *browser, int step, int most, uint32_t *rows)
{
	uint32_t row = browser->tab->cursor;
	int count = 0;

	while (count < most &&
	       (row = tab_seek(browser, browser->tab, row + (uint32_t)step, step)) != NO_ROW)
		rows[count++] = row;
	return count;
}

/* Keeps the cursor on its line, unless that would leave a part of the page empty. */
static void lay_out_page(struct browser *browser, int lines, struct page *page)
{
	struct tab *tab = browser->tab;
	int line = tab->cursor_line < 0	      ? 0
		   : tab->cursor_line < lines ? tab->cursor_line
					      : lines - 1;
	uint32_t before[MOST_LINES];
	uint32_t after[MOST_LINES];
	int below = gather(browser, 1, lines - 1, after);
	int above =
		gather(browser, -1, lines - 1 - below > line ? lines - 1 - below : line, before);

	page->count = 0;
	tab->cursor_line = above;
	while (above)
		page->rows[page->count++] = before[--above];
	page->rows[page->count++] = tab->cursor;
	for (int i = 0; i < below && page->count < lines; i++)
		page->rows[page->count++] = after[i];
}

static bool is_difference(const struct browser *browser, size_t column)
{
	return browser->tab->id == TAB_ENTRIES && browser->basis != BASIS_ABSOLUTE &&
	       (column == ENTRY_TIME || (column >= ENTRY_TSC && column <= ENTRY_KCLOCK));
}

/* Each CPU has counters of its own, so theirs are taken against the same CPU's last entry. */
static uint32_t base_of(struct browser *browser, uint32_t row, bool same_cpu)
{
	uint16_t cpu = store_entry(&browser->store, row)->cpu;

	if (browser->basis == BASIS_REFERENCE)
		return browser->reference;
	for (int steps = 0; steps < FARTHEST_BASE; steps++) {
		row = tab_seek(browser, browser->tab, row - 1, -1);
		if (row == NO_ROW || !same_cpu || store_entry(&browser->store, row)->cpu == cpu)
			return row;
	}
	return NO_ROW;
}

static uint64_t reading(struct browser *browser, uint32_t row, size_t column)
{
	return row == NO_ROW ? TB_UNKNOWN
			     : tab_cells(browser, browser->tab, row, 1ull << column)[column].number;
}

/* The kernel clock wraps, and may be a tick behind on another CPU. */
static uint64_t kclock_step(const struct browser *browser, uint32_t from, uint32_t to,
			    bool *negative)
{
	const struct tb_header *header = &trace_meta(browser->trace)->header;
	const struct stored_entry *first = store_entry(&browser->store, from);
	const struct stored_entry *last = store_entry(&browser->store, to);
	uint32_t bits = header->kclock_bits;
	uint32_t mask = bits && bits < 32 ? (1u << bits) - 1 : UINT32_MAX;
	uint32_t most = mask - mask / 1024;
	uint32_t step = (last->kclock - first->kclock) & mask;

	if ((double)(int64_t)(last->time_ns - first->time_ns) / 1e9 * header->kclock_hz > most)
		return TB_UNKNOWN;
	*negative ^= step > most;
	return step > most ? -step & mask : step;
}

static void add_difference(struct browser *browser, struct text *text, uint32_t row, size_t column)
{
	bool is_counter = column == ENTRY_PMC1 || column == ENTRY_PMC2;
	uint32_t base = base_of(browser, row, is_counter);
	uint64_t value = reading(browser, row, column);
	uint64_t from = reading(browser, base, column);
	bool negative = is_counter || column == ENTRY_KCLOCK ? row < base : value < from;
	uint32_t first = row < base ? row : base;
	uint32_t last = row < base ? base : row;
	uint64_t size;

	if (value == TB_UNKNOWN || from == TB_UNKNOWN ||
	    (column == ENTRY_TIME && trace_meta(browser->trace)->timeless))
		size = TB_UNKNOWN;
	else if (is_counter)
		size = store_counter_gain(&browser->store, first, last, column == ENTRY_PMC2);
	else if (column == ENTRY_KCLOCK)
		size = kclock_step(browser, first, last, &negative);
	else
		size = negative ? from - value : value - from;

	if (size == TB_UNKNOWN) {
		text_char(text, '-');
		return;
	}
	text_char(text, negative && size ? '-' : '+');
	add_cell(browser, text, column == ENTRY_TIME ? COLUMN_DURATION : COLUMN_NUMBER,
		 (union cell){ size });
}

/* Pads a cell that was added from `start` on to its column's width, which it may first widen. */
static void fit_cell(struct tab *tab, size_t place, struct text *line, char *start)
{
	size_t column = tab->shown[place];
	bool is_text = tab->columns[column].type == COLUMN_TEXT;
	size_t length = (size_t)(line->at - start);
	size_t width = text_width(start, length);
	size_t spare;

	if (is_text && place + 1 == tab->shown_count)
		return;
	if (is_text && width > WIDEST) {
		line->at = start + text_fit(start, length, WIDEST - 1);
		text_char(line, '~');
		length = (size_t)(line->at - start);
		width = text_width(start, length);
	}
	if (width > tab->widths[column])
		tab->widths[column] = width;

	text_repeat(line, ' ', tab->widths[column] - width);
	spare = (size_t)(line->at - start) - length;
	if (!is_text) {
		memmove(start + spare, start, length);
		memset(start, ' ', spare);
	}
	text_add(line, "  ");
}

static void add_heading(const struct browser *browser, struct text *line, size_t column)
{
	const struct column *of = &browser->tab->columns[column];

	text_bytes(line, of->name, column_stem(of));
	if (is_difference(browser, column))
		text_add(line, browser->basis == BASIS_DELTA ? " delta" : " from R");
}

/* With NO_ROW, the heading. */
static const char *make_line(struct browser *browser, uint32_t row, char buffer[LINE_BYTES])
{
	struct text line = text_in(buffer, LINE_BYTES);
	struct tab *tab = browser->tab;
	const union cell *cells = NULL;

	for (size_t place = 0; place < tab->shown_count; place++) {
		size_t column = tab->shown[place];
		char *start = line.at;

		if (row == NO_ROW) {
			add_heading(browser, &line, column);
		} else if (is_difference(browser, column)) {
			add_difference(browser, &line, row, column);
			cells = NULL;
		} else {
			cells = cells ? cells
				      : tab_cells(browser, tab, row, tab_shown_columns(tab));
			add_cell(browser, &line, tab->columns[column].type, cells[column]);
		}
		fit_cell(tab, place, &line, start);
	}
	return text_string(&line);
}

static char margin_sign(const struct browser *browser, uint32_t entry)
{
	uint32_t here = tab_entry(browser, browser->tab, browser->tab->cursor);

	if (store_entry(&browser->store, here)->partner == entry)
		return '*';
	for (int mark = 0; mark < MARKS; mark++)
		if (browser->marks[mark] == entry)
			return (char)('0' + mark);
	if (browser->reference == entry)
		return 'R';
	return store_entry(&browser->store, entry)->flags & TB_RECORD_HIDDEN ? 'h' : ' ';
}

static void put_shifted(const struct tab *tab, int line, unsigned int style, const char *text)
{
	screen_put(line, MARGIN, style, text + text_fit(text, strlen(text), tab->shift));
}

static void draw_row(struct browser *browser, int line, uint32_t row)
{
	uint32_t entry = tab_entry(browser, browser->tab, row);
	char margin[] = { row == browser->tab->cursor ? '>' : ' ', ' ', '\0' };
	char buffer[LINE_BYTES];
	unsigned int style = 0;

	if (entry != NO_ROW) {
		const struct stored_entry *stored = store_entry(&browser->store, entry);

		margin[1] = margin_sign(browser, entry);
		style = stored->stored & STORED_GAP ? RED | STYLE_BOLD
			: margin[1] == '*'	    ? STYLE_BOLD
						    : 0;
		style |= stored->flags & TB_RECORD_HIDDEN ? STYLE_DIM : 0;
	}
	screen_put(line, 0, STYLE_BOLD, margin);
	put_shifted(browser->tab, line, style, make_line(browser, row, buffer));
	if (row == browser->tab->cursor)
		screen_restyle(line, 0, screen_columns(), STYLE_REVERSE);
}

static const char *why_empty(const struct browser *browser)
{
	const struct tab *tab = browser->tab;

	if (tab->error.status)
		return tab->error.message;
	if (browser->scan_aborted)
		return "looking...";
	if (!tab_count(browser, tab))
		return store_count(&browser->store) ? "the trace has none of these" : "0 events";
	return tab->filter ? "no row matches the filter; f changes it"
			   : "all are hidden; a shows them";
}

/* Widens the columns to fit the page, and scrolls back if all of it is off to the left. */
static void measure_page(struct browser *browser, const struct page *page)
{
	char buffer[LINE_BYTES];
	size_t widest = 0;

	for (int i = 0; i < page->count; i++) {
		const char *line = make_line(browser, page->rows[i], buffer);
		size_t width = text_width(line, strlen(line));

		widest = width > widest ? width : widest;
	}
	while (browser->tab->shift && browser->tab->shift >= widest)
		browser->tab->shift -= SIDEWAYS;
}

void draw_grid(struct browser *browser, int top, int lines)
{
	char buffer[LINE_BYTES];
	struct page page;

	if (lines < 2)
		return;
	if (!settle_cursor(browser)) {
		put_raw(browser, top + 1, MARGIN, 0, why_empty(browser));
		return;
	}

	lay_out_page(browser, lines - 1 < MOST_LINES ? lines - 1 : MOST_LINES, &page);
	measure_page(browser, &page);

	put_shifted(browser->tab, top, STYLE_BOLD, make_line(browser, NO_ROW, buffer));
	for (int i = 0; i < page.count; i++)
		draw_row(browser, top + 1 + i, page.rows[i]);
}
