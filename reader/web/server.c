/* The server's side of HTTP: who may ask, and for what. */
#include "reader/web/server.h"

#ifdef HAVE_MICROHTTPD

#include <errno.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/array.h"
#include "reader/base/must.h"
#include "reader/os/connection.h"
#include "reader/os/library.h"
#include "reader/os/self.h"
#include "reader/os/signals.h"
#include "reader/table/escape.h"
#include "reader/web/document.h"

#define MOST_CONNECTIONS 64u
#define ADDRESS_BYTES (sizeof("http://127.0.0.1:65535//") + SECRET_BYTES)

/*
 * The library is loaded here and not linked, since it brings GnuTLS, with which every command would
 * take four times as long to start.
 */
#define LIBRARY "libmicrohttpd.so.12"

/* clang-format off */
#define EACH_FUNCTION(X) \
	X(add_response_header) \
	X(create_response_from_buffer) \
	X(create_response_from_fd64) \
	X(destroy_response) \
	X(get_connection_info) \
	X(get_connection_values) \
	X(lookup_connection_value) \
	X(queue_response) \
	X(start_daemon) \
	X(stop_daemon) \
	/* the end */
/* clang-format on */

#define POINTER_TO(name) __typeof__(MHD_##name) *(name);
#define NAME_OF(name) "MHD_" #name,

static struct {
	EACH_FUNCTION(POINTER_TO)
} mhd;

struct server {
	struct MHD_Daemon *daemon;
	const struct page_subject *subject;
	bool following;
	char token[SECRET_BYTES];
	char ticket[SECRET_BYTES];
	char address[ADDRESS_BYTES];
	char ticket_address[ADDRESS_BYTES];
	atomic_bool ticket_spent;
	atomic_bool ended; /* set after `ending` */
	struct tb_error ending;
};

struct asked_options {
	struct question_option list[MOST_QUESTION_OPTIONS + 1];
	size_t count;
};

int server_check(struct tb_error *error)
{
	static const char *const names[] = { EACH_FUNCTION(NAME_OF) };
	void *functions[COUNT_OF(names)];
	int status = library_load(LIBRARY, names, COUNT_OF(names), functions, error);

	if (!status)
		memcpy(&mhd, functions, sizeof(mhd));
	return status;
}

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned int code,
				     struct MHD_Response *response, const char *type)
{
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	mhd.add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	mhd.add_response_header(response, "X-Content-Type-Options", "nosniff");
	mhd.add_response_header(response, "Referrer-Policy", "no-referrer");
	mhd.add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
	mhd.add_response_header(response, "Content-Security-Policy",
				"frame-ancestors 'none'; object-src 'none'; base-uri 'none'");
	result = mhd.queue_response(connection, code, response);
	mhd.destroy_response(response);
	return result;
}

static struct MHD_Response *response_of(const char *text)
{
	return mhd.create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int code, const char *why)
{
	return send_response(connection, code, response_of(why), "text/plain; charset=utf-8");
}

/* Takes the descriptor over, or tells of the failure that it stands for. */
static enum MHD_Result send_file(struct MHD_Connection *connection, int fd, const char *type,
				 const struct tb_error *error)
{
	struct MHD_Response *response;

	if (fd < 0)
		return refuse(connection,
			      fd == TB_E_USAGE ? MHD_HTTP_BAD_REQUEST
					       : MHD_HTTP_INTERNAL_SERVER_ERROR,
			      error->message);
	response = mhd.create_response_from_fd64(file_size(fd), fd);
	if (!response)
		file_close(fd);
	return send_response(connection, MHD_HTTP_OK, response, type);
}

static int write_document(struct writer *out, const struct server *server, struct tb_error *error)
{
	int status = document_begin(out, true, error);

	(void)server;
	document_end(out);
	return status;
}

static int write_state(struct writer *out, const struct server *server, struct tb_error *error)
{
	/* In this order, so that the size which comes with the end is the last. */
	bool ended = atomic_load(&server->ended);
	uint64_t size = file_size(server->subject->recording_fd);

	(void)error;
	writer_char(out, '{');
	subject_write(out, server->subject);
	writer_printf(out, "\"following\":%s,\"size\":%llu,\"ended\":",
		      server->following ? "true" : "false", (unsigned long long)size);
	write_json_string(out, ended ? server->ending.message : NULL);
	writer_char(out, '}');
	return TB_OK;
}

static enum MHD_Result
send_written(struct MHD_Connection *connection, const struct server *server, const char *type,
	     int (*write)(struct writer *out, const struct server *server, struct tb_error *error))
{
	struct tb_error error;
	struct writer *out;
	int fd = writer_open_scratch(&out, &error);

	if (!fd)
		fd = writer_end_scratch(out, write(out, server, &error), &error);
	return send_file(connection, fd, type, &error);
}

static enum MHD_Result add_option(void *user, enum MHD_ValueKind kind, const char *name,
				  const char *value)
{
	struct asked_options *options = user;

	(void)kind;
	if (options->count < MOST_QUESTION_OPTIONS)
		options->list[options->count] =
			(struct question_option){ name, value ? value : "" };
	options->count++;
	return MHD_YES;
}

static int socket_of(struct MHD_Connection *connection)
{
	return mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static enum MHD_Result send_answer(struct MHD_Connection *connection, const struct server *server,
				   const char *command)
{
	struct asked_options options = { 0 };
	struct tb_error error;

	mhd.get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_option, &options);
	if (options.count > MOST_QUESTION_OPTIONS)
		return refuse(connection, MHD_HTTP_BAD_REQUEST, "too many options");
	return send_file(
		connection,
		question_ask(server->subject, command, options.list, socket_of(connection), &error),
		"text/plain; charset=utf-8", &error);
}

/* A site that makes its own name lead here still sends that name. A tunnel may change the port. */
static bool is_own_host(const char *host)
{
	static const char *const names[] = { "127.0.0.1", "localhost" };
	size_t length = host ? strcspn(host, ":") : 0;

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (length == strlen(names[i]) && !memcmp(host, names[i], length))
			return !host[length] ||
			       !host[length + 1 + strspn(host + length + 1, "0123456789")];
	return false;
}

/* What follows "/SECRET/", or NULL. The time that it takes says nothing of the secret. */
static const char *behind(const char *path, const char *secret)
{
	int difference = 0;

	if (strlen(path) <= SECRET_BYTES || path[0] != '/' || path[SECRET_BYTES] != '/')
		return NULL;
	for (size_t i = 0; i < SECRET_BYTES - 1; i++)
		difference |= path[i + 1] ^ secret[i];
	return difference ? NULL : path + SECRET_BYTES + 1;
}

static enum MHD_Result redirect(struct MHD_Connection *connection, const struct server *server)
{
	struct MHD_Response *response = response_of("");

	if (response)
		mhd.add_response_header(response, MHD_HTTP_HEADER_LOCATION, server->address);
	return send_response(connection, MHD_HTTP_SEE_OTHER, response, "text/plain");
}

static enum MHD_Result serve(void *user, struct MHD_Connection *connection, const char *path,
			     const char *method, const char *version __attribute__((unused)),
			     const char *upload __attribute__((unused)),
			     size_t *upload_size __attribute__((unused)), void **begun)
{
	struct server *server = user;
	const char *name = behind(path, server->token);

	if (!is_own_host(
		    mhd.lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)))
		return refuse(connection, MHD_HTTP_FORBIDDEN, "tbuf answers only as 127.0.0.1\n");
	if (strcmp(method, MHD_HTTP_METHOD_GET))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "tbuf only answers GET\n");

	/* An answer to the first call, which has only the headers, would close the connection. */
	if (!*begun) {
		*begun = server;
		return MHD_YES;
	}
	/* Another user could read the ticket from the command line, and come before the browser. */
	if (behind(path, server->ticket) && !tcp_is_from_other_user(socket_of(connection)) &&
	    !atomic_exchange(&server->ticket_spent, true))
		return redirect(connection, server);
	if (!name)
		return refuse(connection, MHD_HTTP_FORBIDDEN,
			      "Open the whole address that tbuf web printed.\n");

	if (!*name)
		return send_written(connection, server, "text/html; charset=utf-8", write_document);
	if (!strcmp(name, "state"))
		return send_written(connection, server, "application/json", write_state);
	return send_answer(connection, server, name);
}

static int start_daemon(struct server *server, uint16_t port, struct tb_error *error)
{
	int listener = tcp_listen_locally(&port, error);
	struct signal_mask former;

	if (listener < 0)
		return listener;
	snprintf(server->address, ADDRESS_BYTES, "http://127.0.0.1:%u/%s/", port, server->token);
	snprintf(server->ticket_address, ADDRESS_BYTES, "http://127.0.0.1:%u/%s/", port,
		 server->ticket);

	/* Its threads inherit the mask, so that an interrupt reaches the one that reads. */
	signals_block_all(&former);
	server->daemon =
		mhd.start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0,
				 NULL, NULL, serve, server, MHD_OPTION_LISTEN_SOCKET, listener,
				 MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_END);
	signals_restore(&former);
	return server->daemon ? TB_OK : error_errno(error, "cannot start the server");
}

int server_start(const struct page_subject *subject, uint16_t port, bool following,
		 struct server **made, struct tb_error *error)
{
	struct server *server = must(calloc(1, sizeof(*server)));
	int status = secret_make(server->token, SECRET_BYTES, error);

	*made = server;
	server->subject = subject;
	server->following = following;
	if (!status)
		status = secret_make(server->ticket, SECRET_BYTES, error);
	return status ? status : start_daemon(server, port, error);
}

const char *server_address(const struct server *server)
{
	return server->address;
}

const char *server_ticket(const struct server *server)
{
	return server->ticket_address;
}

void server_tell_end(struct server *server, const char *reason)
{
	error_write(&server->ending, TB_OK, "%s", reason);
	atomic_store(&server->ended, true);
}

void server_stop(struct server *server)
{
	if (server && server->daemon)
		mhd.stop_daemon(server->daemon);
	free(server);
}

#endif
