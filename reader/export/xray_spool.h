/*
 * Holds XRay records back until the trace has been read, and then gives them in time order. The
 * header needs the clock's final rate, and a call that is cut is found to have ended only later.
 */
#ifndef READER_EXPORT_XRAY_SPOOL_H
#define READER_EXPORT_XRAY_SPOOL_H

#include "reader/analysis/calls/calls.h"
#include "reader/os/journal.h"

struct xray_record {
	uint64_t time_ns;
	uint64_t tsc;
	uint64_t order; /* set by the spool */
	uint64_t after; /* of a late record: above the order of all earlier ones on its stack */
	const struct function *function; /* NULL for an imported one, which has its own name */
	int32_t id;
	uint32_t name; /* a string id, or 0 */
	uint32_t thread;
	uint32_t process;
	uint16_t type; /* a tb_event_type */
	uint16_t record_type;
	uint16_t cpu;
	uint16_t arg_count;
	uint32_t data_bytes;
	uint32_t word_count; /* that follow: the arguments, then the data */
};

/* Starts zeroed. */
struct xray_spool {
	struct journal records;
	struct journal words;
	uint64_t count;
	ARRAY(struct xray_record) late;
};

void xray_spool_open(struct xray_spool *spool);
void xray_spool_close(struct xray_spool *spool);

/* For records that come in time order. */
void xray_spool_add(struct xray_spool *spool, struct xray_record *record, const uint64_t *words);

/* For a record that is out of time order. It has no payload. */
void xray_spool_add_late(struct xray_spool *spool, struct xray_record *record);

/* Gives all of them to `deliver`, and tells of any failure so far. */
int xray_spool_replay(struct xray_spool *spool,
		      void (*deliver)(void *user, const struct xray_record *record,
				      const uint64_t *words),
		      void *user, struct tb_error *error);

#endif
