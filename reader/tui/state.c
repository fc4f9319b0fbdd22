/* What every part of the browser uses: the message line, escaped text, and the page's height. */
#include "reader/tui/state.h"

#include <stdarg.h>
#include <stdio.h>

#include "reader/table/cell_text.h"

#define DETAIL_LINES 10
#define LINE_BYTES 4096

void say(struct browser *browser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(browser->message, sizeof(browser->message), format, arguments);
	va_end(arguments);
}

void add_cell(const struct browser *browser, struct text *text, enum column_type type,
	      union cell cell)
{
	char digits[CELL_BYTES];

	if (type == COLUMN_TEXT)
		text->at += strlen(escape_into(text->at, text_room(text) + 1,
					       cell.text ? cell.text : "-", browser->escape));
	else
		text_bytes(text, digits,
			   (size_t)(put_readable_cell(digits, type, cell, first_time(browser)) -
				    digits));
}

int put_raw(const struct browser *browser, int line, int column, unsigned int style,
	    const char *raw)
{
	char escaped[LINE_BYTES];

	return screen_put(line, column, style,
			  escape_into(escaped, sizeof(escaped), raw, browser->escape));
}

int body_lines(const struct browser *browser)
{
	int lines = screen_lines() - 2;

	if (browser->details)
		lines -= lines / 2 < DETAIL_LINES ? lines / 2 : DETAIL_LINES;
	return lines;
}

int page_lines(const struct browser *browser)
{
	return body_lines(browser) > 2 ? body_lines(browser) - 1 : 1;
}
