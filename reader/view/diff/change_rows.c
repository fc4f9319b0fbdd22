/* A row for each figure that is compared, and for each cause of one. */
#include "reader/view/diff/change_rows.h"

#include "reader/view/breakdown_rows.h"
#include "reader/view/diff/measures.h"

#define MOST_SHOWN_CAUSES 8u
#define LEAST_FACTOR 3.0 /* people are shown a greater growth as a factor */

const struct column change_columns[DIFF_COLUMNS] = {
	[DIFF_RESULT] = { "result", COLUMN_TEXT, 0 },
	[DIFF_MEASURE] = { "measure", COLUMN_TEXT, 0 },
	[DIFF_NAME] = { "name", COLUMN_TEXT, 0 },
	[DIFF_FIGURE] = { "figure", COLUMN_TEXT, 0 },
	[DIFF_BEFORE] = { "before", COLUMN_FLOAT, 0 },
	[DIFF_AFTER] = { "after", COLUMN_FLOAT, 0 },
	[DIFF_UNIT] = { "unit", COLUMN_TEXT, 0 },
	[DIFF_GROWTH] = { "growth", COLUMN_FLOAT, 0 },
	[DIFF_GROWTH_LOW] = { "growth_low", COLUMN_FLOAT, 0 },
	[DIFF_GROWTH_HIGH] = { "growth_high", COLUMN_FLOAT, 0 },
	[DIFF_BEFORE_COUNT] = { "before_count", COLUMN_NUMBER, 0 },
	[DIFF_AFTER_COUNT] = { "after_count", COLUMN_NUMBER, 0 },
	[DIFF_BEFORE_UNFINISHED] = { "before_unfinished", COLUMN_FLAG, 0 },
	[DIFF_AFTER_UNFINISHED] = { "after_unfinished", COLUMN_FLAG, 0 },
	[DIFF_CAUSE] = { "cause", COLUMN_TEXT, 0 },
	[DIFF_CAUSE_NAME] = { "cause_name", COLUMN_TEXT, 0 },
	[DIFF_CAUSE_GROWTH] = { "cause_growth_ns", COLUMN_DURATION, 0 },
	[DIFF_WAS] = { "was", COLUMN_TEXT, COLUMN_UNLISTED },
	[DIFF_NOW] = { "now", COLUMN_TEXT, COLUMN_UNLISTED },
	[DIFF_CHANGE] = { "change", COLUMN_TEXT, COLUMN_UNLISTED },
};

enum change_unit {
	UNIT_NS,
	UNIT_RATE,
	UNIT_SHARE,
	UNIT_BYTES,
	UNIT_MESSAGES,
};

static const struct {
	const char *name;
	const char *ending;
	double scale;
	int decimals;
} units[] = {
	[UNIT_NS] = { "ns", "", 1, 0 },
	[UNIT_RATE] = { "per_second", "/s", 1e9, 1 },
	[UNIT_SHARE] = { "percent", "%", 100, 2 },
	[UNIT_BYTES] = { "bytes", " B", 1, 0 },
	[UNIT_MESSAGES] = { "messages", "", 1, 0 },
};

static enum change_unit unit_of(const struct change *change)
{
	enum interval_kind kind = change_series(change)->kind;

	if (change->figure == FIGURE_RATE)
		return change->aspect == ASPECT_SHARE ? UNIT_SHARE : UNIT_RATE;
	if (kind_is_reading(kind))
		return kind == READING_QUEUE ? UNIT_MESSAGES : UNIT_BYTES;
	return UNIT_NS;
}

/* Rounded, and at most the greatest that is known. */
static uint64_t whole_ns(double ns)
{
	return ns < (double)INT64_MAX ? (uint64_t)(fmax(ns, 0) + 0.5) : INT64_MAX;
}

static const char *value_text(char *buffer, double value, enum change_unit unit, bool unfinished)
{
	struct text text = text_in(buffer, CHANGE_TEXT_BYTES);

	if (isnan(value))
		return NULL;
	text_add(&text, unfinished ? ">= " : "");
	if (unit == UNIT_NS)
		text_add(&text, duration_text(whole_ns(value)).text);
	else
		text_printf(&text, "%.*f%s", units[unit].decimals, value, units[unit].ending);
	return text_string(&text);
}

static double percent_growth(double before, double after)
{
	return before > 0 && isfinite(before) ? 100 * (after / before - 1) : NAN;
}

static const char *growth_text(char *buffer, double percent)
{
	struct text text = text_in(buffer, CHANGE_TEXT_BYTES);
	double factor = 1 + percent / 100;

	if (!isfinite(percent))
		return NULL;
	if (factor >= LEAST_FACTOR)
		text_printf(&text, "x%.1f", factor);
	else
		text_printf(&text, "%+.1f%%", percent);
	return text_string(&text);
}

static double growth_ns(const struct cause_change *cause)
{
	return cause->mean_ns[AFTER] - cause->mean_ns[BEFORE];
}

void change_row(struct change_row *row, const struct change *change,
		const struct cause_change *cause)
{
	static const char *const results[] = {
		[CHANGE_REGRESSED] = "regressed", [CHANGE_SUSPECT] = "suspect",
		[CHANGE_GREW] = "grew",		  [CHANGE_NEW] = "new",
		[CHANGE_GONE] = "gone",		  [CHANGE_SHRANK] = "shrank",
		[CHANGE_TOO_FEW] = "too-few",	  [CHANGE_SAME] = "same",
	};
	static const char *const figures[] = { [FIGURE_MEDIAN] = "median",
					       [FIGURE_P90] = "p90",
					       [FIGURE_P99] = "p99",
					       [FIGURE_MAX] = "max",
					       [FIGURE_RATE] = "rate" };
	const struct estimate *before = &change->estimates[BEFORE];
	const struct estimate *after = &change->estimates[AFTER];
	struct text measure = text_in(row->measure, sizeof(row->measure));
	enum change_unit unit = unit_of(change);
	union cell *cells = row->cells;

	add_measure_name(&measure, change_series(change)->kind, change->aspect);
	cells[DIFF_RESULT].text = results[change->result];
	cells[DIFF_MEASURE].text = text_string(&measure);
	cells[DIFF_NAME].text = change_series(change)->name;
	cells[DIFF_FIGURE].text = unit == UNIT_SHARE ? "mean" : figures[change->figure];
	cells[DIFF_UNIT].text = units[unit].name;
	for (enum diff_side side = 0; side < SIDES; side++) {
		double value = change->estimates[side].value * units[unit].scale;

		cells[DIFF_BEFORE + side].floating = value;
		cells[DIFF_BEFORE_COUNT + side].number = change->counts[side];
		cells[DIFF_BEFORE_UNFINISHED + side].number = change->unfinished[side];
		cells[DIFF_WAS + side].text =
			value_text(row->values[side], value, unit, change->unfinished[side]);
	}

	cells[DIFF_GROWTH].floating =
		change->unfinished[BEFORE] ? NAN : percent_growth(before->value, after->value);
	cells[DIFF_GROWTH_LOW].floating = percent_growth(before->high, after->low);
	cells[DIFF_GROWTH_HIGH].floating = percent_growth(before->low, after->high);
	cells[DIFF_CHANGE].text = growth_text(row->change, cells[DIFF_GROWTH].floating);
	cells[DIFF_CAUSE].text = cause ? part_cause_name(&cause->part) : NULL;
	cells[DIFF_CAUSE_NAME].text = cause && *cause->name ? cause->name : NULL;
	cells[DIFF_CAUSE_GROWTH].number = cause ? whole_ns(growth_ns(cause)) : TB_UNKNOWN;
}

void add_change_title(struct text *text, const struct change_row *row)
{
	text_printf(text, "%s %s of %s", row->cells[DIFF_FIGURE].text,
		    row->cells[DIFF_MEASURE].text, row->cells[DIFF_NAME].text);
}

void add_change_values(struct text *text, const struct change_row *row)
{
	const union cell *cells = row->cells;

	text_printf(text, "from %s to %s", cells[DIFF_WAS].text ? cells[DIFF_WAS].text : "unknown",
		    cells[DIFF_NOW].text ? cells[DIFF_NOW].text : "unknown");
	if (cells[DIFF_CHANGE].text)
		text_printf(text, " (%s)", cells[DIFF_CHANGE].text);
}

void add_cause_sentence(struct text *text, const struct cause_changes *causes)
{
	static const char *const phrases[][2] = {
		[CAUSE_UNKNOWN] = { "time that the trace does not show", "" },
		[CAUSE_IDLE] = { "the time for which the CPU was idle", "" },
		[CAUSE_THREAD] = { "the time for which ", " had the CPU" },
		[CAUSE_IRQ] = { "the time in the interrupt ", "" },
		[CAUSE_RUNNING] = { "the work of ", "" },
		[CAUSE_WAIT] = { "the wait for ", "" },
		[CAUSE_MASKED] = { "the time for which ", " masked interrupts" },
	};
	const struct cause_change *cause = causes->list.items;
	const char *const *phrase = phrases[cause->part.cause];

	text_printf(text, "What grew most is %s%s%s, from %s to %s a case.", phrase[0],
		    cause->part.cause == CAUSE_WAIT && !*cause->name ? "a wake-up" : cause->name,
		    phrase[1], duration_text(whole_ns(cause->mean_ns[BEFORE])).text,
		    duration_text(whole_ns(cause->mean_ns[AFTER])).text);
}

int write_cause_table(struct writer *out, const struct cause_changes *causes,
		      struct tb_error *error)
{
	static const struct column columns[] = {
		{ "cause", COLUMN_TEXT, 0 },	     { "name", COLUMN_TEXT, 0 },
		{ "before_ns", COLUMN_DURATION, 0 }, { "after_ns", COLUMN_DURATION, 0 },
		{ "change", COLUMN_TEXT, 0 },
	};
	const struct table_options options = { .limit = MOST_SHOWN_CAUSES };
	struct table *table;
	int status = table_new(columns, COUNT_OF(columns), &options, &table, error);

	if (status)
		return status;
	table_start(table, out, NULL);
	for (size_t i = 0; i < causes->list.count; i++) {
		const struct cause_change *cause = &causes->list.items[i];
		char buffer[CHANGE_TEXT_BYTES];
		struct text change = text_in(buffer, sizeof(buffer));
		const union cell row[] = { { .text = part_cause_name(&cause->part) },
					   { .text = *cause->name ? cause->name : NULL },
					   { .number = whole_ns(cause->mean_ns[BEFORE]) },
					   { .number = whole_ns(cause->mean_ns[AFTER]) },
					   { .text = buffer } };

		text_printf(&change, "%c%s", growth_ns(cause) < 0 ? '-' : '+',
			    duration_text(whole_ns(fabs(growth_ns(cause)))).text);
		text_string(&change);
		if (table_add(table, row) != TB_CONTINUE)
			break;
	}
	status = table_finish(table, error);
	table_free(table);
	return status;
}
