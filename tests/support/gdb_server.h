/* A GDB server for one connection, in a thread, with the habits that a test chooses. */
#ifndef GDB_SERVER_H
#define GDB_SERVER_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "loopback.h"

struct gdb_server;

/* How a real server behaves, going by its source code. Each function is optional. */
struct gdb_personality {
	const char *features; /* its reply to qSupported */
	/* Returns whether it has dealt with the request, which else gets the usual answer. */
	bool (*answer)(struct gdb_server *server, const char *request);
	void (*monitor)(struct gdb_server *server, const char *command);
	void (*hung_up)(struct gdb_server *server);
};

extern const struct gdb_personality gdb_pyocd, gdb_probe_rs, gdb_st_util, gdb_black_magic, gdb_qemu;

struct gdb_server {
	const struct gdb_personality *personality; /* or NULL */

	/* Its memory. Other addresses get an error reply. */
	uint8_t *memory;
	uint64_t address;
	size_t size;
	uint64_t hole; /* where memory inside that is missing, or 0 */
	size_t hole_size;

	size_t packet_size;	  /* 0: it does not say */
	bool announces;		  /* the halt that connecting causes */
	int signal;		  /* its answer to "?" */
	const char *qemu_version; /* what QEMU's monitor prints for "info version" */
	const char *qemu_status;
	/*
	 * Under QEMU, where the memory is mapped until the first resume, each pair of pages
	 * swapped.
	 */
	uint64_t virtual_address;
	bool persists;		/* pyOCD's --persist */
	const char *scan;	/* the one that finds a Black Magic Probe's target, or NULL */
	bool on_pty;		/* in place of a socket */
	unsigned int slow_read; /* the number of a read whose reply is held back, or 0 */
	unsigned int slow_ms;
	bool reads_running;
	bool binary;
	bool run_lengths;
	bool short_reads;
	bool noisy; /* refuses and garbles some packets, and sends output and notifications */
	bool mute;  /* never answers */
	unsigned int lifetime; /* it hangs up after so many reads; 0 is never */
	void (*on_resume)(struct gdb_server *server);

	/* Set it before the start, and look at these after the end. */
	bool running;
	unsigned int resumes;
	unsigned int reads;
	unsigned int violations; /* a request while it ran, or too long, or with a bad checksum */
	unsigned int runs_sent;
	unsigned int escapes_sent;
	uint64_t bytes_read;
	size_t longest_read;
	bool no_ack;
	bool exited;	    /* the server would have ended with an error, or hung */
	bool demcr_cleared; /* which stops the cycle counter */
	bool physical;

	bool continuing; /* it has had "c", and owes a stop reply */
	bool detached;
	bool scanned;
	bool attached;
	bool keeps_debug_on;
	unsigned int owed_acks;

	char source[SOURCE_BYTES];
	int listener; /* 0: the start opens one */
	int fd;
	unsigned int packets;
	char last[40000];
	size_t last_size;
	pthread_t thread;
};

void gdb_server_start(struct gdb_server *server);

/* Waits for the client to hang up. */
void gdb_server_end(struct gdb_server *server);

/* For on_resume(): the target stops by itself. */
void gdb_server_break(struct gdb_server *server);

/* For personalities: a packet, and a monitor command's output followed by "OK". */
void gdb_server_reply(struct gdb_server *server, const char *text);
void gdb_server_print(struct gdb_server *server, const char *text);

/* Sets the target running. */
void gdb_server_resume(struct gdb_server *server);

/* Answers a read of its memory. */
void gdb_server_read(struct gdb_server *server, uint64_t address, size_t size);

#endif
