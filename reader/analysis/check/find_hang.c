/*
 * A hang: the trace ends in a job that has taken far more CPU time than its thread's jobs used to.
 * Interrupts must have come meanwhile, which shows that the CPU was alive and the thread spinning,
 * unless a watchdog has said so.
 */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/analysis/why/critical_path.h"
#include "reader/base/must.h"

#define HANG_NS 15000000u
#define TIME_SHARED_HANG_NS 1000000000u
#define HANG_FACTOR 10u /* times the longest earlier job */
#define HANG_JOBS 2u	/* so many earlier ones show what is usual */
#define HANG_INTERRUPTS 8u

struct job_habit {
	uint64_t jobs; /* that ended in a wait */
	uint64_t longest_ns;
	bool started;
};

struct hang_watch {
	ARRAY(struct job_habit) threads;
};

static bool count_interrupt(void *user, const struct occupant *occupant, uint64_t ns)
{
	uint32_t *count = user;

	(void)ns;
	*count += occupant->by_irq_entry;
	return *count < HANG_INTERRUPTS;
}

static bool took_interrupts(struct history *history, uint32_t cpu, uint64_t from_ns)
{
	const struct window window = history_cpu_window(history, cpu, from_ns);
	uint32_t count = 0;

	critical_path_occupants(history, &window, count_interrupt, &count);
	return count >= HANG_INTERRUPTS;
}

/* As a watchdog would. */
static bool ends_in_fault(const struct history *history)
{
	const struct tb_header *header = &trace_meta(history->trace)->header;

	return (header->control & TB_CONTROL_FROZEN) && (header->freeze_reason == TB_FREEZE_FAULT ||
							 header->freeze_reason == TB_FREEZE_RESET);
}

static bool is_hang(const struct history *history, const struct finding *finding)
{
	if (finding->hang.jobs >= HANG_JOBS)
		return finding->duration_ns / HANG_FACTOR >= finding->hang.longest_ns;
	if (finding->duration_ns / HANG_FACTOR < finding->hang.longest_ns)
		return false;

	/* Its waits may have been overwritten. But a background thread never waits either. */
	return (history->gap_ns && !history->has_switches && ends_in_fault(history)) ||
	       ((history->gap_ns || finding->hang.jobs) && finding->victim_ns >= HANG_NS);
}

static void judge(struct findings *findings, const struct job_habit *habit,
		  const struct interval *job)
{
	struct history *history = findings->history;
	const struct thread_state state = trace_thread_state(history->trace, job->thread);
	struct finding finding = { .kind = FINDING_HANG,
				   .time_ns = job->from_ns,
				   .until_ns = job->until_ns,
				   .duration_ns = job->cpu_ns,
				   .unfinished = true,
				   .cpu = state.cpu,
				   .dispatch = dispatch_of(job->thread),
				   .hang = { habit->jobs, habit->longest_ns } };

	if ((state.status != THREAD_RUNNING && state.status != THREAD_READY) ||
	    job->cpu_ns < HANG_NS)
		return;
	findings_note_victim(findings, &finding);
	if (is_hang(history, &finding) &&
	    (ends_in_fault(history) || took_interrupts(history, state.cpu, job->from_ns)))
		findings_add(findings, finding, NULL);
}

static void take_job(struct findings *findings, void *state, const struct interval *job)
{
	struct hang_watch *watch = state;
	struct job_habit *habit;

	if (job->cpu_ns == TB_UNKNOWN)
		return;
	habit = must(array_at(&watch->threads, job->thread->index));
	if (findings->ending && job->open) {
		judge(findings, habit, job);
		return;
	}

	/* A thread's very first job is its start-up. */
	if (!habit->started && !findings->history->gap_ns) {
		habit->started = true;
		return;
	}
	habit->jobs += !job->open;
	habit->longest_ns = later(habit->longest_ns, job->cpu_ns);
}

/* Whether the CPU stalls is known only now. */
static bool confirm(const struct findings *findings, void *state, struct finding *finding)
{
	(void)state;
	return finding->duration_ns >= TIME_SHARED_HANG_NS ||
	       (!findings->cpu_stalls &&
		!is_time_shared(findings->history->trace, finding->dispatch.thread));
}

static void forget(void *state, const struct tb_thread *thread)
{
	struct hang_watch *watch = state;

	if (thread->index < watch->threads.count)
		watch->threads.items[thread->index] = (struct job_habit){ 0 };
}

static void free_watch(void *state)
{
	struct hang_watch *watch = state;

	free(watch->threads.items);
}

const struct detector hang_detector = { .state_size = sizeof(struct hang_watch),
					.intervals = KIND_BIT(INTERVAL_JOB),
					.take = take_job,
					.forget = forget,
					.confirm = confirm,
					.free = free_watch };
