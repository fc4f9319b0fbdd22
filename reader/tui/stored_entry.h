/* An entry or a gap as the browser keeps it, in a spool whose indexes are called rows. */
#ifndef READER_TUI_STORED_ENTRY_H
#define READER_TUI_STORED_ENTRY_H

#include "reader/event/record.h"
#include "reader/os/spool.h"
#include "reader/view/entry_rows.h"

#define NO_ROW UINT32_MAX

#define STORED_GAP 0x01u
#define STORED_CLOSES 0x02u /* it ends a pair, which `partner` began */
#define STORED_TIMED 0x04u  /* no gap makes that pair's duration unknown */

struct stored_entry {
	uint64_t time_ns;
	union {
		struct {
			uint64_t number;
			uint64_t tsc;
			uint64_t ip;
			uint64_t ctx;
			union {
				uint64_t words[TB_FIRST_WORDS];
				uint64_t first_word; /* of a longer payload, in the store's words */
			};
			struct entry_names names;
		};
		struct tb_gap gap;
	};
	uint32_t kind;
	uint32_t pmc[2];
	uint32_t kclock;
	uint32_t partner; /* an entry's row, or NO_ROW */
	uint16_t cpu;
	uint16_t flags; /* TB_RECORD_* */
	uint16_t word_count;
	uint16_t slots;
	uint8_t stored; /* STORED_* */
};

/* A record for the accessors of payload.h, from an entry with no more than TB_FIRST_WORDS. */
#define STORED_PAYLOAD(entry) (&(const struct tb_record){ .words = (entry)->words })

static inline struct stored_entry *entry_at(const struct spool *entries, uint32_t row)
{
	return spool_at(entries, row);
}

static inline void make_partners(const struct spool *entries, uint32_t first, uint32_t second)
{
	entry_at(entries, first)->partner = second;
	entry_at(entries, second)->partner = first;
}

#endif
