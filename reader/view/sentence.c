/* Threads, interrupts, places and times, as a sentence names them. */
#include "reader/view/sentence.h"

#include <string.h>

#include "reader/base/units.h"
#include "reader/symbols/symbols.h"
#include "reader/table/escape.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define SAFE_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,="

void sentence_thread(struct text *text, const struct tb_thread *thread, const char *name,
		     int32_t priority)
{
	describe_thread(text, thread->id, name ? name : thread->name);
	if (priority != TB_UNKNOWN_PRIORITY)
		text_printf(text, " (priority %d)", (int)priority);
}

void sentence_irq(struct text *text, struct tb_trace *trace, uint64_t irq)
{
	if (irq == TB_UNKNOWN) {
		text_add(text, "an interrupt");
		return;
	}
	text_add(text, "interrupt ");
	describe_id(text, trace, TB_NAME_IRQ, irq);
}

void sentence_source(struct text *text, struct tb_trace *trace, uint64_t ip)
{
	const struct symbol *symbol = ip == TB_UNKNOWN ? NULL : symbol_of_ip(trace_meta(trace), ip);

	/* A line in one of tbuf's own hooks says nothing about the traced system. */
	if (symbol && symbol->location &&
	    !(symbol->function && !strncmp(symbol->function, "tb_", 3)))
		text_printf(text, " (%s)", symbol->location);
}

void sentence_time(struct text *text, struct tb_trace *trace, uint64_t time_ns)
{
	uint64_t first_ns = tb_trace_info(trace)->first_ns;

	text_add(text, exact_duration_text(time_ns > first_ns ? time_ns - first_ns : 0).text);
}

void sentence_when(struct text *text, struct tb_trace *trace, uint64_t time_ns)
{
	uint64_t first_ns = tb_trace_info(trace)->first_ns;

	if (time_ns < first_ns && first_ns != TB_UNKNOWN) {
		text_printf(text, "%s before the trace begins",
			    duration_text(first_ns - time_ns).text);
		return;
	}
	text_add(text, "at ");
	sentence_time(text, trace, time_ns);
}

void sentence_range(struct text *text, struct tb_trace *trace, uint64_t from_ns, uint64_t until_ns)
{
	from_ns = later(from_ns, tb_trace_info(trace)->first_ns);
	text_add(text, " --since ");
	sentence_time(text, trace, from_ns);
	text_add(text, " --until ");
	sentence_time(text, trace, later(until_ns, from_ns + 1));
}

static void add_shell_word(struct text *text, const char *word)
{
	if (!word[strspn(word, SAFE_IN_A_SHELL)]) {
		text_add(text, word);
		return;
	}

	text_char(text, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			text_add(text, "'\\'");
		text_char(text, *word);
	}
	text_char(text, '\'');
}

void sentence_command(struct text *text, struct tb_trace *trace, const char *command)
{
	const struct meta *meta = trace_meta(trace);

	text_printf(text, "tbuf %s ", command);
	add_shell_word(text, meta->path);
	for (const char *const *setting = meta->settings; setting && *setting; setting += 2) {
		text_printf(text, " --%s ", setting[0]);
		add_shell_word(text, setting[1]);
	}
}

void sentence_line(struct writer *out, struct text *text)
{
	write_escaped(out, text_string(text), ESCAPE_TERMINAL);
	writer_char(out, '\n');
	text->at = text->start;
}
