/* Lines on standard error. They may quote a trace or a file's name, so they are escaped. */
#include <stdarg.h>
#include <stdio.h>

#include "reader/cli/command.h"
#include "reader/cli/progress_bar.h"
#include "reader/table/escape.h"

#define MESSAGE_BYTES 1024

static PRINTF_LIKE(2, 0) void say(const char *prefix, const char *format, va_list arguments)
{
	char escaped[MESSAGE_BYTES * ESCAPE_GROWTH];
	char message[MESSAGE_BYTES];

	vsnprintf(message, sizeof(message), format, arguments);
	progress_bar_erase();
	fprintf(stderr, "tbuf: %s%s\n", prefix,
		escape_into(escaped, sizeof(escaped), message, ESCAPE_TERMINAL));
}

void cli_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say("warning: ", format, arguments);
	va_end(arguments);
}

void cli_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say("", format, arguments);
	va_end(arguments);
}
