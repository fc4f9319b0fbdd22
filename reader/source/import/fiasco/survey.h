/* What Fiasco's entries show only together: the switch's type, the idle threads, and the calls. */
#ifndef READER_SOURCE_IMPORT_FIASCO_SURVEY_H
#define READER_SOURCE_IMPORT_FIASCO_SURVEY_H

#include "reader/source/import/fiasco/ring.h"

#define FIASCO_CPUS 256u

/* The words of the payloads. */
enum {
	CSW_NEXT,
	CSW_KERNEL_IP,
	CSW_LOCK_COUNT,
	CSW_SPACE,
	CSW_SCHED,
	CSW_PRIORITY
};
enum {
	PF_ADDRESS,
	PF_ERROR,
	PF_SPACE
};
enum {
	IPC_TAG,
	IPC_WORD_0,
	IPC_WORD_1,
	IPC_CAP,
	IPC_OBJECT,
	IPC_FROM,
	IPC_TIMEOUT
};
enum {
	RESULT_ERROR = 3,
	RESULT_FROM,
	RESULT_CAP,
	RESULT_OF
}; /* after IPC_WORD_1 */

/* The low bits of a capability selector are the operation. */
#define L4_OPERATION_MASK 0xfu
#define L4_SEND 1u
#define L4_RECEIVE 2u
#define L4_CALL (L4_SEND | L4_RECEIVE)
#define L4_TAG_WORDS_MASK 0x3fu
#define L4_TAG_ERROR 0x8000u
#define L4_TAG_LABEL_SHIFT 16

struct fiasco_thread {
	bool has_idled;	    /* it came in on its own time, at the lowest priority */
	bool has_user_mode; /* it logged an address of user code */

	struct fiasco_entry *call;     /* its own, with no result yet */
	struct fiasco_entry *delivery; /* the server's entry that received that call */
	struct fiasco_thread *client;  /* whose call it has received last */

	/* As last given to the model. */
	uint64_t space;
	bool borrows;
};

/* Starts zeroed. */
struct fiasco_survey {
	uint32_t switch_type; /* 0 if switches were not logged */
	struct map threads;   /* context -> struct fiasco_thread; free with map_free() */
	bool has_tsc;
	bool has_kclock;
};

/* Also marks the entries that are calls, and drops those whose TSC is damaged. */
int fiasco_survey(struct fiasco_ring *ring, struct fiasco_survey *survey, struct tb_error *error);

/*
 * log_table.c: names the build's types as events, by the first --elf that is Fiasco's. Gives the
 * switch's type, or 0.
 */
int fiasco_read_log_table(struct meta *meta, uint32_t word_bytes, uint32_t *switch_type,
			  struct tb_error *error);

/* The scheduling context that a switch names is a member of its thread's block. */
static inline uint64_t fiasco_time_owner(const struct fiasco_ring *ring,
					 const struct fiasco_entry *entry)
{
	return fiasco_word(ring, entry, CSW_SCHED) & ~(uint64_t)(FIASCO_CONTEXT_BYTES - 1);
}

#endif
