/* The server's side of the GDB remote protocol, sharing no code with the client's. */
#include "gdb_server.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LONGEST_READ 8192

static void put(struct gdb_server *server, const char *bytes, size_t size)
{
	if (!server->on_pty)
		send(server->fd, bytes, size, MSG_NOSIGNAL);
	else if (write(server->fd, bytes, size) != (ssize_t)size)
		server->violations++;
}

static int get(struct gdb_server *server)
{
	unsigned char byte;

	return read(server->fd, &byte, 1) == 1 ? byte : -1;
}

static void reply_bytes(struct gdb_server *server, const char *body, size_t size)
{
	char *at = server->last;
	unsigned int sum = 0;

	*at++ = '$';
	for (size_t i = 0; i < size; i++) {
		size_t repeats = 0;

		*at++ = body[i];
		while (server->run_lengths && repeats < 97 && i + 1 + repeats < size &&
		       body[i + 1 + repeats] == body[i])
			repeats++;
		if (repeats == 6 || repeats == 7) /* they would be '#' and '$' */
			repeats = 5;
		if (repeats >= 3) {
			*at++ = '*';
			*at++ = (char)(29 + repeats);
			i += repeats;
			server->runs_sent++;
		}
	}
	for (const char *byte = server->last + 1; byte < at; byte++)
		sum += (unsigned char)*byte;
	server->last_size = (size_t)(at - server->last) + (size_t)sprintf(at, "#%02x", sum % 256);

	server->owed_acks += !server->no_ack;
	if (server->noisy && server->packets % 7 == 3)
		put(server, "$0123#00", 8);
	else
		put(server, server->last, server->last_size);
}

static void reply(struct gdb_server *server, const char *text)
{
	reply_bytes(server, text, strlen(text));
}

static bool holds(const struct gdb_server *server, uint64_t address, size_t size)
{
	return address >= server->address && address + size <= server->address + server->size &&
	       (address + size <= server->hole || address >= server->hole + server->hole_size);
}

static void answer_read(struct gdb_server *server, bool binary, uint64_t address, size_t size)
{
	char body[2 * LONGEST_READ + 2];
	char *at = body;

	if (++server->reads == server->slow_read)
		usleep(server->slow_ms * 1000);
	if (size > server->longest_read)
		server->longest_read = size;
	server->violations += server->packet_size && 2 * size + 4 > server->packet_size;
	if (size > LONGEST_READ || !holds(server, address, size)) {
		reply(server, server->reads % 2 ? "E14" : "E.no such memory");
		return;
	}

	if (server->short_reads)
		size = 1 + (size - 1) * (server->reads % 4) / 4;
	server->bytes_read += size;
	if (binary)
		*at++ = 'b';
	for (const uint8_t *byte = server->memory + (address - server->address); size--; byte++) {
		if (!binary) {
			at += sprintf(at, server->noisy ? "%02X" : "%02x", *byte);
		} else if (*byte && strchr("#$}*", *byte)) {
			*at++ = '}';
			*at++ = (char)(*byte ^ 0x20);
			server->escapes_sent++;
		} else {
			*at++ = (char)*byte;
		}
	}
	reply_bytes(server, body, (size_t)(at - body));
}

static void answer_write(struct gdb_server *server, uint64_t address, size_t size, const char *hex)
{
	for (size_t i = 0; i < size && holds(server, address, size); i++)
		server->memory[address - server->address + i] =
			(uint8_t)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	reply(server, holds(server, address, size) ? "OK" : "E14");
}

void gdb_server_print(struct gdb_server *server, const char *text)
{
	char packet[512] = "O";

	for (size_t i = 0; text[i]; i++)
		sprintf(packet + 1 + 2 * i, "%02x", text[i]);
	reply(server, packet);
	reply(server, "OK");
}

void gdb_server_reply(struct gdb_server *server, const char *text)
{
	reply(server, text);
}

void gdb_server_read(struct gdb_server *server, uint64_t address, size_t size)
{
	answer_read(server, false, address, size);
}

void gdb_server_resume(struct gdb_server *server)
{
	server->running = true;
	server->resumes++;
	if (server->on_resume)
		server->on_resume(server);
}

static bool answer_in_character(struct gdb_server *server, const char *request)
{
	const struct gdb_personality *personality = server->personality;
	char command[128] = "";

	if (personality->answer && personality->answer(server, request))
		return true;

	if (personality->features && !strncmp(request, "qSupported", 10)) {
		reply(server, personality->features);
	} else if (personality->features && strstr(personality->features, request) &&
		   !strcmp(request, "QStartNoAckMode")) {
		reply(server, "OK");
		server->no_ack = true;
	} else if (personality->monitor && !strncmp(request, "qRcmd,", 6)) {
		for (const char *hex = request + 6; *hex; hex += 2)
			command[strlen(command)] =
				(char)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
		personality->monitor(server, command);
	} else {
		return false;
	}
	return true;
}

static void answer(struct gdb_server *server, char *request)
{
	char text[64] = "";
	char *rest;
	uint64_t address = strtoull(request + 1, &rest, 16);
	size_t size = *rest == ',' ? strtoul(rest + 1, &rest, 16) : 0;

	if (server->personality && answer_in_character(server, request))
		return;

	server->violations += server->continuing || (server->running && !server->reads_running);
	if (!strncmp(request, "qSupported", 10)) {
		if (server->packet_size)
			sprintf(text, "vContSupported+;PacketSize=%zx%s", server->packet_size,
				server->binary ? ";binary-upload+" : "");
		reply(server, text);
	} else if (*request == '?') {
		sprintf(text, "S%02x", server->signal);
		reply(server, text);
	} else if (*request == 'm' || (*request == 'x' && server->binary)) {
		answer_read(server, *request == 'x', address, size);
	} else if (*request == 'M') {
		answer_write(server, address, size, rest + 1);
	} else if (*request == 'c') {
		server->continuing = true;
		if (server->noisy)
			put(server, "$O6869#2c", 9);
		gdb_server_resume(server);
	} else {
		reply(server, "");
	}
}

static void take_packet(struct gdb_server *server)
{
	char request[4096] = "", check[3] = "";
	unsigned int sum = 0;
	size_t size = 0;
	int byte;

	while ((byte = get(server)) > 0 && byte != '#' && size < sizeof(request) - 1) {
		request[size++] = (char)byte;
		sum += (unsigned int)byte;
	}
	request[size] = '\0';
	check[0] = (char)get(server);
	check[1] = (char)get(server);
	server->violations += strtoul(check, NULL, 16) != sum % 256;
	server->violations +=
		*request == 'M' && server->packet_size && size + 4 > server->packet_size;
	if (server->mute)
		return;

	server->packets++;
	if (server->noisy && server->packets % 5 == 0) {
		put(server, "-", 1);
		return;
	}
	if (!server->no_ack)
		put(server, "+", 1);
	if (server->noisy && server->packets % 3 == 0)
		put(server, "%Note:x#48", 10);
	answer(server, request);
}

void gdb_server_break(struct gdb_server *server)
{
	server->running = server->continuing = false;
	reply(server, "T05thread:1;");
}

static void *serve(void *user)
{
	struct gdb_server *server = user;
	int on = 1;
	int byte;

	server->fd = server->on_pty ? dup(server->listener) : accept(server->listener, NULL, NULL);
	setsockopt(server->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (server->running && server->announces)
		reply(server, "T02thread:01;");
	server->running &= server->reads_running && !server->personality;
	server->owed_acks++; /* a debugger opens with one */

	while ((!server->lifetime || server->reads < server->lifetime) &&
	       (byte = get(server)) >= 0) {
		if (byte == '$') {
			take_packet(server);
		} else if (byte == '-') {
			put(server, server->last, server->last_size);
		} else if (byte == '+' && server->no_ack) {
			server->violations += !server->owed_acks;
			server->owed_acks = 0;
		} else if (byte == 3 && server->running) {
			server->running = server->continuing = false;
			reply(server,
			      server->personality == &gdb_st_util ? "S05" : "T02thread:01;");
		}
	}
	if (server->personality && server->personality->hung_up)
		server->personality->hung_up(server);
	close(server->fd);
	return NULL;
}

static int open_pty(char source[SOURCE_BYTES])
{
	int fd = posix_openpt(O_RDWR | O_NOCTTY);

	if (fd < 0 || grantpt(fd) || unlockpt(fd))
		abort();
	snprintf(source, SOURCE_BYTES, "gdb:%s", ptsname(fd));
	return fd;
}

void gdb_server_start(struct gdb_server *server)
{
	if (server->on_pty)
		server->listener = open_pty(server->source);
	else if (!server->listener)
		server->listener = loopback_open("gdb", server->source, true);
	if (pthread_create(&server->thread, NULL, serve, server))
		abort();
}

void gdb_server_end(struct gdb_server *server)
{
	pthread_join(server->thread, NULL);
	close(server->listener);
}
