/* The terminal, through ncurses. A process has one, and it is restored however the process ends. */
#ifndef READER_TUI_SCREEN_H
#define READER_TUI_SCREEN_H

#include "reader/base/error.h"

/* A style is one of a terminal's colours, from 1 to 7, or 0; with any of these. */
#define STYLE_COLOUR 0x07u
#define STYLE_BOLD 0x08u
#define STYLE_REVERSE 0x10u
#define STYLE_DIM 0x20u

/* Beyond the bytes. */
enum screen_key {
	PRESS_NONE = -1,
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_UP = 0x100,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_ERASE,
	PRESS_RESIZE, /* or any key that means nothing to us */
	PRESS_QUIT,   /* a signal, or the terminal has gone */
};

/* Whether screen_open() can work: this build has ncurses, and the output is a terminal. */
int screen_check(struct tb_error *error);
int screen_open(bool colour, struct tb_error *error);

/* Restores the terminal. It does nothing if the screen is not open. */
void screen_close(void);

int screen_lines(void);
int screen_columns(void);

void screen_erase(void);
void screen_show(void);

/* Escaped text, cut at the right edge. Returns the column after it. */
int screen_put(int line, int column, unsigned int style, const char *text);

/* Gives what stands in those columns another style. */
void screen_restyle(int line, int column, int width, unsigned int style);

/* The next key, waiting for one if `wait`. */
int screen_key(bool wait);

/* Whether screen_key() has something, so that a long task can give way. */
bool screen_has_key(void);

#endif
