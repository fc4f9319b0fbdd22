/* Filling in a struct tb_error. */
#include "reader/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_write(struct tb_error *error, int status, const char *format, ...)
{
	char message[sizeof(error->message)];
	va_list arguments;

	if (!error)
		return;

	/* Through a copy, so that a caller may wrap the message that is there. */
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	memcpy(error->message, message, sizeof(message));
	error->status = status;
}

void error_write_errno(struct tb_error *error, const char *format, ...)
{
	const char *cause = strerror(errno);
	char message[sizeof(error->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	error_write(error, TB_E_SYSTEM, "%s: %s", message, cause);
}
