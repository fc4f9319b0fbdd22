/* The model's answers about the entry being delivered. */
#include "reader/trace/present.h"

#include "reader/sched/thread_table.h"
#include "reader/trace/trace_state.h"

const struct tb_thread *trace_logging_thread(struct tb_trace *trace, const struct tb_record *record)
{
	const struct cpu *cpu = known_cpu(&trace->scheduler, record->cpu);

	if (!cpu || !cpu->context || cpu->interrupts.depth || (record->kind & TB_ENTRY_IN_IRQ))
		return NULL;
	return &cpu->context->public;
}

bool trace_open_run(struct tb_trace *trace, uint32_t index, uint64_t now_ns, struct run_slice *run)
{
	const struct cpu *cpu = known_cpu(&trace->scheduler, index);

	if (!cpu || !cpu->running)
		return false;
	describe_run(cpu, now_ns, run);
	return true;
}

void trace_join_switches(struct tb_trace *trace)
{
	struct consumers *consumers = &trace->consumers[TB_FIRST_PASS];

	consumers->implied |= 1u << TB_STREAM_SWITCH_DATA;
	consumers->streams |= consumers->implied;
}

bool trace_in_gap(struct tb_trace *trace)
{
	return trace->scheduler.open_gaps;
}
