/* Entries and gaps as rows: what `list` shows, and what `hide` and the browser filter on. */
#ifndef READER_VIEW_ENTRY_ROWS_H
#define READER_VIEW_ENTRY_ROWS_H

#include "reader/analysis/pairing.h"
#include "reader/view/describe.h"
#include "reader/view/field_columns.h"

enum entry_column {
	ENTRY_TIME,
	ENTRY_CPU,
	ENTRY_NUMBER,
	ENTRY_TYPE,
	ENTRY_CTX,
	ENTRY_IP,
	ENTRY_TSC,
	ENTRY_PMC1,
	ENTRY_PMC2,
	ENTRY_KCLOCK,
	ENTRY_HIDDEN,
	ENTRY_TEXT,
	ENTRY_NAME,
	ENTRY_IN_IRQ,
	ENTRY_LATE,
	ENTRY_DURATION,
	ENTRY_PARTNER_CPU,
	ENTRY_PARTNER,
	ENTRY_FUNCTION,
	ENTRY_LOCATION,
	ENTRY_SOURCE,
	ENTRY_LINE,
	ENTRY_THREAD,
	ENTRY_SUBJECT,
	ENTRY_SUBJECT_NAME,
	ENTRY_NOTE,
	ENTRY_COLUMNS,
};

extern const struct column entry_columns[ENTRY_COLUMNS];

/* What only the entries before it can tell of an entry. */
struct entry_context {
	struct entry_names names;
	bool paired;
	struct partner partner;
};

struct entry_rows {
	struct tb_trace *trace;
	uint64_t used; /* a bit for each column; one that is not used may stay unfilled */
	struct field_columns *fields; /* the caller sets it if `used` has any such column */
	struct pairing *pairing;
	uint64_t count; /* of rows made; the partner's tag is its row's count, from 0 */

	/* The last row made. Its texts last until the next. */
	union cell row[MAX_COLUMNS];
	struct entry_context context;
	char label[LABEL_BYTES + PADDED_BYTES];
	char text[ENTRY_TEXT_BYTES + PADDED_BYTES];
	char note[ENTRY_TEXT_BYTES + PADDED_BYTES];
	struct labels labels;
};

void entry_rows_init(struct entry_rows *rows, struct tb_trace *trace, uint64_t used);
void entry_rows_free(struct entry_rows *rows);

/* Give every entry and gap. False for an implied record, which makes no row. */
bool entry_rows_entry(struct entry_rows *rows, const struct tb_record *record);
void entry_rows_gap(struct entry_rows *rows, const struct tb_gap *gap);

/*
 * Their halves, for one who keeps entries and makes rows later: learning the context, and using it.
 */
bool entry_rows_learn(struct entry_rows *rows, const struct tb_record *record);
void entry_rows_learn_gap(struct entry_rows *rows, const struct tb_gap *gap);
void entry_rows_fill(struct entry_rows *rows, const struct tb_record *record);
void entry_rows_fill_gap(struct entry_rows *rows, const struct tb_gap *gap);

#endif
