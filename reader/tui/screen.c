/* The terminal, through ncurses. */
#include "reader/tui/screen.h"

#ifdef HAVE_NCURSES

#include <curses.h>

#include "reader/base/array.h"
#include "reader/base/text.h"
#include "reader/os/file.h"
#include "reader/os/terminal.h"
#include "reader/table/escape.h"

#define ESCAPE_DELAY_MS 50
#define RECHECK_MS 250 /* bounds the wait when a signal comes just before it begins */

static struct {
	SCREEN *curses;
	FILE *keyboard;
	int keyboard_fd;
	bool colour;
	bool hung_up;
	char reset[256]; /* the sequences that leave the full-screen mode */
} screen;

static const char *reset_sequence(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	struct text text = text_in(screen.reset, sizeof(screen.reset));

	for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);

		if (sequence && sequence != (char *)-1)
			text_bytes(&text, sequence,
				   strcspn(sequence, "$")); /* without its padding */
	}
	return text_string(&text);
}

static void start_colours(void)
{
	screen.colour = has_colors() && start_color() == OK && use_default_colors() == OK;
	for (short colour = 1; screen.colour && colour <= (short)STYLE_COLOUR; colour++)
		init_pair(colour, colour, -1);
}

int screen_check(struct tb_error *error)
{
	if (file_is_terminal(STANDARD_OUTPUT))
		return TB_OK;
	return error_set(
		error, TB_E_UNSUPPORTED,
		"view needs a terminal; for a pipe or a file, use list, switches or timeline");
}

/* Standard input may be the trace. */
static int open_curses(struct tb_error *error)
{
	screen.keyboard = terminal_open_keyboard();
	if (!screen.keyboard)
		return error_errno(error, "cannot read keys from /dev/tty");
	screen.keyboard_fd = fileno(screen.keyboard);

	terminal_save();
	screen.curses = newterm(NULL, stdout, screen.keyboard);
	if (screen.curses && tigetstr("cup"))
		return TB_OK;

	if (screen.curses) {
		endwin();
		delscreen(screen.curses);
		screen.curses = NULL;
	}
	if (screen.keyboard != stdin)
		fclose(screen.keyboard);
	return error_set(error, TB_E_UNSUPPORTED,
			 "TERM names no terminal that can move its cursor; try TERM=xterm");
}

int screen_open(bool colour, struct tb_error *error)
{
	int status = open_curses(error);

	if (status)
		return status;
	terminal_guard(reset_sequence());

	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	if (colour)
		start_colours();
	return TB_OK;
}

void screen_close(void)
{
	if (!screen.curses)
		return;
	endwin();
	terminal_unguard();
	delscreen(screen.curses);
	screen.curses = NULL;
	if (screen.keyboard != stdin)
		fclose(screen.keyboard);
}

int screen_lines(void)
{
	return LINES;
}

int screen_columns(void)
{
	return COLS;
}

void screen_erase(void)
{
	erase();
}

void screen_show(void)
{
	refresh();
}

static attr_t attributes_of(unsigned int style)
{
	return (style & STYLE_BOLD ? A_BOLD : 0) | (style & STYLE_REVERSE ? A_REVERSE : 0) |
	       (style & STYLE_DIM ? A_DIM : 0);
}

static short pair_of(unsigned int style)
{
	return (short)(screen.colour ? style & STYLE_COLOUR : 0);
}

int screen_put(int line, int column, unsigned int style, const char *text)
{
	size_t length;

	if (line < 0 || line >= LINES || column < 0 || column >= COLS)
		return column;
	length = text_fit(text, strlen(text), (size_t)(COLS - column));
	(void)attr_set(attributes_of(style), pair_of(style), NULL);
	mvaddnstr(line, column, text, (int)length);
	return column + (int)text_width(text, length);
}

void screen_restyle(int line, int column, int width, unsigned int style)
{
	mvchgat(line, column, width, attributes_of(style), pair_of(style), NULL);
}

static int translate(int key)
{
	static const int pairs[][2] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_BACKSPACE, PRESS_ERASE },
		{ '\b', PRESS_ERASE },	      { 0x7f, PRESS_ERASE },
		{ KEY_ENTER, PRESS_ENTER },   { '\r', PRESS_ENTER },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (pairs[i][0] == key)
			return pairs[i][1];
	if (key == '\f')
		clearok(curscr, TRUE);
	return key < KEY_MIN ? key : PRESS_RESIZE;
}

static bool must_quit(void)
{
	return screen.hung_up || terminal_was_interrupted();
}

static bool wait_for_keyboard(int timeout_ms)
{
	bool ready = file_wait(screen.keyboard_fd, timeout_ms) > 0;

	screen.hung_up |= ready && file_has_hung_up(screen.keyboard_fd);
	return ready;
}

int screen_key(bool wait)
{
	while (!must_quit()) {
		int key = getch();

		if (key != ERR)
			return translate(key);
		wait_for_keyboard(wait ? RECHECK_MS : 0);
		if (!wait)
			break;
	}
	return must_quit() ? PRESS_QUIT : PRESS_NONE;
}

bool screen_has_key(void)
{
	return wait_for_keyboard(0) || must_quit();
}

#endif
