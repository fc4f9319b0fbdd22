/* A thread's ready delays, response times, periods and share of a CPU. */
#include "reader/base/record.h"
#include "reader/model/gauges.h"

static struct sample sample_of(enum measure measure, const struct tb_thread *thread,
			       uint64_t from_ns, uint64_t until_ns)
{
	bool known = from_ns != TB_UNKNOWN;

	return (struct sample){ .measure = measure,
				.subject = { thread->index, thread->id, thread->name },
				.least_ns = known ? until_ns - from_ns : 0,
				.most_ns = known ? until_ns - from_ns : TB_UNKNOWN,
				.from_ns = known ? from_ns : until_ns,
				.until_ns = until_ns,
				.thread = thread };
}

static void give(struct gauges *gauges, enum measure measure, const struct tb_thread *thread,
		 uint64_t from_ns, uint64_t until_ns)
{
	struct sample sample = sample_of(measure, thread, from_ns, until_ns);

	judge_sample(gauges->judge, &sample);
}

static struct activity *activity_of(struct gauges *gauges, const struct tb_thread *thread)
{
	struct activity *activity = array_at(&gauges->threads, thread->index);

	gauges->judge->history->out_of_memory |= !activity;
	if (activity && !activity->seen)
		*activity = (struct activity){ .seen = true,
					       .released_ns = TB_UNKNOWN,
					       .in_ns = TB_UNKNOWN,
					       .start_ns = TB_UNKNOWN,
					       .period_ns = TB_UNKNOWN };
	return activity;
}

/* `in_ns` is unknown for a run that was not seen whole. */
static void add_run(const struct scope *scope, struct activity *activity, uint64_t in_ns,
		    uint64_t out_ns)
{
	uint64_t from_ns = in_ns > scope->since_ns ? in_ns : scope->since_ns;
	uint64_t until_ns = out_ns < scope->until_ns ? out_ns : scope->until_ns;

	if (in_ns == TB_UNKNOWN)
		activity->has_unknown_run |= out_ns > scope->since_ns;
	else if (until_ns > from_ns)
		activity->run_ns += until_ns - from_ns;
	activity->in_ns = TB_UNKNOWN;
}

static void on_leaving(struct gauges *gauges, const struct tb_switch_data *row)
{
	struct history *history = gauges->judge->history;
	struct activity *activity = activity_of(gauges, row->prev);
	bool seen = history_saw_run(history, row->prev);

	if (!activity)
		return;
	add_run(gauges->judge->scope, activity, seen ? activity->in_ns : TB_UNKNOWN, row->time_ns);
	if (!seen)
		activity->released_ns = TB_UNKNOWN;
	if (history->cpus.items[row->cpu].latest.after_unseen_switch) {
		give(gauges, MEASURE_READY, row->prev, TB_UNKNOWN, row->time_ns);
		give(gauges, MEASURE_JITTER, row->prev, TB_UNKNOWN, row->time_ns);
		activity->start_ns = activity->period_ns = TB_UNKNOWN;
	}

	activity->responding = !state_is_wait(row->prev_state) && row->prev_state != TB_EXITED;
	if (!activity->responding) {
		give(gauges, MEASURE_RESPONSE, row->prev, activity->released_ns, row->time_ns);
		activity->released_ns = TB_UNKNOWN;
	}
}

/* A period begins when the thread runs after a wait. A wait for a lock is part of its work. */
static void mark_period(struct gauges *gauges, struct activity *activity, const struct turn *turn,
			uint32_t state)
{
	struct sample sample =
		sample_of(MEASURE_JITTER, turn->thread, activity->start_ns, turn->in_ns);

	if (state == TB_UNKNOWN_STATE) {
		if (activity->start_ns != TB_UNKNOWN)
			give(gauges, MEASURE_JITTER, turn->thread, TB_UNKNOWN, turn->in_ns);
		activity->start_ns = activity->period_ns = TB_UNKNOWN;
	} else if (state_is_wait(state) && state != TB_WAIT_LOCK) {
		sample.before_ns = activity->period_ns;
		if (activity->start_ns != TB_UNKNOWN)
			judge_sample(gauges->judge, &sample);
		activity->period_ns = sample.most_ns;
		activity->start_ns = turn->in_ns;
	}
}

static void on_arrival(struct gauges *gauges, const struct tb_switch_data *row,
		       const struct turn *turn)
{
	struct activity *activity = activity_of(gauges, turn->thread);
	struct sample delay = sample_of(MEASURE_READY, turn->thread, turn->ready_ns, turn->in_ns);

	if (!activity)
		return;
	delay.turn = turn;
	judge_sample(gauges->judge, &delay);

	if (turn->wakeup.seen && activity->responding)
		give(gauges, MEASURE_RESPONSE, turn->thread, TB_UNKNOWN, turn->in_ns);
	if (turn->wakeup.seen || turn->ready_ns == TB_UNKNOWN)
		activity->released_ns = turn->ready_ns;
	activity->responding = true;

	if (activity->in_ns != TB_UNKNOWN)
		add_run(gauges->judge->scope, activity, TB_UNKNOWN, turn->in_ns);
	activity->in_ns = turn->in_ns;
	mark_period(gauges, activity, turn,
		    turn->left.state == TB_UNKNOWN_STATE ? row->wait_state : turn->left.state);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct gauges *gauges = user;
	struct history *history = gauges->judge->history;
	const struct tb_switch_data *row =
		record_type(record) == TB_EV_SWITCH ? trace_run(history->trace, record->cpu) : NULL;

	if (row && row->prev->id)
		on_leaving(gauges, row);
	if (row && row->next->id)
		on_arrival(gauges, row, history_arrival(history, record));
	return TB_CONTINUE;
}

static bool is_wanted(const struct judge *judge)
{
	return judge_wants(judge, MEASURE_READY) || judge_wants(judge, MEASURE_RESPONSE) ||
	       judge_wants(judge, MEASURE_JITTER) || judge_wants(judge, MEASURE_SHARE);
}

int thread_gauges_attach(struct gauges *gauges, struct tb_error *error)
{
	if (!is_wanted(gauges->judge))
		return TB_OK;
	return gauges_consume(gauges, TB_STREAM_ENTRIES, on_entry, error);
}

static void give_open(struct gauges *gauges, struct sample sample, uint32_t cpu)
{
	sample.cpu = cpu;
	gauges_leave_open(gauges, &sample);
	judge_sample(gauges->judge, &sample);
}

static void finish_delays(struct gauges *gauges, const struct tb_thread *thread,
			  const struct activity *activity, uint64_t last_ns)
{
	struct history *history = gauges->judge->history;
	struct thread_state state = trace_thread_state(history->trace, thread);
	uint64_t released_ns = activity->released_ns;
	struct sample sample;
	struct window window;
	struct turn turn;

	if (state.status == THREAD_READY && history_open_turn(history, thread, &turn, &window)) {
		state.cpu = turn.cpu;
		released_ns = turn.wakeup.seen ? turn.ready_ns : released_ns;
		sample = sample_of(MEASURE_READY, thread, turn.ready_ns, last_ns);
		sample.turn = &turn;
		give_open(gauges, sample, state.cpu);
	}

	if (state.status == THREAD_READY || state.status == THREAD_RUNNING) {
		sample = sample_of(MEASURE_RESPONSE, thread, released_ns, last_ns);
		give_open(gauges, sample, state.cpu);
	}
	if (state.status != THREAD_EXITED && activity->start_ns != TB_UNKNOWN) {
		sample = sample_of(MEASURE_JITTER, thread, activity->start_ns, last_ns);
		sample.before_ns = activity->period_ns;
		give_open(gauges, sample, state.cpu);
	}
}

static void finish_share(struct gauges *gauges, const struct tb_thread *thread,
			 struct activity *activity, uint64_t last_ns)
{
	struct tb_trace *trace = trace_of(gauges);
	struct sample sample =
		sample_of(MEASURE_SHARE, thread, tb_trace_info(trace)->first_ns, last_ns);
	bool running = trace_thread_state(trace, thread).status == THREAD_RUNNING;

	if (activity->in_ns != TB_UNKNOWN)
		add_run(gauges->judge->scope, activity, running ? activity->in_ns : TB_UNKNOWN,
			last_ns);
	sample.least_ns = activity->run_ns;
	sample.most_ns = activity->has_unknown_run ? TB_UNKNOWN : activity->run_ns;
	judge_sample(gauges->judge, &sample);
}

void thread_gauges_finish(struct gauges *gauges)
{
	struct tb_trace *trace = trace_of(gauges);
	uint64_t last_ns = tb_trace_info(trace)->last_ns;
	const struct tb_thread *thread;

	for (uint32_t i = 0; is_wanted(gauges->judge) && (thread = trace_thread_at(trace, i));
	     i++) {
		bool switched = i < gauges->threads.count && gauges->threads.items[i].seen;
		struct activity *activity = thread->id ? activity_of(gauges, thread) : NULL;

		if (!activity)
			continue;
		/* It logged something, so it ran, but no switch says for how long. */
		if (!switched && trace_thread_state(trace, thread).status == THREAD_UNKNOWN)
			activity->has_unknown_run = true;
		finish_delays(gauges, thread, activity, last_ns);
		finish_share(gauges, thread, activity, last_ns);
	}
}
