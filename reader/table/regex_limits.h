/* The regular expressions that are safe to give to the C library. */
#ifndef READER_TABLE_REGEX_LIMITS_H
#define READER_TABLE_REGEX_LIMITS_H

/* Why regcomp() or regexec() might use up memory or the stack on this extended regex, or NULL. */
const char *regex_excess(const char *pattern);

#endif
