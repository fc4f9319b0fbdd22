/* Parsing a filter. A function that returns a node returns NULL once it has set the error. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "reader/base/array.h"
#include "reader/base/must.h"
#include "reader/base/units.h"
#include "reader/table/filter_tree.h"
#include "reader/table/mixed.h"
#include "reader/table/regex_limits.h"

#define MAX_DEPTH 100
#define QUOTED_CONTEXT 30
#define SPACES " \t\r\n"

struct parser {
	struct filter *filter;
	const char *start;
	const char *at;
	unsigned int depth;
	struct tb_error error;
};

/* The longer of two that begin alike comes first. */
static const struct comparator {
	const char *symbol;
	unsigned int accepts;
	bool is_regex;
} comparisons[] = {
	{ "==", IS_EQUAL, false },
	{ "=~", IS_EQUAL, true },
	{ "=", IS_EQUAL, false },
	{ "!=", IS_LESS | IS_GREATER, false },
	{ "!~", IS_LESS | IS_GREATER, true },
	{ "<=", IS_LESS | IS_EQUAL, false },
	{ "<", IS_LESS, false },
	{ ">=", IS_GREATER | IS_EQUAL, false },
	{ ">", IS_GREATER, false },
	{ "~", IS_EQUAL, true },
};

static struct node *fail(struct parser *parser, const char *place, const char *cause)
{
	if (*place)
		error_write(&parser->error, TB_E_USAGE, "at character %td, \"%.*s%s\": %s",
			    place - parser->start + 1, QUOTED_CONTEXT, place,
			    strlen(place) > QUOTED_CONTEXT ? "..." : "", cause);
	else
		error_write(&parser->error, TB_E_USAGE, "at the end: %s", cause);
	return NULL;
}

static struct node *new_node(struct parser *parser, enum node_kind kind)
{
	struct node *node = must(calloc(1, sizeof(*node)));

	node->kind = kind;
	node->older = parser->filter->newest;
	parser->filter->newest = node;
	return node;
}

static struct node *negate(struct parser *parser, struct node *operand)
{
	struct node *node = operand ? new_node(parser, NODE_NOT) : NULL;

	if (node)
		node->child = operand;
	return node;
}

static void advance(struct parser *parser, size_t length)
{
	parser->at += length;
	parser->at += strspn(parser->at, SPACES);
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((uint8_t)text[length]) || text[length] == '_' || text[length] == '.')
		length++;
	return length;
}

/* Steps over a symbol, or a whole word in either case, if that comes next. */
static bool take(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	if (strncasecmp(parser->at, token, length) ||
	    (isalpha((uint8_t)*token) && name_length(parser->at) != length))
		return false;
	advance(parser, length);
	return true;
}

/* A value without quotes ends at a space, at && or ||, or at a parenthesis that it did not open. */
static size_t bare_length(const char *text)
{
	const char *at = text;

	for (int open = 0; *at && !strchr(SPACES, *at); at++) {
		open += (*at == '(') - (*at == ')');
		if (open < 0 || ((*at == '&' || *at == '|') && at[1] == *at))
			break;
	}
	return (size_t)(at - text);
}

/* Reads a value into node->text. In quotes a backslash is itself, except before the quote. */
static struct node *scan_value(struct parser *parser, struct node *node)
{
	const char *at = parser->at;
	char quote = *at;
	size_t length = 0;

	node->text = must(calloc(strlen(at) + 1, 1));

	if (quote != '"' && quote != '\'') {
		length = bare_length(at);
		if (!length || strchr("=<>~", *at))
			return fail(parser, at, "expected a value");
		memcpy(node->text, at, length);
		advance(parser, length);
		return node;
	}

	for (at++; *at != quote; at++) {
		if (!*at)
			return fail(parser, parser->at, "the quote is never closed");
		if (at[0] == '\\' && at[1] == '\\')
			node->text[length++] = *at++;
		else if (at[0] == '\\' && at[1] == quote)
			at++;
		node->text[length++] = *at;
	}
	advance(parser, (size_t)(at + 1 - parser->at));
	return node;
}

static bool parse_flag(const char *text, uint64_t *value)
{
	static const char *const words[] = { "0", "1", "false", "true", "no", "yes" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		*value = i % 2;
		if (!strcasecmp(text, words[i]))
			return true;
	}
	return false;
}

static bool parse_signed(const char *text, int64_t *value)
{
	uint64_t size;

	if (!parse_number(text + (*text == '-'), &size) || size > INT64_MAX)
		return false;
	*value = *text == '-' ? -(int64_t)size : (int64_t)size;
	return true;
}

static bool parse_float(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && isfinite(*value) && (!*end || !strcmp(end, "%"));
}

/* A bare number is what CSV shows. With a unit it is what the table shows. */
static bool parse_time(struct node *node)
{
	struct moment moment;

	if (parse_number(node->text, &node->value.number))
		return true;
	if (!parse_moment(node->text, &moment))
		return false;
	node->value.number = moment.ns;
	node->from_first = !moment.absolute;
	return true;
}

/* Returns what the value should have been, or NULL. */
static const char *convert(struct node *node, enum column_type type)
{
	const char *text = node->text;
	union cell *value = &node->value;

	switch (type) {
	case COLUMN_TEXT:
		value->text = text;
		return NULL;
	case COLUMN_TIME:
		return parse_time(node) ? NULL : "expected a time, such as 1.5ms or @538.2s";
	case COLUMN_DURATION:
		return parse_duration(text, &value->number) ? NULL
							    : "expected a duration, such as 250us";
	case COLUMN_FLAG:
		return parse_flag(text, &value->number) ? NULL : "expected true or false";
	case COLUMN_SIGNED:
		return parse_signed(text, &value->integer) ? NULL : "expected a whole number";
	case COLUMN_FLOAT:
		return parse_float(text, &value->floating) ? NULL : "expected a number";
	case COLUMN_ID:
		return parse_number(text, &value->number)
			       ? NULL
			       : "expected an id, in decimal or 0x hex; names have columns of their own";
	default:
		return parse_number(text, &value->number)
			       ? NULL
			       : "expected a number, in decimal or 0x hex";
	}
}

static bool comparable(enum column_type a, enum column_type b)
{
	return a == b || (a < COLUMN_SIGNED && b < COLUMN_SIGNED);
}

/* For a column of numbers the value may name another column; for one of text it is always text. */
static struct node *finish_value(struct parser *parser, struct node *node, const char *place)
{
	struct filter *filter = parser->filter;
	enum column_type type = filter->columns[node->column].type;
	const char *expected = convert(node, type);
	int other;

	if (!expected)
		return node;
	other = column_find(filter->columns, filter->count, node->text, strlen(node->text), NULL);
	if (other < 0 || !comparable(type, filter->columns[other].type))
		return fail(parser, place, expected);

	node->kind = NODE_COLUMNS;
	node->other_column = (size_t)other;
	filter->used |= 1ull << other;
	return node;
}

static int find_column(struct filter *filter, const char *name, size_t length,
		       struct tb_error *error)
{
	return filter->set ? column_set_obtain(filter->set, "--where", name, length, error)
			   : column_find(filter->columns, filter->count, name, length, error);
}

static struct node *finish_mixed(struct parser *parser, struct node *node, const char *place)
{
	struct filter *filter = parser->filter;
	int other;

	node->kind = NODE_MIXED;
	if (mixed_is_number(node->text) || !strcmp(node->text, "nan") ||
	    (filter->set && filter->set->is_word(node->text)))
		return node;

	other = is_digit(*node->text) ? -1
				      : find_column(filter, node->text, strlen(node->text), NULL);
	if (other < 0 || (filter->columns[other].type == COLUMN_TEXT &&
			  !(filter->columns[other].flags & COLUMN_MIXED)))
		return fail(parser, place, "expected a number, or a word such as a thread's state");
	node->other_column = (size_t)other;
	filter->used |= 1ull << other;
	free(node->text);
	node->text = NULL;
	return node;
}

static struct node *finish_regex(struct parser *parser, struct node *node, const char *place)
{
	const char *excess = regex_excess(node->text);
	char cause[128] = "not a regular expression: ";
	int fault;

	if (excess)
		return fail(parser, place, excess);

	fault = regcomp(&node->regex, node->text, REG_EXTENDED | REG_NOSUB);
	if (fault) {
		regerror(fault, &node->regex, cause + strlen(cause), sizeof(cause) - strlen(cause));
		return fail(parser, place, cause);
	}
	node->kind = NODE_REGEX;
	return node->accepts == IS_EQUAL ? node : negate(parser, node);
}

static struct node *finish_unknown(struct parser *parser, struct node *node, bool wanted)
{
	node->kind = NODE_UNKNOWN;
	return wanted ? node : negate(parser, node);
}

static struct node *parse_is(struct parser *parser, struct node *node)
{
	bool negated = take(parser, "not");

	if (take(parser, "unknown"))
		return finish_unknown(parser, node, !negated);
	if (take(parser, "known"))
		return finish_unknown(parser, node, negated);
	return fail(parser, parser->at, "expected known or unknown");
}

/* "1.5 ms", as a table prints it, is one value. */
static void join_unit(struct parser *parser, struct node *node)
{
	size_t length = bare_length(parser->at);
	size_t used = strlen(node->text);
	struct moment moment;

	if (!isalpha((uint8_t)*parser->at))
		return;
	memcpy(node->text + used, parser->at, length);
	if (parse_moment(node->text, &moment))
		advance(parser, length);
	else
		node->text[used] = '\0';
}

static struct node *parse_operand(struct parser *parser, struct node *node,
				  const struct comparator *comparison)
{
	enum column_type type = parser->filter->columns[node->column].type;
	bool is_mixed = parser->filter->columns[node->column].flags & COLUMN_MIXED;
	const char *place = parser->at;

	node->accepts = comparison->accepts;
	if (!scan_value(parser, node))
		return NULL;
	if (comparison->is_regex)
		return finish_regex(parser, node, place);

	if (*place == 'u' && !strcmp(node->text, "unknown")) {
		if (node->accepts != IS_EQUAL && node->accepts != (IS_LESS | IS_GREATER))
			return fail(parser, place, "unknown goes only with == and !=");
		/* In a text column, such as type, "unknown" can be a real value. */
		if (type != COLUMN_TEXT || is_mixed)
			return finish_unknown(parser, node, node->accepts == IS_EQUAL);
	}
	if (type == COLUMN_TIME || type == COLUMN_DURATION)
		join_unit(parser, node);
	return is_mixed ? finish_mixed(parser, node, place) : finish_value(parser, node, place);
}

static struct node *parse_comparison(struct parser *parser)
{
	struct filter *filter = parser->filter;
	size_t length = name_length(parser->at);
	struct tb_error cause;
	struct node *node;
	int column;

	if (!length)
		return fail(parser, parser->at, "expected the name of a column");
	column = find_column(filter, parser->at, length, &cause);
	if (column < 0)
		return fail(parser, parser->at, cause.message);
	advance(parser, length);

	node = new_node(parser, NODE_VALUE);
	node->column = (size_t)column;
	filter->used |= 1ull << column;

	if (take(parser, "is"))
		return parse_is(parser, node);
	for (size_t i = 0; i < COUNT_OF(comparisons); i++)
		if (take(parser, comparisons[i].symbol))
			return parse_operand(parser, node, &comparisons[i]);
	if (filter->columns[column].type != COLUMN_FLAG)
		return fail(parser, parser->at, "expected one of == != < <= > >= ~ !~ is");
	node->accepts = IS_GREATER; /* than 0 */
	return node;
}

static struct node *parse_chain(struct parser *parser, enum node_kind kind);

static struct node *parse_term(struct parser *parser)
{
	const char *place = parser->at;
	struct node *node;

	if (++parser->depth > MAX_DEPTH)
		return fail(parser, place, "it is nested too deeply");

	if (take(parser, "not") || take(parser, "!")) {
		node = negate(parser, parse_term(parser));
	} else if (take(parser, "(")) {
		node = parse_chain(parser, NODE_OR);
		if (node && !take(parser, ")"))
			return *parser->at ? fail(parser, parser->at, "expected and, or, or )")
					   : fail(parser, place, "the parenthesis is never closed");
	} else {
		node = parse_comparison(parser);
	}
	parser->depth--;
	return node;
}

/* Operands joined by "or", each of which is operands joined by "and". */
static struct node *parse_chain(struct parser *parser, enum node_kind kind)
{
	bool is_or = kind == NODE_OR;
	struct node *chain = new_node(parser, kind);
	struct node **link = &chain->child;

	do {
		*link = is_or ? parse_chain(parser, NODE_AND) : parse_term(parser);
		if (!*link)
			return NULL;
		link = &(*link)->sibling;
	} while (take(parser, is_or ? "or" : "and") || take(parser, is_or ? "||" : "&&"));
	return chain->child->sibling ? chain : chain->child;
}

static int parse(const char *expression, const struct column *columns, size_t count,
		 struct column_set *set, struct filter **made, struct tb_error *error)
{
	struct filter *filter = must(calloc(1, sizeof(*filter)));
	struct parser parser = { .filter = filter, .start = expression, .at = expression };

	filter->columns = columns;
	filter->count = count;
	filter->set = set;

	advance(&parser, 0);
	filter->root = parse_chain(&parser, NODE_OR);
	if (filter->root && *parser.at)
		filter->root =
			fail(&parser, parser.at,
			     "expected and, or, or the end; a value with spaces needs quotes");
	if (!filter->root) {
		filter_free(filter);
		return error_set(error, TB_E_USAGE, "%s", parser.error.message);
	}
	*made = filter;
	return TB_OK;
}

int filter_new(const char *expression, const struct column *columns, size_t count,
	       struct filter **filter, struct tb_error *error)
{
	return parse(expression, columns, count, NULL, filter, error);
}

int filter_new_in_set(const char *expression, struct column_set *set, struct filter **filter,
		      struct tb_error *error)
{
	return parse(expression, set->columns, set->fixed_count, set, filter, error);
}
