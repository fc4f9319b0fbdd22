/*
 * regcomp() expands each repetition, so "a{999}{999}" takes gigabytes, and nested repetitions take
 * exponential time. This file only estimates that cost; regcomp() checks the syntax.
 */
#include "reader/table/regex_limits.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/number.h"

#define MAX_NESTING 32
#define MAX_REPEATED 1000ul /* atoms that one repetition may come to */
#define MAX_REPETITIONS 3u  /* one within another */

/* An atom or a group, with the repetitions after it. */
struct regex_cost {
	unsigned long atoms;
	unsigned int repetitions;
};

/* `at` is just past the opening bracket. */
static const char *skip_bracket(const char *at)
{
	at += *at == '^';
	at += *at == ']';
	while (*at && *at != ']') {
		const char *end = NULL;

		if (*at == '[' && at[1] && strchr(":.=", at[1]))
			end = strstr(at + 2, (char[]){ at[1], ']', '\0' });
		at = end ? end + 2 : at + 1;
	}
	return at + (*at != '\0');
}

/* Steps over "m,n}" or the like, and returns how many copies that takes. */
static unsigned long take_interval(const char **at)
{
	unsigned long copies = 1;

	while (is_digit(**at) || **at == ',') {
		char *end = NULL;
		unsigned long count = is_digit(**at) ? strtoul(*at, &end, 10) : copies + 1;

		*at = end ? end : *at + 1;
		if (count > copies)
			copies = count > MAX_REPEATED ? MAX_REPEATED + 1 : count;
	}
	*at += **at == '}';
	return copies;
}

static const char *repeat(struct regex_cost *part, char sign, const char **at)
{
	if (sign == '{')
		part->atoms *= take_interval(at);
	else
		part->atoms = part->atoms * (sign == '+' ? 2 : 1) + 1;

	if (part->atoms > MAX_REPEATED)
		return "its repetitions multiply to more than 1000";
	return ++part->repetitions > MAX_REPETITIONS ? "its repetitions are nested too deeply"
						     : NULL;
}

static void join(struct regex_cost *group, struct regex_cost part)
{
	group->atoms += part.atoms;
	if (part.repetitions > group->repetitions)
		group->repetitions = part.repetitions;
}

const char *regex_excess(const char *at)
{
	struct regex_cost groups[MAX_NESTING + 1] = { 0 }; /* those that are open, without `last` */
	struct regex_cost last = { 0 };			   /* what a repetition here would take */
	const char *excess = NULL;
	size_t depth = 0;

	while (*at && !excess) {
		char c = *at++;

		if (strchr("*?+{", c)) {
			excess = repeat(&last, c, &at);
			continue;
		}

		join(&groups[depth], last);
		last = (struct regex_cost){ .atoms = 1 };
		if (c == '(' && depth == MAX_NESTING)
			excess = "its groups are nested too deeply";
		else if (c == '(')
			groups[++depth] = (struct regex_cost){ 0 };
		else if (c == ')' && depth)
			last = groups[depth--];
		else if (c == '\\' && is_digit(*at) && *at != '0')
			excess = "an extended regular expression has no back-references";
		else
			at = c == '[' ? skip_bracket(at) : at + (c == '\\' && *at);
	}
	return excess;
}
