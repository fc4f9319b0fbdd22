/*
 * regcomp() writes out each repetition, so "a{999}{999}" or a row of plus signs takes gigabytes.
 * This only measures; whether the pattern is well formed is for regcomp() to say.
 */
#include "reader/output/regex_limits.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/number.h"

#define MAX_NESTING 32
#define MAX_REPEATED 1000ul /* atoms that one repetition may come to */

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

const char *regex_excess(const char *at)
{
	unsigned long before[MAX_NESTING]; /* the atoms in front of each open group */
	unsigned long atoms = 0;
	unsigned long last = 0; /* of those, the ones that a repetition here would take */
	size_t depth = 0;

	while (*at) {
		char c = *at++;

		if (strchr("*?+{", c)) {
			atoms -= last;
			last *= c == '{' ? take_interval(&at) : c == '+' ? 2 : 1;
			last += c != '{';
			if (last > MAX_REPEATED)
				return "its repetitions multiply to more than 1000";
			atoms += last;
		} else if (c == '(') {
			if (depth == MAX_NESTING)
				return "its groups are nested too deeply";
			before[depth++] = atoms;
			last = 0;
		} else if (c == ')' && depth) {
			last = ++atoms - before[--depth];
		} else if (c == '\\' && is_digit(*at) && *at != '0') {
			return "an extended regular expression has no back-references";
		} else {
			at = c == '[' ? skip_bracket(at) : at + (c == '\\' && *at);
			last = 1;
			atoms++;
		}
	}
	return NULL;
}
