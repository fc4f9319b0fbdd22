/* The pane that shows every field of the row under the cursor, and the line of source behind it. */
#include <limits.h>
#include <stdio.h>

#include "reader/os/file.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"
#include "reader/tui/state.h"

#define FIELD_BYTES 4096
#define SOURCE_BYTES 256
#define LARGEST_SOURCE (16 << 20)
#define GUTTER 2

/* Where the next field goes. */
struct pane_cursor {
	int line;
	int column;
	int end;
};

static void new_line(struct pane_cursor *at)
{
	at->line += at->column > 0;
	at->column = 0;
}

/* `value` is escaped. One too long for any line runs on in the next. */
static void add_field(struct pane_cursor *at, const char *name, size_t name_length,
		      const char *value)
{
	char buffer[64];
	struct text label = text_in(buffer, sizeof(buffer));

	text_bytes(&label, name, name_length);
	text_char(&label, ' ');
	if ((size_t)at->column + name_length + 1 + text_width(value, strlen(value)) >
	    (size_t)screen_columns())
		new_line(at);
	if (at->line >= at->end)
		return;

	at->column = screen_put(at->line, at->column, STYLE_BOLD, text_string(&label));
	while (at->line < at->end) {
		size_t room =
			at->column < screen_columns() ? (size_t)(screen_columns() - at->column) : 0;

		at->column = screen_put(at->line, at->column, 0, value) + GUTTER;
		value += text_fit(value, strlen(value), room);
		if (!*value)
			break;
		new_line(at);
	}
}

/* The path comes from a file's debug data, so nothing but a plain file is opened. */
static FILE *open_plain(const char *path)
{
	struct file_info file = path_info(path);

	if (file.kind != FILE_PLAIN || file.size > LARGEST_SOURCE)
		return NULL;
	return fopen(path, "re");
}

/* A relative path is tried in the working directory, then in each folder above the ELF image. */
static FILE *open_source(const struct symbol *symbol)
{
	const char *image = symbol->image && *symbol->source != '/' ? symbol->image : "";
	FILE *file = open_plain(symbol->source);

	for (size_t length = strlen(image); !file && length--;) {
		char path[PATH_MAX];

		if (image[length] == '/' && snprintf(path, sizeof(path), "%.*s/%s", (int)length,
						     image, symbol->source) < PATH_MAX)
			file = open_plain(path);
	}
	return file;
}

static void add_source_line(struct text *text, const struct symbol *symbol)
{
	FILE *file = open_source(symbol);
	uint32_t number = symbol->line;
	const char *begun = text->at;
	int c;

	if (!file) {
		text_add(text, "(file not found; run tbuf from the top of its tree)");
		return;
	}
	while (number > 1 && (c = getc_unlocked(file)) != EOF)
		number -= c == '\n';
	while ((c = getc_unlocked(file)) != EOF && c != '\n')
		if (c != '\r' && (text->at > begun || (c != ' ' && c != '\t')))
			text_char(text, (char)(c == '\t' ? ' ' : c));
	fclose(file);
}

static void add_source(struct browser *browser, struct pane_cursor *at, uint32_t row)
{
	const struct stored_entry *entry = store_entry(&browser->store, row);
	const struct symbol *symbol;
	char raw[SOURCE_BYTES];
	char escaped[FIELD_BYTES];
	struct text text = text_in(raw, sizeof(raw));

	if ((entry->stored & STORED_GAP) || (entry->flags & TB_RECORD_NO_IP))
		return;
	symbol = symbol_of_ip(trace_meta(browser->trace), entry->ip);
	if (!symbol->source || !symbol->location || !symbol->line)
		return;

	text_printf(&text, "%s: ", symbol->location);
	add_source_line(&text, symbol);
	add_field(at, "source", strlen("source"),
		  escape_into(escaped, sizeof(escaped), text_string(&text), browser->escape));
	new_line(at);
}

static void add_payload(struct browser *browser, struct pane_cursor *at, uint32_t entry)
{
	char buffer[FIELD_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));
	uint64_t words[RECORD_MAX_WORDS];
	struct tb_record record;

	if (store_entry(&browser->store, entry)->stored & STORED_GAP)
		return;
	record = store_record(&browser->store, entry, words);
	for (uint32_t i = 0; i < record.word_count; i++) {
		text_add(&text, i ? " " : "");
		text_hex(&text, words[i]);
	}
	add_field(at, "payload", strlen("payload"), text_string(&text));
}

static void add_cells(struct browser *browser, struct pane_cursor *at, const struct tab *tab,
		      uint32_t row)
{
	const union cell *cells = tab_cells(browser, tab, row, UINT64_MAX);

	for (size_t i = 0; i < tab->column_count; i++) {
		const struct column *column = &tab->columns[i];
		char buffer[FIELD_BYTES];
		struct text value = text_in(buffer, sizeof(buffer));

		if (column->flags & COLUMN_UNLISTED)
			continue;
		add_cell(browser, &value, column->type, cells[i]);
		add_field(at, column->name, column_stem(column), text_string(&value));
	}
}

void draw_details(struct browser *browser, int top, int lines)
{
	bool on_timeline = browser->tab->id == TAB_TIMELINE;
	const struct tab *tab = on_timeline ? &browser->tabs[TAB_ENTRIES] : browser->tab;
	struct pane_cursor at = { top + 1, 0, top + lines };
	uint32_t entry;
	uint32_t row;

	for (int column = 0; lines > 0 && column < screen_columns(); column++)
		screen_put(top, column, STYLE_DIM, browser->escape == ESCAPE_ASCII ? "-" : "─");
	if (on_timeline ? !store_count(&browser->store) : !settle_cursor(browser))
		return;

	row = on_timeline ? browser->entry : tab->cursor;
	entry = tab_entry(browser, tab, row);
	if (entry != NO_ROW)
		add_source(browser, &at, entry);
	add_cells(browser, &at, tab, row);
	if (tab->id == TAB_ENTRIES)
		add_payload(browser, &at, entry);
}
