/* What server.h comes to in a build without libmicrohttpd: no server ever starts. */
#include "reader/web/server.h"

#ifndef HAVE_MICROHTTPD

#define UNUSED __attribute__((unused))

int server_check(struct tb_error *error)
{
	return error_set(error, TB_E_UNSUPPORTED,
			 "this tbuf was built without libmicrohttpd; install libmicrohttpd-dev and "
			 "rebuild it, or use `tbuf report`");
}

int server_start(const struct page_subject *subject UNUSED, uint16_t port UNUSED,
		 bool following UNUSED, struct server **server UNUSED, struct tb_error *error)
{
	return server_check(error);
}

const char *server_address(const struct server *server UNUSED)
{
	return "";
}

const char *server_ticket(const struct server *server UNUSED)
{
	return "";
}

void server_tell_end(struct server *server UNUSED, const char *reason UNUSED)
{
}

void server_stop(struct server *server UNUSED)
{
}

#endif
