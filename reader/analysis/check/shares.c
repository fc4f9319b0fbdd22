/* Summing each thread's runs, and the time in which it may have run unseen. */
#include "reader/analysis/check/shares.h"

#include <stdlib.h>

#include "reader/base/must.h"

static struct tb_trace *trace_of(const struct shares *shares)
{
	return shares->checker->history->trace;
}

static uint64_t time_in_scope(const struct shares *shares, uint64_t from_ns, uint64_t until_ns)
{
	from_ns = later(from_ns, shares->checker->scope->since_ns);
	until_ns = earlier(until_ns, shares->checker->scope->until_ns);
	return until_ns > from_ns ? until_ns - from_ns : 0;
}

static struct thread_share *share_of(struct shares *shares, const struct tb_thread *thread)
{
	return must(array_at(&shares->threads, thread->index));
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct shares *shares = user;
	struct thread_share *share = share_of(shares, run->thread);
	uint64_t ns = time_in_scope(shares, run->from_ns, run->until_ns);

	shares->held_ns += ns;
	share->has_slices = true;
	share->run_ns += ns;
	share->known_ns += ns;
	return TB_CONTINUE;
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct thread_share *share = share_of(user, wait->thread);

	share->has_slices = true;
	share->known_ns += time_in_scope(user, wait->from_ns, wait->until_ns);
	return TB_CONTINUE;
}

static struct slice_handlers handlers_of(struct shares *shares)
{
	return (struct slice_handlers){ .user = shares, .run = on_run, .wait = on_wait };
}

int shares_attach(struct shares *shares, struct tb_error *error)
{
	const struct slice_handlers handlers = handlers_of(shares);

	return checker_wants(shares->checker, MEASURE_SHARE)
		       ? trace_on_slices(trace_of(shares), &handlers, error)
		       : TB_OK;
}

/* How long, within the scope, the CPUs that logged anything were held by something unknown. */
static uint64_t unknown_cpu_ns(const struct shares *shares)
{
	const struct tb_cpu_info *cpu;
	uint64_t all_ns = 0;

	for (uint32_t i = 0; (cpu = tb_trace_cpu(trace_of(shares), i)); i++)
		all_ns += cpu->events ? checker_length_ns(shares->checker) : 0;
	return all_ns - earlier(all_ns, shares->held_ns);
}

/* A thread may have run whenever both its own state and a CPU's holder are unknown. */
static void give_share(struct shares *shares, const struct tb_thread *thread, uint64_t unknown_ns)
{
	const struct tb_trace_info *info = tb_trace_info(trace_of(shares));
	struct thread_share *share = share_of(shares, thread);
	struct interval all = interval_of(measures[MEASURE_SHARE].kind, thread_subject(thread),
					  info->first_ns, info->last_ns);
	uint64_t length_ns = checker_length_ns(shares->checker);

	all.thread = thread;
	all.least = share->run_ns;
	all.most = share->run_ns +
		   earlier(unknown_ns, length_ns - earlier(length_ns, share->known_ns));

	/* It may have logged something, and so run, but not under the traced scheduler. */
	if (!share->has_slices &&
	    trace_thread_state(trace_of(shares), thread).status == THREAD_UNKNOWN)
		all.most = TB_UNKNOWN;
	checker_take_share(shares->checker, &all);
	share->given = true;
}

bool shares_retire(struct shares *shares, const struct tb_thread *thread)
{
	if (!checker_wants(shares->checker, MEASURE_SHARE) || share_of(shares, thread)->given)
		return true;
	if (!checker_allows_share(shares->checker, share_of(shares, thread)->run_ns))
		return false;

	/* Time that is unknown comes with a gap or a broken hook, and either is reported. */
	give_share(shares, thread, 0);
	return true;
}

void shares_forget(struct shares *shares, const struct tb_thread *thread)
{
	if (thread->index < shares->threads.count)
		shares->threads.items[thread->index] = (struct thread_share){ 0 };
}

void shares_finish(struct shares *shares)
{
	const struct slice_handlers handlers = handlers_of(shares);
	const struct tb_thread *thread;
	uint64_t unknown_ns;

	if (!checker_wants(shares->checker, MEASURE_SHARE))
		return;
	trace_visit_open(trace_of(shares), &handlers);
	unknown_ns = unknown_cpu_ns(shares);

	for (uint32_t i = 0; (thread = trace_thread_at(trace_of(shares), i)); i++)
		if (thread->id && thread->id != TB_UNKNOWN && !share_of(shares, thread)->given)
			give_share(shares, thread, unknown_ns);
}

void shares_free(struct shares *shares)
{
	free(shares->threads.items);
}
