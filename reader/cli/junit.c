/* Writing the elements of a JUnit report. */
#include "reader/cli/junit.h"

#include "reader/table/escape.h"

static const char *const elements[] = { [VERDICT_HOLDS] = "system-out",
					[VERDICT_INCONCLUSIVE] = "error",
					[VERDICT_BROKEN] = "failure" };

static void write_attribute(struct writer *out, const char *name, const char *value)
{
	writer_printf(out, " %s=\"", name);
	write_escaped(out, value, ESCAPE_XML);
	writer_char(out, '"');
}

void junit_begin_case(struct writer *out, const char *group, const char *name, enum verdict verdict,
		      const char *message)
{
	writer_text(out, "    <testcase");
	write_attribute(out, "classname", group);
	write_attribute(out, "name", name);
	writer_printf(out, ">\n      <%s", elements[verdict]);
	if (verdict != VERDICT_HOLDS)
		write_attribute(out, "message", message);
	writer_char(out, '>');
}

void junit_end_case(struct writer *out, enum verdict verdict)
{
	writer_printf(out, "</%s>\n    </testcase>\n", elements[verdict]);
}

void junit_line(struct writer *out, const char *lead, const char *line)
{
	writer_text(out, lead);
	write_escaped(out, line, ESCAPE_XML);
	writer_char(out, '\n');
}

void junit_begin(struct writer *out, const char *name, const size_t counts[JUNIT_VERDICTS])
{
	writer_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
	write_attribute(out, "name", name);
	writer_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
		      counts[VERDICT_HOLDS] + counts[VERDICT_BROKEN] + counts[VERDICT_INCONCLUSIVE],
		      counts[VERDICT_BROKEN], counts[VERDICT_INCONCLUSIVE]);
}

void junit_end(struct writer *out)
{
	writer_text(out, "  </testsuite>\n</testsuites>\n");
}
