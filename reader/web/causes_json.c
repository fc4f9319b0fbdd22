/* A breakdown's chain of waits and its largest parts, for the page to draw across the lanes. */
#include "reader/web/causes_json.h"

#include <inttypes.h>

#include "reader/table/escape.h"
#include "reader/view/breakdown_rows.h"
#include "reader/view/explanation.h"
#include "reader/view/tables/kinds.h"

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

/* The page finds a case by the start of its line, so these come in this order. */
static void write_identity(struct writer *out, struct tb_trace *trace,
			   const struct explained_case *item)
{
	const struct window *window = &item->breakdown.window;

	writer_printf(out, "{\"kind\":\"%s\",", item->kind);
	write_time(out, trace, "from", window->from_ns);
	write_time(out, trace, "until", window->until_ns);
	if (window->thread && window->thread->id)
		writer_printf(out, "\"thread\":%u,", window->thread->index);
	if (item->dispatch.thread)
		return;

	write_time(out, trace, "at", interval_at_ns(&item->interval));
	if (item->interval.cpu != TB_ALL_CPUS)
		writer_printf(out, "\"cpu\":%u,", item->interval.cpu);
	writer_printf(out, "\"cut\":%s,\"name\":", is_at_least(&item->interval) ? "true" : "false");
	write_json_string(out, item->interval.subject.name);
	writer_char(out, ',');
}

void causes_write_json(struct writer *out, struct tb_trace *trace,
		       const struct explained_case *item)
{
	const struct breakdown *breakdown = &item->breakdown;

	write_identity(out, trace, item);
	writer_text(out, "\"chain\":[");
	if (item->dispatch.thread && !breakdown->chain.count)
		write_link(out, trace, &item->dispatch, 0);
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

	if (item->dispatch.thread)
		explain_delay(out, trace, &item->dispatch);
	else
		explain_interval(out, trace, &item->interval);
	explain_breakdown(out, trace, breakdown);
	writer_char(out, '\n');
}
