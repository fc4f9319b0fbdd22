/* Testing a row against a filter, in logic with three values. */
#include <errno.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/base/units.h"
#include "reader/table/cell_text.h"
#include "reader/table/filter_tree.h"
#include "reader/table/mixed.h"

/* In this order, "and" is the least of its operands, and "or" the greatest. */
enum truth {
	NO,
	MAYBE,
	YES,
};

static enum truth outcome(struct node *node, int sign)
{
	node->matched |= !sign;
	return node->accepts & (sign < 0 ? IS_LESS : sign ? IS_GREATER : IS_EQUAL) ? YES : NO;
}

static enum truth search(struct node *node, enum column_type type, union cell cell)
{
	char digits[CELL_BYTES];

	if (type != COLUMN_TEXT) {
		*put_cell(digits, type, cell) = '\0';
		cell.text = digits;
	}

	/* When memory runs out, glibc returns "no match" and sets errno. */
	errno = 0;
	if (!regexec(&node->regex, cell.text, 0, NULL, 0)) {
		node->matched = true;
		return YES;
	}
	must(errno != ENOMEM);
	return NO;
}

/* A word or a NaN differs from every number, but is neither less nor greater. */
static NEVER_INLINE enum truth compare_mixed(const struct filter *filter, struct node *node,
					     const union cell *row)
{
	bool is_equality = node->accepts == IS_EQUAL || node->accepts == (IS_LESS | IS_GREATER);
	const char *left = row[node->column].text;
	const char *right = node->text;
	char digits[CELL_BYTES];

	if (!right) {
		enum column_type type = filter->columns[node->other_column].type;
		union cell other = row[node->other_column];

		if (!cell_known(type, other))
			return MAYBE;
		if (type != COLUMN_TEXT)
			*put_cell(digits, type, other) = '\0';
		right = type == COLUMN_TEXT ? other.text : digits;
	}
	if (!is_equality && !(mixed_is_number(left) && mixed_is_number(right)))
		return MAYBE;
	return outcome(node, mixed_compare(left, right));
}

static enum truth test(struct filter *filter, struct node *node, const union cell *row,
		       uint64_t first_ns)
{
	enum column_type type = filter->columns[node->column].type;
	union cell cell = row[node->column];
	union cell value = node->value;

	node->tried = true;
	if (!cell_known(type, cell))
		return node->kind == NODE_UNKNOWN ? YES : MAYBE;
	if (node->kind == NODE_UNKNOWN)
		return NO;
	if (node->kind == NODE_REGEX)
		return search(node, type, cell);

	if (node->kind == NODE_COLUMNS) {
		value = row[node->other_column];
		if (!cell_known(type, value))
			return MAYBE;
	} else if (node->kind == NODE_MIXED) {
		return compare_mixed(filter, node, row);
	} else if (node->from_first) {
		value.number = moment_ns((struct moment){ .ns = value.number }, first_ns);
	}
	return outcome(node, cell_compare(type, cell, value));
}

static enum truth evaluate(struct filter *filter, struct node *node, const union cell *row,
			   uint64_t first_ns)
{
	enum truth decisive = node->kind == NODE_OR ? YES : NO;
	enum truth result = YES - decisive;

	if (node->kind == NODE_NOT)
		return YES - evaluate(filter, node->child, row, first_ns);
	if (node->kind != NODE_OR && node->kind != NODE_AND)
		return test(filter, node, row, first_ns);

	for (struct node *child = node->child; child; child = child->sibling) {
		enum truth truth = evaluate(filter, child, row, first_ns);

		if (truth == decisive)
			return truth;
		if (truth == MAYBE)
			result = MAYBE;
	}
	return result;
}

bool filter_matches(struct filter *filter, const union cell *row, uint64_t first_ns)
{
	return evaluate(filter, filter->root, row, first_ns) == YES;
}

static bool looks_for_text(const struct filter *filter, const struct node *node)
{
	bool is_equality = node->accepts == IS_EQUAL || node->accepts == (IS_LESS | IS_GREATER);

	return node->kind == NODE_REGEX || (node->kind == NODE_VALUE && is_equality &&
					    filter->columns[node->column].type == COLUMN_TEXT);
}

void filter_each_unmatched(const struct filter *filter,
			   void (*tell)(const char *column, const char *text))
{
	for (const struct node *node = filter->newest; node; node = node->older)
		if (node->tried && !node->matched && looks_for_text(filter, node))
			tell(filter->columns[node->column].name, node->text);
}

uint64_t filter_columns(const struct filter *filter)
{
	return filter->used;
}

void filter_free(struct filter *filter)
{
	while (filter && filter->newest) {
		struct node *node = filter->newest;

		filter->newest = node->older;
		if (node->kind == NODE_REGEX)
			regfree(&node->regex);
		free(node->text);
		free(node);
	}
	free(filter);
}
