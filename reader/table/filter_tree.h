/* A filter's tree, which filter_parse.c builds and filter.c walks. */
#ifndef READER_TABLE_FILTER_TREE_H
#define READER_TABLE_FILTER_TREE_H

#include <regex.h>

#include "reader/table/filter.h"

enum node_kind {
	NODE_OR,
	NODE_AND,
	NODE_NOT,
	NODE_UNKNOWN, /* whether the cell is unknown */
	NODE_VALUE,   /* the cell against a value */
	NODE_COLUMNS, /* the cell against another */
	NODE_MIXED,   /* a COLUMN_MIXED against a value, or against another column if `text` is NULL
		       */
	NODE_REGEX,
};

/* The outcomes of a comparison; an operator is the set of those that it accepts. */
#define IS_LESS 1u
#define IS_EQUAL 2u
#define IS_GREATER 4u

struct node {
	enum node_kind kind;
	struct node *child;   /* the first operand */
	struct node *sibling; /* the next operand of its parent */
	struct node *older;   /* all nodes are in one list, for freeing */

	size_t column;
	size_t other_column;
	unsigned int accepts;
	union cell value;
	bool from_first; /* the value is a time that counts from the first event */
	char *text;
	regex_t regex;
	bool tried;   /* on some row */
	bool matched; /* some cell was the value, or had the regular expression */
};

struct filter {
	const struct column *columns;
	size_t count;
	struct column_set *set; /* that holds the columns, or NULL */
	uint64_t used;
	struct node *root;
	struct node *newest;
};

#endif
