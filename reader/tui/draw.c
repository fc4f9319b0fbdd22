/* The whole screen: the tabs above, the present tab, and the status or the prompt below. */
#include <inttypes.h>

#include "reader/trace/trace.h"
#include "reader/tui/state.h"

#define LINE_BYTES 4096

static void draw_tabs(const struct browser *browser)
{
	int column = 0;

	for (enum tab_id id = 0; id < TABS; id++) {
		bool chosen = id == browser->tab->id;
		char buffer[32];
		struct text label = text_in(buffer, sizeof(buffer));

		text_printf(&label, chosen ? "[%u %s]" : " %u %s ", id + 1, tab_names[id]);
		column = screen_put(0, column, chosen ? STYLE_REVERSE | STYLE_BOLD : 0,
				    text_string(&label));
	}
	put_raw(browser, 0, column + 2, STYLE_DIM, browser->options.title);
}

static void add_position(struct browser *browser, struct text *text)
{
	const struct tab *tab = browser->tab;
	uint32_t count = tab_count(browser, tab);

	if (tab->id == TAB_TIMELINE && first_time(browser) != TB_UNKNOWN) {
		text_add(text, "at ");
		add_cell(browser, text, COLUMN_TIME, (union cell){ browser->time_ns });
	} else {
		text_printf(text, "row %" PRIu32 " of %" PRIu32,
			    tab->cursor < count ? tab->cursor + 1 : count, count);
	}
}

static void draw_status(struct browser *browser, int line)
{
	size_t warnings = trace_meta(browser->trace)->warnings.count;
	char buffer[LINE_BYTES];
	struct text status = text_in(buffer, sizeof(buffer));

	add_position(browser, &status);
	if (!browser->ended)
		text_add(&status, !browser->options.follow ? " | reading"
				  : browser->tracking	   ? " | following"
							   : " | paused");
	if (browser->all)
		text_add(&status, " | hidden too");
	if (warnings)
		text_printf(&status, " | %zu warning%s, shown on leaving", warnings,
			    warnings == 1 ? "" : "s");
	if (browser->tab->filter)
		text_printf(&status, " | filter: %s", browser->tab->filter_text);
	text_add(&status, " | ? for help");

	put_raw(browser, line, 0, 0, text_string(&status));
	screen_restyle(line, 0, screen_columns(), STYLE_REVERSE);
}

/* A long line shows its end, where the typing is. */
static void draw_prompt(struct browser *browser, int line)
{
	int column = screen_put(line, screen_put(line, 0, STYLE_BOLD, browser->prompt.label),
				STYLE_BOLD, ": ");
	size_t room = screen_columns() > column + 1 ? (size_t)(screen_columns() - column - 1) : 0;
	char escaped[LINE_BYTES];
	size_t length = strlen(
		escape_into(escaped, sizeof(escaped), browser->prompt.text, browser->escape));
	size_t width = text_width(escaped, length);

	column = screen_put(line, column, 0,
			    escaped + text_fit(escaped, length, width > room ? width - room : 0));
	screen_put(line, column, STYLE_REVERSE, " ");
}

/* It takes as many of the last lines as it needs. */
static void draw_message(struct browser *browser, int last_line)
{
	size_t columns = (size_t)screen_columns();
	char escaped[LINE_BYTES];
	const char *rest = escape_into(escaped, sizeof(escaped), browser->message, browser->escape);
	int line = last_line - (int)((text_width(rest, strlen(rest)) - 1) / columns);

	for (; line <= last_line; line++) {
		for (int column = screen_put(line, 0, STYLE_BOLD, rest); column < (int)columns;
		     column++)
			screen_put(line, column, 0, " ");
		rest += text_fit(rest, strlen(rest), columns);
	}
}

void draw_screen(struct browser *browser)
{
	int last_line = screen_lines() - 1;
	int lines = body_lines(browser);

	browser->scan_aborted = false;
	browser->scanned = 0;
	tab_refresh(browser, browser->tab);
	if (browser->tracking && !is_summary(browser->tab))
		move_to_end(browser, 1);

	screen_erase();
	draw_tabs(browser);
	if (browser->help)
		draw_help();
	else if (browser->tab->id == TAB_TIMELINE)
		draw_lanes(browser, 1, lines);
	else
		draw_grid(browser, 1, lines);
	if (browser->details && !browser->help)
		draw_details(browser, 1 + lines, last_line - 1 - lines);

	if (browser->prompt.accept)
		draw_prompt(browser, last_line);
	else if (*browser->message)
		draw_message(browser, last_line);
	else
		draw_status(browser, last_line);
	screen_show();
}
