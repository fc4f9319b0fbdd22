/* The page's server. It listens on 127.0.0.1 alone, and answers only at a secret address. */
#ifndef READER_WEB_SERVER_H
#define READER_WEB_SERVER_H

#include "reader/web/question.h"

struct server;

/* Call it first. TB_E_UNSUPPORTED without libmicrohttpd. */
int server_check(struct tb_error *error);

/*
 * Serves from threads of its own until it is stopped. Port 0 is any free one. `subject` must last.
 * The page starts at the newest events if it is `following`.
 */
int server_start(const struct page_subject *subject, uint16_t port, bool following,
		 struct server **server, struct tb_error *error);

const char *server_address(const struct server *server);

/* An address that leads our own user there just once, for a command line, which all can read. */
const char *server_ticket(const struct server *server);

/* Tells the page that its source has ended, and why. Call it once. */
void server_tell_end(struct server *server, const char *reason);

/* NULL is allowed. */
void server_stop(struct server *server);

#endif
