/* A user of the browser who waits for each screen, so that every run draws the same ones. */
#include <unistd.h>

#include "inject.h"
#include "reader/tui/screen.h"

int __real_isatty(int fd);

int __wrap_isatty(int fd)
{
	const struct stage *stage = inject_stage();

	return (stage && stage->keys && fd <= STDOUT_FILENO) || __real_isatty(fd);
}

int __wrap_screen_key(bool wait)
{
	static size_t typed;
	const char *keys = inject_stage()->keys;

	if (!wait)
		return PRESS_NONE;
	if (!keys[typed])
		return PRESS_QUIT;
	return keys[typed++] == '\n' ? PRESS_ENTER : keys[typed - 1];
}

bool __wrap_screen_has_key(void)
{
	return false;
}
