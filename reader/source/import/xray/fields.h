/* The keys of XRay's header and records, and how their values are read. */
#ifndef READER_SOURCE_IMPORT_XRAY_FIELDS_H
#define READER_SOURCE_IMPORT_XRAY_FIELDS_H

#include "reader/event/meta.h"
#include "reader/event/xray.h"

enum xray_key {
	XRAY_TYPE,
	XRAY_CPU,
	XRAY_KIND,
	XRAY_TSC,
	XRAY_FUNC_ID,
	XRAY_FUNCTION,
	XRAY_ARGS,
	XRAY_THREAD,
	XRAY_PROCESS,
	XRAY_DATA,
	XRAY_VERSION,
	XRAY_CONSTANT_TSC,
	XRAY_NONSTOP_TSC,
	XRAY_FREQUENCY,
	XRAY_KEYS, /* also: a key that we do not know */
};

#define XRAY_HAS(key) (1u << (key))
#define XRAY_ROOM_WORDS (RECORD_MAX_WORDS - XRAY_FIXED_WORDS)

/* One mapping: the header, or a record. */
struct xray_fields {
	uint32_t given; /* XRAY_HAS() */
	uint64_t numbers[XRAY_KEYS];
	uint32_t arg_count;
	uint32_t data_bytes;
	bool cut; /* the arguments and the data did not all fit */
	uint64_t args[XRAY_ROOM_WORDS];
	char data[XRAY_ROOM_WORDS * 8];
};

void xray_fields_clear(struct xray_fields *fields);

enum xray_key xray_key_of(const char *name);
const char *xray_key_name(enum xray_key key);

/* Takes a value, or one more argument. `text` ends in a zero. False if the key cannot have it. */
bool xray_fields_set(struct xray_fields *fields, struct meta *meta, enum xray_key key,
		     const char *text, size_t length);

/* The first of the `needed` keys that was not given, or XRAY_KEYS. */
enum xray_key xray_fields_lack(const struct xray_fields *fields, uint32_t needed);

/* Fills all of `record` but its time. `words` has room for RECORD_MAX_WORDS. */
void xray_fields_record(struct xray_fields *fields, struct tb_record *record, uint64_t *words);

#endif
