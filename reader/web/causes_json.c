/* A breakdown's chain of waits and its largest parts, for the page to draw across the lanes. */
#include "reader/web/causes_json.h"

#include <inttypes.h>

#include "reader/table/escape.h"
#include "reader/view/breakdown_rows.h"
#include "reader/view/explanation.h"

#define MOST_PARTS 8u

static void write_time(struct writer *out, struct tb_trace *trace, const char *name,
		       uint64_t time_ns)
{
	writer_printf(out, "\"%s\":%" PRId64 ",", name,
		      (int64_t)(time_ns - tb_trace_info(trace)->first_ns));
}

/* A wait of `ns`, and what ended it. */
static void write_link(struct writer *out, struct tb_trace *trace, const struct dispatch *dispatch,
		       uint64_t ns)
{
	const struct wakeup *wakeup = &dispatch->wakeup;

	writer_char(out, '{');
	write_time(out, trace, "from", dispatch->ready_ns - ns);
	write_time(out, trace, "until", dispatch->ready_ns);
	if (wakeup->readier && wakeup->readier->id)
		writer_printf(out, "\"readier\":%u,", wakeup->readier->index);
	else if (wakeup->seen)
		writer_printf(out, "\"cpu\":%u,", wakeup->cpu);
	if (wakeup->seen && wakeup->in_irq && wakeup->irq != TB_UNKNOWN)
		writer_printf(out, "\"irq\":%" PRIu64 ",", wakeup->irq);
	writer_printf(out, "\"thread\":%u}", dispatch->thread->index);
}

static void write_part(struct writer *out, struct tb_trace *trace,
		       const struct breakdown *breakdown, const struct part *part)
{
	writer_printf(out, "{\"cause\":\"%s\",\"ns\":%" PRIu64 ",\"percent\":%.2f,",
		      part_cause_name(part), part->ns,
		      100.0 * (double)part->ns / (double)breakdown_ns(breakdown));
	if (part->thread && part->thread->id)
		writer_printf(out, "\"thread\":%u,", part->thread->index);
	else if (part->irq != TB_UNKNOWN)
		writer_printf(out, "\"irq\":%" PRIu64 ",", part->irq);
	writer_text(out, "\"name\":");
	write_json_string(out, part_name(part, trace));
	writer_char(out, '}');
}

void causes_write_json(struct writer *out, struct tb_trace *trace, const struct dispatch *dispatch,
		       const struct breakdown *breakdown, bool with_wait)
{
	writer_printf(out, "{\"thread\":%u,", dispatch->thread->index);
	write_time(out, trace, "from", breakdown->window.from_ns);
	write_time(out, trace, "until", breakdown->window.until_ns);
	writer_printf(out, "\"withWait\":%s,\"chain\":[", with_wait ? "true" : "false");
	if (!breakdown->chain.count)
		write_link(out, trace, dispatch, 0);
	for (size_t i = 0; i < breakdown->chain.count; i++) {
		writer_text(out, i ? "," : "");
		write_link(out, trace, &breakdown->chain.items[i].dispatch,
			   breakdown->chain.items[i].ns);
	}

	writer_text(out, "],\"parts\":[");
	for (size_t i = 0; i < breakdown->parts.count && i < MOST_PARTS; i++) {
		writer_text(out, i ? "," : "");
		write_part(out, trace, breakdown, &breakdown->parts.items[i]);
	}
	writer_printf(out, "],\"moreParts\":%zu}\n",
		      breakdown->parts.count - earlier(breakdown->parts.count, MOST_PARTS));

	explain_delay(out, trace, dispatch);
	explain_breakdown(out, trace, breakdown);
	writer_char(out, '\n');
}
