/* Linux's events for hard and soft interrupts, properly nested. */
#include "reader/base/must.h"
#include "reader/base/text.h"
#include "reader/event/payload.h"
#include "reader/export/linux_shown.h"
#include "shared/linux_irqs.h"

#define SOFTIRQ_VECTORS 10u

static bool is_softirq(uint64_t irq, const char *name)
{
	return irq - TB_LINUX_SOFTIRQ < SOFTIRQ_VECTORS &&
	       !strncmp(name, "softirq", strlen("softirq"));
}

/* `event` has its time, CPU and actor, and is an entry or an exit of a hard interrupt. */
static void give_irq(struct linux_view *view, struct linux_event event, uint64_t irq)
{
	event.irq_name = linux_name_or_id(view, tb_trace_name(view->trace, TB_NAME_IRQ, irq), irq);
	event.irq = (uint32_t)(irq & INT32_MAX);
	if (is_softirq(irq, event.irq_name)) {
		event.type =
			event.type == LINUX_IRQ_ENTRY ? LINUX_SOFTIRQ_ENTRY : LINUX_SOFTIRQ_EXIT;
		event.irq -= TB_LINUX_SOFTIRQ;
	}
	view->give(view->user, &event);
}

void linux_irqs_cut(struct linux_view *view, uint32_t cpu, size_t depth)
{
	struct linux_cpu *on_cpu = &view->cpus.items[cpu];

	while (on_cpu->irqs.count > depth)
		give_irq(view,
			 (struct linux_event){
				 .type = LINUX_IRQ_EXIT,
				 .time_ns = on_cpu->irq_until_ns,
				 .cpu = cpu,
				 .inferred = true,
				 .actor = linux_view_task(view, on_cpu->running, cpu) },
			 on_cpu->irqs.items[--on_cpu->irqs.count]);
}

static size_t irq_depth(struct linux_view *view, uint32_t cpu)
{
	const struct tb_cpu_info *info = tb_trace_cpu(view->trace, cpu);

	return info ? info->irq_depth : 0;
}

/* Nesting follows the scheduler model's depth. */
bool linux_irqs_entry(struct linux_view *view, const struct tb_record *record)
{
	struct linux_cpu *on_cpu = &view->cpus.items[record->cpu];
	size_t depth = irq_depth(view, record->cpu);
	uint64_t *open;

	if (record_type(record) == TB_EV_IRQ_EXIT) {
		if (depth >= on_cpu->irqs.count)
			return false;
		linux_irqs_cut(view, record->cpu, depth + 1);
		on_cpu->irqs.count--;
		give_irq(view, linux_event_of(view, record, LINUX_IRQ_EXIT), record_irq(record));
		return true;
	}

	linux_irqs_cut(view, record->cpu, depth ? depth - 1 : 0);
	open = must(array_push(&on_cpu->irqs));
	*open = record_irq(record);
	on_cpu->irq_until_ns = record->time_ns;
	give_irq(view, linux_event_of(view, record, LINUX_IRQ_ENTRY), *open);
	return true;
}

enum tb_next linux_irqs_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct linux_view *view = user;
	struct linux_cpu *on_cpu = shown_cpu(view, irq->cpu);

	on_cpu->irq_until_ns = later(on_cpu->irq_until_ns, irq->until_ns);
	return TB_CONTINUE;
}

void linux_irqs_gap(struct linux_view *view)
{
	for (uint32_t cpu = 0; cpu < view->cpus.count; cpu++)
		if (view->cpus.items[cpu].irqs.count)
			linux_irqs_cut(view, cpu, irq_depth(view, cpu));
}
