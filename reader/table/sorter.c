/* A merge sort of rows: runs are sorted in memory, written out, and merged from a mapping. */
#include "reader/table/sorter.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/array.h"
#include "reader/base/must.h"
#include "reader/os/spill.h"
#include "reader/table/mixed.h"

#define PRUNE_SLACK 1024u

/* A text cell holds its text's offset from the start of the row, or 0. The texts follow. */
struct packed_row {
	uint64_t size; /* a multiple of 8 */
	uint64_t arrival;
	union cell cells[];
};

/* Each carries the order, because qsort() passes no context to its comparison. */
struct row_ref {
	const struct packed_row *row;
	const struct sort_order *order;
};

struct run {
	uint64_t at;
	uint64_t end;
};

struct sorter {
	struct sort_order order;
	ARRAY(char) rows;
	ARRAY(char) spare;
	ARRAY(struct row_ref) refs;
	size_t count; /* in memory */
	uint64_t arrivals;

	struct spill_file file;
	uint64_t file_bytes;
	ARRAY(struct run) runs;
};

struct sorter *sorter_new(const struct sort_order *order)
{
	struct sorter *sorter = must(calloc(1, sizeof(*sorter)));

	sorter->order = *order;
	sorter->file = SPILL_FILE("sort in");
	return sorter;
}

void sorter_free(struct sorter *sorter)
{
	if (!sorter)
		return;
	spill_close(&sorter->file);
	free(sorter->rows.items);
	free(sorter->spare.items);
	free(sorter->refs.items);
	free(sorter->runs.items);
	free(sorter);
}

static const struct packed_row *row_at(const char *bytes, uint64_t offset)
{
	return (const void *)(bytes + offset);
}

static union cell unpack(const struct sort_order *order, const struct packed_row *row,
			 size_t column)
{
	union cell cell = row->cells[column];

	if (order->columns[column].type == COLUMN_TEXT)
		cell.text = cell.number ? (const char *)row + cell.number : NULL;
	return cell;
}

static int compare_rows(const struct sort_order *order, const struct packed_row *a,
			const struct packed_row *b)
{
	for (const struct sort_key *key = order->keys; key < order->keys + order->key_count;
	     key++) {
		enum column_type type = order->columns[key->column].type;
		union cell left = unpack(order, a, key->column);
		union cell right = unpack(order, b, key->column);
		int known = cell_known(type, right) - cell_known(type, left);
		int sign;

		if (known)
			return known;
		if (!cell_known(type, left))
			continue;
		sign = type == COLUMN_TEXT && (order->columns[key->column].flags & COLUMN_MIXED)
			       ? mixed_compare(left.text, right.text)
			       : cell_compare(type, left, right);
		if (sign)
			return (sign > 0) == key->descending ? -1 : 1;
	}
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static int compare_refs(const void *a, const void *b)
{
	const struct row_ref *left = a;
	const struct row_ref *right = b;

	return compare_rows(left->order, left->row, right->row);
}

/* Puts the rows in memory in order, and drops those beyond the limit. */
static void sort_memory(struct sorter *sorter)
{
	const struct sort_order *order = &sorter->order;
	size_t at = 0;

	if (!order->key_count || !sorter->count)
		return;
	must(array_reserve(&sorter->refs, sorter->count));
	must(array_reserve(&sorter->spare, sorter->rows.count));

	memcpy(sorter->spare.items, sorter->rows.items, sorter->rows.count);
	for (size_t i = 0; i < sorter->count; i++) {
		sorter->refs.items[i] = (struct row_ref){ row_at(sorter->spare.items, at), order };
		at += (size_t)sorter->refs.items[i].row->size;
	}
	qsort(sorter->refs.items, sorter->count, sizeof(struct row_ref), compare_refs);
	if (order->limit && sorter->count > order->limit)
		sorter->count = (size_t)order->limit;

	sorter->rows.count = 0;
	for (size_t i = 0; i < sorter->count; i++) {
		const struct packed_row *row = sorter->refs.items[i].row;

		memcpy(sorter->rows.items + sorter->rows.count, row, (size_t)row->size);
		sorter->rows.count += (size_t)row->size;
	}
}

static int spill(struct sorter *sorter, struct tb_error *error)
{
	struct run run = { .at = sorter->file_bytes };
	int status;

	sort_memory(sorter);
	if (!sorter->count)
		return TB_OK;
	status = spill_write(&sorter->file, sorter->rows.items, sorter->rows.count, run.at, error);
	if (status)
		return status;

	run.end = sorter->file_bytes += sorter->rows.count;
	*must(array_push(&sorter->runs)) = run;
	sorter->rows.count = sorter->count = 0;
	return TB_OK;
}

static size_t text_bytes_of(const struct sort_order *order, const union cell *row, size_t column)
{
	bool has_text = order->columns[column].type == COLUMN_TEXT && (order->used >> column & 1) &&
			row[column].text;

	return has_text ? strlen(row[column].text) + 1 : 0;
}

static void pack(struct sorter *sorter, const union cell *row)
{
	const struct sort_order *order = &sorter->order;
	size_t count = order->column_count;
	size_t at = sizeof(struct packed_row) + count * sizeof(*row);
	size_t lengths[MAX_COLUMNS];
	struct packed_row *packed;
	size_t size = at;

	for (size_t i = 0; i < count; i++) {
		lengths[i] = text_bytes_of(order, row, i);
		size += lengths[i];
	}
	size = (size + sizeof(*row) - 1) & ~(sizeof(*row) - 1);
	must(array_reserve(&sorter->rows, sorter->rows.count + size));

	packed = (void *)(sorter->rows.items + sorter->rows.count);
	packed->size = size;
	packed->arrival = sorter->arrivals++;
	for (size_t i = 0; i < count; i++) {
		packed->cells[i].number = lengths[i] ? at : 0;
		if (lengths[i])
			memcpy((char *)packed + at, row[i].text, lengths[i]);
		else if (order->columns[i].type != COLUMN_TEXT && (order->used >> i & 1))
			packed->cells[i] = row[i];
		at += lengths[i];
	}
	sorter->rows.count += size;
	sorter->count++;
}

int sorter_add(struct sorter *sorter, const union cell *row, struct tb_error *error)
{
	uint64_t limit = sorter->order.limit;

	pack(sorter, row);
	if (sorter->rows.count >= sorter->order.budget)
		return spill(sorter, error);
	if (limit && sorter->count > PRUNE_SLACK && (sorter->count - PRUNE_SLACK) / 2 > limit)
		sort_memory(sorter);
	return TB_OK;
}

/* The runs are a heap by their first rows. This moves the one at `at` down to its place. */
static void sift(const struct sort_order *order, const char *bytes, struct run *runs, size_t count,
		 size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct run moved = runs[at];

		if (child + 1 < count && compare_rows(order, row_at(bytes, runs[child + 1].at),
						      row_at(bytes, runs[child].at)) < 0)
			child++;
		if (compare_rows(order, row_at(bytes, moved.at), row_at(bytes, runs[child].at)) < 0)
			break;
		runs[at] = runs[child];
		runs[child] = moved;
	}
}

static void merge(const struct sort_order *order, const char *bytes, struct run *runs, size_t count,
		  bool (*take)(void *user, const union cell *row), void *user)
{
	for (size_t i = count / 2; i--;)
		sift(order, bytes, runs, count, i);

	while (count) {
		const struct packed_row *packed = row_at(bytes, runs->at);
		union cell row[MAX_COLUMNS];

		for (size_t i = 0; i < order->column_count; i++)
			row[i] = unpack(order, packed, i);
		if (!take(user, row))
			break;

		runs->at += packed->size;
		if (runs->at == runs->end)
			*runs = runs[--count];
		sift(order, bytes, runs, count, 0);
	}
}

static int drain_file(struct sorter *sorter, bool (*take)(void *user, const union cell *row),
		      void *user, struct tb_error *error)
{
	size_t size = (size_t)sorter->file_bytes;
	int status;

	if (size != sorter->file_bytes)
		return error_set(error, TB_E_MEMORY, "too many rows to sort; --limit keeps fewer");
	status = spill_map(&sorter->file, size, false, error);
	if (status)
		return status;

	merge(&sorter->order, sorter->file.mapping, sorter->runs.items, sorter->runs.count, take,
	      user);
	spill_unmap(&sorter->file);
	return TB_OK;
}

int sorter_drain(struct sorter *sorter, bool (*take)(void *user, const union cell *row), void *user,
		 struct tb_error *error)
{
	int status = TB_OK;

	if (sorter->runs.count) {
		status = spill(sorter, error);
		if (!status)
			status = drain_file(sorter, take, user, error);
	} else if (sorter->count) {
		sort_memory(sorter);
		merge(&sorter->order, sorter->rows.items, &(struct run){ 0, sorter->rows.count }, 1,
		      take, user);
	}

	sorter->rows.count = sorter->count = sorter->runs.count = 0;
	sorter->file_bytes = 0;
	return status;
}
