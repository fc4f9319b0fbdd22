/* What the scheduling model says when the trace contradicts itself. */
#include "reader/sched/scheduler_faults.h"

#include <inttypes.h>

#include "reader/base/text.h"

void warn_unhooked(struct scheduler *scheduler, const struct cpu *cpu,
		   const struct tb_record *record)
{
	char buffer[128];
	struct text ids = text_in(buffer, sizeof(buffer));

	text_id(&ids, record->ctx);
	text_add(&ids, " is switched out, but ");
	text_id(&ids, cpu->switched_in->public.id);
	meta_fault(scheduler->meta, FAULT_HOOK, record->time_ns,
		   "CPU %u: thread %s was the last switched in; %s", record->cpu, text_string(&ids),
		   scheduler->one_clock ? "a switch is missing from the source"
					: "a switch path lacks tb_switch()");
}

/* Whether an effect precedes its cause by more than the clocks are known to be off. */
static bool shows_skew(const struct scheduler *scheduler, uint64_t effect_ns, uint32_t effect_cpu,
		       uint64_t cause_ns, uint32_t cause_cpu)
{
	return !scheduler->one_clock && cause_ns > effect_ns &&
	       cause_ns - effect_ns >
		       time_error_ns(scheduler->meta, effect_ns, effect_cpu, cause_ns, cause_cpu);
}

void warn_overlap(struct scheduler *scheduler, const struct thread *thread,
		  const struct tb_record *record)
{
	uint64_t skew_ns = record->time_ns - thread->state.since_ns;

	if (thread->state.status == THREAD_RUNNING &&
	    shows_skew(scheduler, thread->state.since_ns, thread->state.cpu, record->time_ns,
		       record->cpu))
		meta_warn(
			scheduler->meta,
			"a thread runs on CPU %u before it leaves CPU %u: that CPU's clock is behind by at least %" PRIu64
			" ns (--clock-offset %u=+%" PRIu64
			"ns), or tb_switch() is called after the thread is let go",
			thread->state.cpu, record->cpu, skew_ns, thread->state.cpu, skew_ns);
}

void warn_early_run(struct scheduler *scheduler, uint64_t run_ns, uint32_t run_cpu,
		    uint64_t wake_ns, uint32_t wake_cpu)
{
	uint64_t skew_ns = wake_ns - run_ns;

	if (!shows_skew(scheduler, run_ns, run_cpu, wake_ns, wake_cpu))
		return;
	meta_fault(
		scheduler->meta, FAULT_CLOCK, run_ns,
		"a thread runs on CPU %u before CPU %u makes it ready: that CPU's clock is behind by at least %" PRIu64
		" ns (--clock-offset %u=+%" PRIu64 "ns), or a wake-up path lacks tb_ready()",
		run_cpu, wake_cpu, skew_ns, run_cpu, skew_ns);
}
