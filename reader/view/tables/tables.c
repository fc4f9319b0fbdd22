/* Making the rows of any table of intervals. */
#include "reader/view/tables/tables.h"

#include "reader/base/must.h"

const struct interval_table *const interval_tables[] = {
	&jobs_table,  &locks_table, &spans_table,  &queues_table,   &values_table,
	&heaps_table, &sites_table, &stacks_table, &syscalls_table, &faults_table,
	&ipc_table,   &ipis_table,  NULL,
};

size_t figure_columns(const struct figure_column *list, struct column columns[MAX_COLUMNS])
{
	size_t count = 0;

	for (; list[count].figure; count++) {
		columns[count] = list[count].column;
		columns[count].flags &= ~COLUMN_IF_ANY;
	}
	return count;
}

/* Each text begins after the last, and the last byte is left for those that find no room. */
static union cell take_figure(const struct figure_column *column, struct figure_source *source)
{
	union cell cell = column->figure(source);

	if (source->text.at != source->text.start) {
		source->text.at += source->text.at < source->text.end;
		source->text.start = source->text.at;
	}
	return cell;
}

static void make_row(const struct interval_table *table, const struct subject_sums *summary,
		     const struct subject *subject, struct figure_row *row)
{
	static const struct interval_sums none;
	struct figure_source source = { .intervals = summary->intervals,
					.subject = subject,
					.text = text_in(row->text, sizeof(row->text)) };

	for (size_t i = 0; table->columns[i].figure; i++) {
		source.kind = table->columns[i].kind;
		source.sums = subject_sums_get(summary, source.kind, subject->key);
		source.has_sums = source.sums;
		if (!source.sums)
			source.sums = &none;
		row->cells[i] = take_figure(&table->columns[i], &source);
	}
}

static bool has_earlier_kind(const struct interval_table *table, const struct subject_sums *summary,
			     enum interval_kind kind, uint64_t key)
{
	for (enum interval_kind other = 0; other < kind; other++)
		if ((table->kinds & KIND_BIT(other)) && subject_sums_get(summary, other, key))
			return true;
	return false;
}

void interval_table_rows(const struct interval_table *table, const struct subject_sums *summary,
			 enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++) {
		const struct interval_sums *sums;
		struct figure_row row;
		size_t cursor = 0;

		while ((table->kinds & KIND_BIT(kind)) &&
		       (sums = map_next(&summary->kinds[kind], &cursor))) {
			if (has_earlier_kind(table, summary, kind, sums->subject.key))
				continue;
			make_row(table, summary, &sums->subject, &row);
			if (add(user, row.cells) == TB_STOP)
				return;
		}
	}
}

/* What is neither counted nor of any length, as a level before the window, is no occurrence. */
static bool is_occurrence(const struct interval *interval)
{
	return interval->is_new || (!kind_is_reading(interval->kind) && interval->least);
}

bool interval_table_each(const struct interval_table *table, const struct intervals *intervals,
			 const struct interval *interval, uint64_t used, struct figure_row *row)
{
	struct figure_source source = { .intervals = intervals,
					.subject = &interval->subject,
					.kind = interval->kind,
					.interval = interval,
					.text = text_in(row->text, sizeof(row->text)) };

	if (!is_occurrence(interval) || (table->lists && !table->lists(interval)))
		return false;
	for (size_t i = 0; table->each_columns[i].figure; i++)
		row->cells[i] = used >> i & 1 ? take_figure(&table->each_columns[i], &source)
					      : unknown_cell(table->each_columns[i].column.type);
	return true;
}

bool interval_table_is_empty(const struct interval_table *table, const struct subject_sums *summary)
{
	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++)
		if ((table->kinds & KIND_BIT(kind)) && summary->kinds[kind].count)
			return false;
	return true;
}

struct filled_columns {
	const struct figure_column *columns;
	uint64_t bits;
	struct map ids; /* the hash of a name -> that of its first row's id, made odd */
	bool shares_names;
};

static void note_name(struct filled_columns *filled, const char *name, uint64_t id)
{
	void *own = (void *)(uintptr_t)(map_mix(id, 0) | 1);
	uint64_t key = 0;
	const void *first;

	while (*name)
		key = map_mix(key, (uint8_t)*name++);
	first = map_get(&filled->ids, key);
	filled->shares_names |= first && first != own;
	must(map_put(&filled->ids, key, own));
}

static enum tb_next note_filled(void *user, const union cell *row)
{
	struct filled_columns *filled = user;

	for (size_t i = 0; filled->columns[i].figure; i++) {
		enum column_type type = filled->columns[i].column.type;

		if (cell_known(type, row[i]) && (type >= COLUMN_SIGNED || row[i].number))
			filled->bits |= 1ull << i;
		if (filled->columns[i].figure == figure_id &&
		    filled->columns[i + 1].figure == figure_name)
			note_name(filled, row[i + 1].text, row[i].number);
	}
	return TB_CONTINUE;
}

void interval_table_readable(const struct interval_table *table, const struct subject_sums *summary,
			     struct text *text)
{
	struct filled_columns filled = { .columns =
						 summary ? table->columns : table->each_columns };

	if (summary)
		interval_table_rows(table, summary, note_filled, &filled);
	map_free(&filled.ids, NULL);
	for (size_t i = 0; filled.columns[i].figure; i++) {
		const struct column *column = &filled.columns[i].column;
		bool tells_apart = filled.shares_names && filled.columns[i].figure == figure_id;

		if (tells_apart || (!(column->flags & (COLUMN_DETAIL | COLUMN_UNLISTED)) &&
				    (!(column->flags & COLUMN_IF_ANY) || filled.bits >> i & 1)))
			text_printf(text, "%s%s", text->at == text->start ? "" : ",", column->name);
	}
}

uint64_t interval_table_worst_ns(const struct interval_table *table,
				 const struct subject_sums *summary)
{
	const struct spread *worst = NULL;
	const struct interval_sums *sums;

	for (size_t cursor = 0; (sums = map_next(&summary->kinds[table->chief], &cursor));)
		if (spread_max(&sums->lengths) != TB_UNKNOWN &&
		    (!worst || spread_max(&sums->lengths) > spread_max(worst)))
			worst = &sums->lengths;
	return worst ? spread_max_at_ns(worst) : TB_UNKNOWN;
}
