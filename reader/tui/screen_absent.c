/* What screen.h comes to in a build without ncurses: no screen ever opens. */
#include "reader/tui/screen.h"

#ifndef HAVE_NCURSES

#define UNUSED __attribute__((unused))

int screen_check(struct tb_error *error)
{
	return error_set(
		error, TB_E_UNSUPPORTED,
		"this tbuf was built without ncursesw; install libncurses-dev and rebuild it");
}

int screen_open(bool colour UNUSED, struct tb_error *error)
{
	return screen_check(error);
}

void screen_close(void)
{
}

int screen_lines(void)
{
	return 0;
}

int screen_columns(void)
{
	return 0;
}

void screen_erase(void)
{
}

void screen_show(void)
{
}

int screen_put(int line UNUSED, int column, unsigned int style UNUSED, const char *text UNUSED)
{
	return column;
}

void screen_restyle(int line UNUSED, int column UNUSED, int width UNUSED, unsigned int style UNUSED)
{
}

int screen_key(bool wait UNUSED)
{
	return PRESS_QUIT;
}

bool screen_has_key(void)
{
	return true;
}

#endif
