/*
 * Pairs each interrupt that one CPU sends to another with its handler: the target's next entry of
 * that interrupt. All that were sent meanwhile share that handler, as they do in the hardware.
 */
#ifndef READER_ANALYSIS_IPIS_H
#define READER_ANALYSIS_IPIS_H

#include "reader/sched/checkpoint/threads.h"

struct sent_ipi {
	const struct tb_thread *sender; /* NULL for an interrupt's, and if unknown */
	uint64_t time_ns;
	uint64_t irq;
	uint64_t ip;
	uint64_t tag[2]; /* the user's */
	uint32_t from_cpu;
	uint32_t to_cpu;
};

/* Starts zeroed. */
struct ipis {
	ARRAY(struct sent_ipi) pending; /* the oldest first */
};

/* Takes a TB_EV_IPI_SEND. NULL if there is no such CPU, or if too many are pending. */
struct sent_ipi *ipis_send(struct ipis *ipis, const struct tb_thread *sender,
			   const struct tb_record *record);

/* Takes out the oldest that a TB_EV_IRQ_ENTER handles. False if none is left. */
bool ipis_take(struct ipis *ipis, const struct tb_record *record, struct sent_ipi *ipi);

/* Likewise, of those whose handler a gap may hide. */
bool ipis_lose(struct ipis *ipis, const struct tb_gap *gap, struct sent_ipi *ipi);

/* All but the tags. */
void ipis_carry(struct carrier *carrier, struct ipis *ipis);

#endif
