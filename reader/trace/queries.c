/* Questions to a trace: the public ones, then those of reader/trace/trace.h. */
#include "reader/sched/kernel_calls.h"
#include "reader/sched/locks.h"
#include "reader/sched/spaces.h"
#include "reader/sched/thread_table.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace_state.h"

const struct tb_trace_info *tb_trace_info(struct tb_trace *trace)
{
	const struct scheduler *scheduler = &trace->scheduler;
	const struct tb_header *header = &trace->meta.header;

	trace->info = (struct tb_trace_info){
		.form = trace->meta.form,
		.cpus = header->cpus,
		.low_is_urgent = header->flags & TB_HEADER_LOW_IS_URGENT,
		.first_ns = scheduler->first_ns,
		.last_ns = scheduler->last_ns,
		.common_ns = scheduler->common_ns > scheduler->first_ns ? scheduler->common_ns
									: scheduler->first_ns,
		.common_until_ns = scheduler->full_ns < scheduler->last_ns ? scheduler->full_ns
									   : scheduler->last_ns,
	};
	for (size_t i = 0; i < 2; i++)
		if (header->counter_name[i][0])
			trace->info.counter[i] =
				meta_text(&trace->meta, header->counter_name[i], TB_NAME_BYTES);
	return &trace->info;
}

const struct tb_cpu_info *tb_trace_cpu(struct tb_trace *trace, uint32_t index)
{
	static const struct tb_cpu_info unseen = { .first_ns = TB_UNKNOWN,
						   .last_ns = TB_UNKNOWN,
						   .irq = TB_UNKNOWN };
	struct cpu *cpu;

	if (index >= trace->meta.header.cpus)
		return NULL;
	cpu = known_cpu(&trace->scheduler, index);
	if (!cpu)
		cpu = scheduler_cpu(&trace->scheduler, index);
	if (!cpu)
		return &unseen; /* only one with no entries needs memory */

	cpu->info.running = cpu->running ? &cpu->running->public : NULL;
	cpu->info.irq_depth = cpu->interrupts.depth;
	cpu->info.irq = interrupts_innermost(&cpu->interrupts);
	return &cpu->info;
}

const struct tb_thread *tb_trace_thread(struct tb_trace *trace, uint32_t cpu, uint64_t id)
{
	const struct thread *thread = scheduler_find(&trace->scheduler, cpu, id);

	return thread ? &thread->public : NULL;
}

const char *tb_trace_name(struct tb_trace *trace, uint32_t kind, uint64_t id)
{
	const struct tb_thread *thread;

	if (kind == TB_NAME_OBJECT)
		return symbols_object_name(&trace->meta, id);
	if (kind != TB_NAME_THREAD)
		return meta_name(&trace->meta, kind, id);
	thread = tb_trace_thread(trace, 0, id);
	return thread ? thread->name : NULL;
}

const char *tb_trace_string(struct tb_trace *trace, uint32_t id)
{
	const struct meta_string *string = meta_string(&trace->meta, id);

	return string ? string->text : NULL;
}

const char *tb_trace_warning(struct tb_trace *trace, size_t index)
{
	return index < trace->meta.warnings.count ? trace->meta.warnings.items[index] : NULL;
}

struct meta *trace_meta(struct tb_trace *trace)
{
	return &trace->meta;
}

uint64_t trace_first_ns(struct tb_trace *trace, uint64_t now_ns)
{
	return trace->scheduler.first_ns == TB_UNKNOWN ? now_ns : trace->scheduler.first_ns;
}

struct source *trace_source(struct tb_trace *trace)
{
	return trace->source;
}

int trace_fd(struct tb_trace *trace)
{
	return trace->request.input ? input_fd(trace->request.input) : -1;
}

struct thread_state trace_thread_state(struct tb_trace *trace, const struct tb_thread *thread)
{
	return scheduler_state(&trace->scheduler, trace->scheduler.threads.items[thread->index]);
}

const struct hold_slice *trace_lock_owner(struct tb_trace *trace, uint64_t lock)
{
	return locks_owner(&trace->scheduler, lock);
}

void trace_tag_acquire(struct tb_trace *trace, uint64_t lock, uint64_t tag)
{
	locks_tag(&trace->scheduler, lock, tag);
}

const struct acquire *trace_released(struct tb_trace *trace)
{
	return trace->scheduler.released.in_trace ? &trace->scheduler.released : NULL;
}

struct thread_space trace_thread_space(struct tb_trace *trace, const struct tb_thread *thread)
{
	return space_of(&trace->scheduler, trace->scheduler.threads.items[thread->index]);
}

bool trace_space_has_namesake(struct tb_trace *trace, uint64_t id)
{
	return space_has_namesake(&trace->scheduler, id);
}

bool trace_ipc_call(struct tb_trace *trace, const struct tb_thread *thread, struct ipc_call *call)
{
	return ipc_innermost(&trace->scheduler, trace->scheduler.threads.items[thread->index],
			     call);
}

void trace_visit_open(struct tb_trace *trace, const struct slice_handlers *handlers)
{
	scheduler_visit_open(&trace->scheduler, handlers);
}

const struct tb_switch_data *trace_run(struct tb_trace *trace, uint32_t index)
{
	const struct cpu *cpu = scheduler_cpu(&trace->scheduler, index);

	return cpu && cpu->has_row ? &cpu->row : NULL;
}

const struct tb_ready_data *trace_wake(struct tb_trace *trace, const struct tb_thread *public)
{
	const struct thread *thread = trace->scheduler.threads.items[public->index];

	return thread->has_wake ? &thread->wake : NULL;
}

const struct tb_thread *trace_thread_at(struct tb_trace *trace, uint32_t index)
{
	const struct scheduler *scheduler = &trace->scheduler;

	return index < scheduler->threads.count ? &scheduler->threads.items[index]->public : NULL;
}

void trace_forget_threads(struct tb_trace *trace, const struct sweep_handlers *handlers)
{
	trace->scheduler.sweeper.enabled = true;
	trace->scheduler.sweeper.handlers = *handlers;
}

void trace_pin(struct tb_trace *trace, const struct tb_thread *thread, const char *name)
{
	sweep_pin(&trace->scheduler, thread, name);
}

uint64_t trace_irq_ns(struct tb_trace *trace, uint32_t index)
{
	const struct cpu *cpu = scheduler_cpu(&trace->scheduler, index);

	if (!cpu)
		return 0;
	return cpu->interrupts.total_ns +
	       (cpu->interrupts.depth ? cpu->info.last_ns - cpu->interrupts.open[0].since_ns : 0);
}
