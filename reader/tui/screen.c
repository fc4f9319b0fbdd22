/* The terminal, through ncurses. */
#include "reader/tui/screen.h"

#ifdef HAVE_NCURSES

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "reader/base/array.h"
#include "reader/base/text.h"
#include "reader/table/escape.h"

#define ESCAPE_DELAY_MS 50
#define RECHECK_MS 250 /* bounds the wait when a signal comes just before it begins */

/* Not SIGBUS: a mapped source has a use for that. */
static const int ending_signals[] = { SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
				      SIGSEGV, SIGABRT, SIGFPE, SIGILL };

static struct {
	SCREEN *curses;
	FILE *keyboard;
	int keyboard_fd;
	bool colour;
	volatile sig_atomic_t quit;

	/* All that a signal handler needs to put the terminal back. */
	struct termios modes;
	char farewell[256];
	size_t farewell_length;
	struct sigaction former[COUNT_OF(ending_signals)];
} screen;

static void restore_signals(void)
{
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		sigaction(ending_signals[i], &screen.former[i], NULL);
}

/* The first polite signal is a key. Any other finds the terminal restored, and its old handler. */
static void on_signal(int number)
{
	if (!screen.quit && (number == SIGINT || number == SIGTERM || number == SIGHUP)) {
		screen.quit = 1;
		return;
	}
	if (write(STDOUT_FILENO, screen.farewell, screen.farewell_length) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &screen.modes);
	restore_signals();
	raise(number);
}

static void prepare_farewell(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	struct text text = text_in(screen.farewell, sizeof(screen.farewell));

	for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);

		if (sequence && sequence != (char *)-1)
			text_bytes(&text, sequence,
				   strcspn(sequence, "$")); /* without its padding */
	}
	screen.farewell_length = (size_t)(text.at - text.start);
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal };

	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		sigaction(ending_signals[i], &action, &screen.former[i]);
}

static void start_colours(void)
{
	screen.colour = has_colors() && start_color() == OK && use_default_colors() == OK;
	for (short colour = 1; screen.colour && colour <= (short)STYLE_COLOUR; colour++)
		init_pair(colour, colour, -1);
}

int screen_check(struct tb_error *error)
{
	if (isatty(STDOUT_FILENO))
		return TB_OK;
	return error_set(
		error, TB_E_UNSUPPORTED,
		"view needs a terminal; for a pipe or a file, use list, switches or timeline");
}

/* Standard input may be the trace. */
static int open_curses(struct tb_error *error)
{
	screen.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!screen.keyboard)
		return error_errno(error, "cannot read keys from /dev/tty");
	screen.keyboard_fd = fileno(screen.keyboard);

	tcgetattr(STDOUT_FILENO, &screen.modes);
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
	prepare_farewell();
	catch_signals();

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
	restore_signals();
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

static bool wait_for_keyboard(int timeout_ms)
{
	struct pollfd keyboard = { .fd = screen.keyboard_fd, .events = POLLIN };
	bool ready = poll(&keyboard, 1, timeout_ms) > 0;

	if (ready && (keyboard.revents & (POLLHUP | POLLERR | POLLNVAL)))
		screen.quit = 1;
	return ready;
}

int screen_key(bool wait)
{
	while (!screen.quit) {
		int key = getch();

		if (key != ERR)
			return translate(key);
		wait_for_keyboard(wait ? RECHECK_MS : 0);
		if (!wait)
			break;
	}
	return screen.quit ? PRESS_QUIT : PRESS_NONE;
}

bool screen_has_key(void)
{
	return wait_for_keyboard(0) || screen.quit;
}

#endif
