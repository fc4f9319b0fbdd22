/*
 * Fiasco's trace buffer in an image of RAM. It is one status page, and a ring of slots that all
 * CPUs share, whose pages lie anywhere. Neither has a magic number, so both are known by their
 * form.
 */
#ifndef READER_SOURCE_IMPORT_FIASCO_RING_H
#define READER_SOURCE_IMPORT_FIASCO_RING_H

#include "reader/event/meta.h"
#include "reader/source/memory.h"

#define FIASCO_PAGE_BYTES 4096u
#define FIASCO_MAX_BUFFERS 8u
#define FIASCO_MAX_PAYLOAD_WORDS 10u

/* A context is the address of a thread's block, which has this alignment or a greater one. */
#define FIASCO_CONTEXT_BYTES 0x800u

/* A TSC times the scaler, shifted right by this, is in nanoseconds. */
#define FIASCO_SCALER_SHIFT 27

enum fiasco_type {
	FIASCO_LOST,
	FIASCO_PAGE_FAULT,
	FIASCO_IPC,
	FIASCO_IPC_RESULT,
	FIASCO_IPC_TRACE,
	FIASCO_MESSAGE,
	FIASCO_MESSAGE_WITH_VALUES,
	FIASCO_BREAKPOINT,
	FIASCO_BINARY_MESSAGE,
	FIASCO_FIRST_BUILD_TYPE, /* from here on, the numbers depend on the build */
	FIASCO_TYPES = 128,
};

struct fiasco_status {
	uint64_t address;
	uint64_t mask; /* of a slot's index */
	uint64_t tail; /* the newest entry's number */
	uint32_t word_bytes;
	uint32_t scaler; /* 0 except on x86 */
};

/* The status pages that a search has seen. Starts zeroed. */
struct fiasco_finds {
	struct fiasco_status items[FIASCO_MAX_BUFFERS];
	size_t count;
};

/* Adds each status page that begins in these bytes, which `memory` has at `address`. */
void fiasco_look(struct fiasco_finds *finds, struct memory *memory, uint64_t address,
		 const uint8_t *bytes, size_t size);

struct fiasco_entry {
	uint64_t number; /* widened */
	uint64_t ip;
	uint64_t tsc;
	uint64_t ctx;
	uint32_t pmc[2];
	uint32_t kclock;
	uint8_t type; /* FIASCO_LOST: the slot holds no entry of this number */
	uint8_t cpu;
	bool hidden;
	bool absent; /* lost, because its page was not found */
	const uint8_t *payload;

	/* What the survey adds. */
	bool is_call;
	uint64_t client; /* for a result of receiving: the context whose call it received, or 0 */
};

/* Starts zeroed, but for the first two members. */
struct fiasco_ring {
	struct meta *meta;
	struct fiasco_status status;
	struct map pages; /* index in the ring -> struct slot_page */
	uint64_t searched_until;

	ARRAY(struct fiasco_entry) entries; /* one for each number, from the oldest to the tail */
};

/* Looks for pages of slots among those that the addresses from `start` to `end` touch. */
int fiasco_ring_search(struct fiasco_ring *ring, struct memory *memory, uint64_t start,
		       uint64_t end, struct tb_error *error);

/* After the search: decodes the entries. There are none if no page was found. */
int fiasco_ring_decode(struct fiasco_ring *ring, struct tb_error *error);

void fiasco_ring_free(struct fiasco_ring *ring);

uint32_t fiasco_payload_words(const struct fiasco_ring *ring);

/* Machine word `index` of the payload. */
uint64_t fiasco_word(const struct fiasco_ring *ring, const struct fiasco_entry *entry,
		     uint32_t index);

#endif
