/* Entries and gaps as rows. */
#include "reader/view/entry_rows.h"

#include "reader/event/masked.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"

#define BIT(column) (1ull << (column))

/* Those of the table for people, which need none of fill_details(). */
#define BASIC_COLUMNS                                                               \
	(BIT(ENTRY_TIME) | BIT(ENTRY_CPU) | BIT(ENTRY_NUMBER) | BIT(ENTRY_THREAD) | \
	 BIT(ENTRY_TYPE) | BIT(ENTRY_DURATION) | BIT(ENTRY_NOTE))
#define SYMBOL_COLUMNS \
	(BIT(ENTRY_FUNCTION) | BIT(ENTRY_LOCATION) | BIT(ENTRY_SOURCE) | BIT(ENTRY_LINE))
#define FIELD_COLUMNS (UINT64_MAX << ENTRY_COLUMNS)

const struct column entry_columns[ENTRY_COLUMNS] = {
	[ENTRY_TIME] = { "time_ns", COLUMN_TIME, COLUMN_IS_WHEN },
	[ENTRY_CPU] = { "cpu", COLUMN_NUMBER, COLUMN_IS_CPU },
	[ENTRY_NUMBER] = { "number", COLUMN_NUMBER, 0 },
	[ENTRY_TYPE] = { "type", COLUMN_TEXT, COLUMN_LASTING },
	[ENTRY_CTX] = { "ctx", COLUMN_ID, COLUMN_IS_THREAD },
	[ENTRY_IP] = { "ip", COLUMN_HEX, 0 },
	[ENTRY_TSC] = { "tsc", COLUMN_NUMBER, 0 },
	[ENTRY_PMC1] = { "pmc1", COLUMN_NUMBER, 0 },
	[ENTRY_PMC2] = { "pmc2", COLUMN_NUMBER, 0 },
	[ENTRY_KCLOCK] = { "kclock", COLUMN_NUMBER, 0 },
	[ENTRY_HIDDEN] = { "hidden", COLUMN_FLAG, 0 },
	[ENTRY_TEXT] = { "text", COLUMN_TEXT, COLUMN_PADDED },
	[ENTRY_NAME] = { "name", COLUMN_TEXT, COLUMN_IS_THREAD | COLUMN_LASTING },
	[ENTRY_IN_IRQ] = { "in_irq", COLUMN_FLAG, 0 },
	[ENTRY_LATE] = { "late", COLUMN_FLAG, 0 },
	[ENTRY_DURATION] = { "duration_ns", COLUMN_DURATION, 0 },
	[ENTRY_PARTNER_CPU] = { "partner_cpu", COLUMN_NUMBER, 0 },
	[ENTRY_PARTNER] = { "partner", COLUMN_NUMBER, 0 },
	[ENTRY_FUNCTION] = { "function", COLUMN_TEXT, COLUMN_LASTING },
	[ENTRY_LOCATION] = { "location", COLUMN_TEXT, COLUMN_LASTING },
	[ENTRY_SOURCE] = { "source", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_LASTING },
	[ENTRY_LINE] = { "line", COLUMN_NUMBER, COLUMN_UNLISTED },
	[ENTRY_THREAD] = { "thread", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_PADDED },
	[ENTRY_SUBJECT] = { "subject", COLUMN_ID, COLUMN_UNLISTED | COLUMN_IS_THREAD },
	[ENTRY_SUBJECT_NAME] = { "subject_name", COLUMN_TEXT,
				 COLUMN_UNLISTED | COLUMN_IS_THREAD | COLUMN_LASTING },
	[ENTRY_NOTE] = { "details", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_PADDED },
};

void entry_rows_init(struct entry_rows *rows, struct tb_trace *trace, uint64_t used)
{
	*rows = (struct entry_rows){ .trace = trace, .used = used, .pairing = pairing_new() };
}

void entry_rows_free(struct entry_rows *rows)
{
	pairing_free(rows->pairing);
}

/* Its text gives an "at least", which is no duration. */
static NEVER_INLINE uint64_t masked_ns(const struct entry_rows *rows,
				       const struct tb_record *record)
{
	struct masked_section section = masked_section(trace_meta(rows->trace), record);

	return section.at_least ? TB_UNKNOWN : section.length_ns;
}

static uint64_t paired_ns(const struct entry_rows *rows, const struct tb_record *record)
{
	const struct partner *partner = &rows->context.partner;

	if (partner->duration_ns == TB_UNKNOWN)
		return TB_UNKNOWN;
	return elapsed_across_ns(trace_meta(rows->trace), record->time_ns - partner->duration_ns,
				 partner->cpu, record->time_ns, record->cpu);
}

/* The cells that a flag of the record says are not there. */
static void blank_lacking(union cell *row, uint32_t flags)
{
	static const struct {
		uint32_t flag;
		enum entry_column column;
	} lacks[] = { { TB_RECORD_NO_TIME, ENTRY_TIME },     { TB_RECORD_NO_CPU, ENTRY_CPU },
		      { TB_RECORD_NO_NUMBER, ENTRY_NUMBER }, { TB_RECORD_NO_CTX, ENTRY_CTX },
		      { TB_RECORD_NO_IP, ENTRY_IP },	     { TB_RECORD_NO_TSC, ENTRY_TSC },
		      { TB_RECORD_NO_KCLOCK, ENTRY_KCLOCK } };

#pragma GCC unroll 7
	for (size_t i = 0; i < COUNT_OF(lacks); i++)
		if (flags & lacks[i].flag)
			row[lacks[i].column].number = TB_UNKNOWN;
}

static void fill_basics(struct entry_rows *rows, const struct tb_record *record)
{
	union cell *row = rows->row;

	row[ENTRY_TIME].number = record->time_ns;
	row[ENTRY_CPU].number = record->cpu;
	row[ENTRY_NUMBER].number = record->number;
	row[ENTRY_CTX].number = record->ctx;
	row[ENTRY_DURATION].number = rows->context.paired ? paired_ns(rows, record) : TB_UNKNOWN;
	if (record_type(record) == TB_EV_MASKED)
		row[ENTRY_DURATION].number = masked_ns(rows, record);
	row[ENTRY_TYPE].text = event_type(record->kind)->name;
}

static void fill_details(struct entry_rows *rows, const struct tb_record *record)
{
	const struct entry_context *context = &rows->context;
	union cell *row = rows->row;

	row[ENTRY_IP].number = record->ip;
	row[ENTRY_TSC].number = record->tsc;
	row[ENTRY_KCLOCK].number = record->kclock;
	row[ENTRY_PMC1].number = record_counter(record, 0);
	row[ENTRY_PMC2].number = record_counter(record, 1);
	row[ENTRY_HIDDEN].number = !!(record->flags & TB_RECORD_HIDDEN);
	row[ENTRY_IN_IRQ].number = !!(record->kind & TB_ENTRY_IN_IRQ);
	row[ENTRY_LATE].number = !!(record->flags & TB_RECORD_LATE);
	row[ENTRY_PARTNER_CPU].number = context->paired ? context->partner.cpu : TB_UNKNOWN;
	row[ENTRY_PARTNER].number = context->paired ? context->partner.number : TB_UNKNOWN;
	row[ENTRY_NAME].text = context->names.context;
	row[ENTRY_SUBJECT].number = record_subject(record);
	row[ENTRY_SUBJECT_NAME].text = context->names.subject;
}

static const char *label_context(struct entry_rows *rows)
{
	struct text label = text_in(rows->label, LABEL_BYTES);
	uint64_t ctx = rows->row[ENTRY_CTX].number;

	if (ctx == TB_UNKNOWN)
		return NULL;
	labels_add(&rows->labels, &label, ctx, rows->context.names.context);
	return text_string(&label);
}

static const char *describe(struct entry_rows *rows, const struct tb_record *record)
{
	struct text text = text_in(rows->text, ENTRY_TEXT_BYTES);

	describe_entry_with(&text, rows->trace, record, &rows->context.names, &rows->labels);
	return text_string(&text);
}

/* Where the tracing call was made. */
static void fill_symbol(struct entry_rows *rows, const struct tb_record *record)
{
	static const struct symbol unknown;
	const struct symbol *symbol = record->flags & TB_RECORD_NO_IP
					      ? &unknown
					      : symbol_of_ip(trace_meta(rows->trace), record->ip);

	rows->row[ENTRY_FUNCTION].text = symbol->function;
	rows->row[ENTRY_LOCATION].text = symbol->location;
	rows->row[ENTRY_SOURCE].text = symbol->source;
	rows->row[ENTRY_LINE].number = symbol->line ? symbol->line : TB_UNKNOWN;
}

static void fill_lookups(struct entry_rows *rows, const struct tb_record *record)
{
	if (rows->used & SYMBOL_COLUMNS)
		fill_symbol(rows, record);
	if ((rows->used & FIELD_COLUMNS) && rows->fields)
		field_columns_fill(rows->fields, trace_meta(rows->trace), record, rows->row);
}

static bool is_exit(const struct tb_record *record)
{
	return record_is_switch(record) || record_type(record) == TB_EV_THREAD_EXIT;
}

/* The text, with the partner and the flags that have no column in the table for people. */
static NEVER_INLINE const char *annotate(struct entry_rows *rows, const struct tb_record *record)
{
	struct text note = text_in(rows->note, ENTRY_TEXT_BYTES);
	const struct partner *partner = &rows->context.partner;

	text_add(&note, rows->text);
	if (rows->context.paired && partner->number != TB_UNKNOWN) {
		text_add(&note, is_exit(record) ? " (ends the span from " : " (from ");
		text_decimal(&note, partner->cpu);
		text_char(&note, '#');
		text_decimal(&note, partner->number);
		text_add(&note,
			 partner->duration_ns == TB_UNKNOWN ? ", or from a lost entry)" : ")");
	}
	if (record->flags & TB_RECORD_HIDDEN)
		text_add(&note, " (hidden)");
	if (record->flags & TB_RECORD_LATE)
		text_add(&note, " (late)");
	return text_string(&note);
}

/* The model says which acquire a release belongs to. Returns whether the entry has a partner. */
static NEVER_INLINE bool pair_lock(struct entry_rows *rows, const struct tb_record *record)
{
	const struct acquire *acquire;

	if (record_type(record) == TB_EV_LOCK_ACQUIRE) {
		trace_tag_acquire(rows->trace, record_object(record), rows->count);
		return false;
	}

	acquire = trace_released(rows->trace);
	if (acquire)
		rows->context.partner =
			(struct partner){ .number = acquire->number,
					  .tag = acquire->tag,
					  .cpu = acquire->cpu,
					  .duration_ns = record->time_ns - acquire->time_ns };
	return acquire;
}

bool entry_rows_learn(struct entry_rows *rows, const struct tb_record *record)
{
	struct entry_context *context = &rows->context;
	const struct partner *ended;
	int paired;

	if (record->flags & TB_RECORD_IMPLIED)
		return false;
	paired = pairing_entry(rows->pairing, record, rows->count, &context->partner);
	if (record_type(record) == TB_EV_LOCK_ACQUIRE || record_type(record) == TB_EV_LOCK_RELEASE)
		paired = pair_lock(rows, record);
	rows->count++;

	/* An exit's partner is the outermost of the spans that it is known to end. */
	for (size_t i = 0; is_exit(record) && (ended = pairing_ended_span(rows->pairing, i)); i++) {
		if (!paired || ended->duration_ns != TB_UNKNOWN)
			context->partner = *ended;
		paired = true;
	}

	context->paired = paired;
	context->names = entry_names(rows->trace, record);
	return true;
}

void entry_rows_fill(struct entry_rows *rows, const struct tb_record *record)
{
	union cell *row = rows->row;

	fill_basics(rows, record);
	if (rows->used & ~BASIC_COLUMNS)
		fill_details(rows, record);
	if (record->flags)
		blank_lacking(row, record->flags);
	if (rows->used & (SYMBOL_COLUMNS | FIELD_COLUMNS))
		fill_lookups(rows, record);
	if (rows->used & BIT(ENTRY_THREAD))
		row[ENTRY_THREAD].text = label_context(rows);

	if (rows->used & (BIT(ENTRY_TEXT) | BIT(ENTRY_NOTE)))
		row[ENTRY_TEXT].text = row[ENTRY_NOTE].text = describe(rows, record);
	if ((rows->used & BIT(ENTRY_NOTE)) &&
	    (rows->context.paired || (record->flags & (TB_RECORD_HIDDEN | TB_RECORD_LATE))))
		row[ENTRY_NOTE].text = annotate(rows, record);
}

bool entry_rows_entry(struct entry_rows *rows, const struct tb_record *record)
{
	bool made = entry_rows_learn(rows, record);

	if (made)
		entry_rows_fill(rows, record);
	return made;
}

void entry_rows_learn_gap(struct entry_rows *rows, const struct tb_gap *gap)
{
	pairing_gap(rows->pairing, gap);
	rows->context.paired = false;
	rows->count++;
}

void entry_rows_fill_gap(struct entry_rows *rows, const struct tb_gap *gap)
{
	struct text text = text_in(rows->text, ENTRY_TEXT_BYTES);
	union cell *row = rows->row;

	for (size_t i = 0; i < ENTRY_COLUMNS; i++)
		row[i] = unknown_cell(entry_columns[i].type);
	if (rows->fields)
		field_columns_fill(rows->fields, trace_meta(rows->trace), NULL, row);

	describe_gap(&text, gap);
	row[ENTRY_TIME].number = gap->time_ns;
	row[ENTRY_CPU].number = gap->cpu == TB_ALL_CPUS ? TB_UNKNOWN : gap->cpu;
	row[ENTRY_TYPE].text = "lost";
	row[ENTRY_HIDDEN].number = 0;
	row[ENTRY_TEXT].text = row[ENTRY_NOTE].text = text_string(&text);
}

void entry_rows_gap(struct entry_rows *rows, const struct tb_gap *gap)
{
	entry_rows_learn_gap(rows, gap);
	entry_rows_fill_gap(rows, gap);
}
