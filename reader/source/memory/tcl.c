/*
 * The protocol of OpenOCD's Tcl port. A script and its result each end in one byte, and nothing
 * tells a result from an error message. So each script is wrapped to put Tcl's return code first.
 */
#include "reader/source/memory/tcl.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "reader/base/number.h"
#include "reader/os/connection.h"

#define END '\032'
#define SCRIPT_BYTES 256u
#define WRAPPED "apply {{} {set code [catch {%s} result]; return \"$code $result\"}}%c"
#define TCL_OK '0'

static int give_up(struct tcl_link *link, const char *cause, struct tb_error *error)
{
	link->broken = true;
	return error_set(error, TB_E_SYSTEM, "%s: %s", link->path, cause);
}

static int lost(struct tcl_link *link, struct tb_error *error)
{
	return give_up(link, "the server closed the connection; is OpenOCD still running?", error);
}

static int garbled(struct tcl_link *link, struct tb_error *error)
{
	return give_up(link,
		       "what the server sends is not from OpenOCD's Tcl port, which is 6666 unless "
		       "tcl_port says otherwise; for its RTT server, use tcp:",
		       error);
}

/* Another service is known by its first byte, and need not be waited for. */
static int receive(struct tcl_link *link, struct tb_error *error)
{
	char *reply = link->reply;
	size_t size = 0;

	while (!size || reply[size - 1] != END) {
		int ready = file_wait(link->fd, link->timeout_ms);
		ptrdiff_t got =
			ready > 0 ? tcp_receive(link->fd, reply + size, TCL_REPLY_BYTES - size)
				  : -1;

		if (!ready)
			return give_up(link,
				       "the server does not answer; is that OpenOCD's Tcl port? "
				       "--timeout waits longer",
				       error);
		if (got < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (got <= 0)
			return lost(link, error);

		size += (size_t)got;
		if (!is_digit(reply[0]) || size == TCL_REPLY_BYTES)
			return garbled(link, error);
	}

	reply[size - 1] = '\0';
	if (reply[1] != ' ' || strchr(reply, END))
		return garbled(link, error);
	link->result = reply + 2;
	return reply[0] == TCL_OK;
}

int tcl_run(struct tcl_link *link, struct tb_error *error, const char *format, ...)
{
	char script[SCRIPT_BYTES], request[SCRIPT_BYTES + sizeof(WRAPPED)];
	va_list arguments;
	int size;

	va_start(arguments, format);
	vsnprintf(script, sizeof(script), format, arguments);
	va_end(arguments);

	/* Requests are so short, and so few at a time, that the socket always has room. */
	size = snprintf(request, sizeof(request), WRAPPED, script, END);
	if (link->broken || tcp_send(link->fd, request, (size_t)size) != size)
		return lost(link, error);
	return receive(link, error);
}
