/* A GDB server for one connection, in a thread, with the habits that a test chooses. */
#ifndef GDB_SERVER_H
#define GDB_SERVER_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "loopback.h"

struct gdb_server {
	/* Its memory. Other addresses get an error reply. */
	uint8_t *memory;
	uint64_t address;
	size_t size;
	uint64_t hole; /* where memory inside that is missing, or 0 */
	size_t hole_size;

	size_t packet_size;	  /* 0: it does not say */
	bool announces;		  /* the halt that connecting causes */
	int signal;		  /* its answer to "?" */
	const char *qemu_version; /* with it, its monitor has "info version" and "info status" */
	const char *qemu_status;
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

#endif
