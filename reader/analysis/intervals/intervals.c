/* The list of rules, and running those that the listeners need. */
#include <stdlib.h>

#include "reader/analysis/boot.h"
#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"

static const struct interval_rule *const rules[] = {
	&delay_rule,	 &job_rule,	  &interrupt_rule, &function_rule, &span_rule,
	&lock_wait_rule, &lock_hold_rule, &queue_rule,	   &heap_rule,	   &stack_rule,
	&value_rule,	 &syscall_rule,	  &ipc_rule,	   &ipi_rule,
};
_Static_assert(COUNT_OF(rules) <= MAX_INTERVAL_RULES, "each rule has a place for its state");
_Static_assert(INTERVAL_KINDS <= 32, "each kind has a bit");

uint32_t interval_classes(enum interval_kind kind)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (rules[i]->kinds & KIND_BIT(kind))
			return rules[i]->classes;
	return 0;
}

uint64_t interval_value(const struct meta *meta, const struct interval *interval)
{
	if (kind_is_reading(interval->kind))
		return interval->least;
	return elapsed_across_ns(meta, interval->from_ns, interval->far_cpu,
				 interval->from_ns + interval->least, interval->cpu);
}

static enum tb_next on_first_run(void *user, const void *slice)
{
	(void)slice;
	intervals_find_window(user);
	return TB_CANCEL;
}

/* It follows the entries until the scheduler has started. */
static enum tb_next on_early_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct intervals *intervals = user;

	if (intervals->has_started)
		return TB_CANCEL;
	if (intervals->first_ns == TB_UNKNOWN)
		intervals_find_window(intervals);
	if (!intervals->sched_gaps && record_shows_boot(record))
		intervals->start_ns = TB_UNKNOWN;
	if (!record_is_switch(record))
		return TB_CONTINUE;

	if (intervals->start_ns == TB_UNKNOWN)
		intervals->start_ns = record->time_ns;
	intervals->has_started = true;
	return TB_CANCEL;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct intervals *intervals = user;

	intervals->routes.watching = intervals->routes.all;
	if (!(gap->classes & TB_CLASS_SCHED))
		return TB_CONTINUE;
	intervals->sched_gaps++;
	if (intervals->start_ns == TB_UNKNOWN)
		intervals->start_ns = earlier(gap->from_ns, gap->time_ns);
	return TB_CONTINUE;
}

static enum tb_next route_entry(void *user, const void *record)
{
	struct entry_routes *routes = user;
	uint32_t type = record_type(record);
	uint32_t due = routes->watching | routes->by_type[type < EVENT_TYPE_ROWS ? type : 0];

	routes->watching = 0;
	for (; due; due &= due - 1) {
		const int kind = __builtin_ctz(due);

		routes->rules[kind].entry(routes->rules[kind].state, record);
	}
	return TB_CONTINUE;
}

static void add_route(struct entry_routes *routes, const struct interval_rule *rule, void *state)
{
	const int kind = __builtin_ctz(rule->kinds);

	routes->rules[kind].entry = rule->entry;
	routes->rules[kind].state = state;
	routes->watching = routes->all |= KIND_BIT(kind);
	for (size_t i = 0; i < MOST_ENTRY_TYPES && rule->entry_types[i]; i++)
		routes->by_type[rule->entry_types[i]] |= KIND_BIT(kind);
	for (uint32_t type = 0; rule->entry_classes && type < EVENT_TYPE_ROWS; type++)
		if (event_types[type].class & rule->entry_classes)
			routes->by_type[type] |= KIND_BIT(kind);
}

static bool can_carry(const struct interval_rule *rule)
{
	return rule->carry || rule->state_bytes == sizeof(struct intervals *);
}

static void carry_rule(struct intervals *intervals, const struct interval_rule *rule, void *state)
{
	trace_carry(intervals->trace,
		    (struct carried_state){ state,
					    rule->name_for ? rule->name_for(intervals) : rule->name,
					    rule->carry, .reaches = rule->kinds << REACH_INTERVALS,
					    .needs_all = rule->needs_all });
}

static int attach_rule(struct intervals *intervals, size_t index, struct tb_error *error)
{
	const struct interval_rule *rule = rules[index];
	struct intervals **state = must(calloc(1, rule->state_bytes));
	const struct tb_consumer consumer = { .size = sizeof(consumer),
					      .user = state,
					      .gap = rule->gap };
	struct slice_handlers slices = rule->slices;
	int status;

	*state = intervals;
	slices.user = intervals->states[index] = state;
	if (rule->clocks > intervals->clocks.use && !intervals->lengths_only)
		intervals->clocks.use = rule->clocks;

	add_route(&intervals->routes, rule, state);
	if (intervals->may_skip && can_carry(rule))
		carry_rule(intervals, rule, state);
	status = rule->attach ? rule->attach(state, error) : TB_OK;
	if (!status)
		status = trace_on_slices(intervals->trace, &slices, error);
	return status ? status
		      : tb_trace_consume(intervals->trace, TB_STREAM_ENTRIES, &consumer, error);
}

int intervals_attach(struct intervals *intervals, struct tb_trace *trace, struct tb_error *error)
{
	const struct tb_consumer early = { .size = sizeof(early),
					   .user = intervals,
					   .event = on_early_entry };
	const struct tb_consumer gaps = { .size = sizeof(gaps), .user = intervals, .gap = on_gap };
	const struct slice_handlers first = { .user = intervals, .run = on_first_run };
	const struct tb_consumer entries = { .size = sizeof(entries),
					     .user = &intervals->routes,
					     .event = route_entry };
	bool carries_all = true;
	int status;

	intervals->trace = trace;
	intervals->meta = trace_meta(trace);
	intervals->first_ns = TB_UNKNOWN;
	intervals->window.until_ns = UINT64_MAX;
	intervals->selects = intervals->selection && !selection_is_everything(intervals->selection);
	intervals->clocks = (struct cpu_clocks){ .trace = trace, .window = &intervals->window };
	if (!intervals->kinds)
		return TB_OK;

	status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &early, error);
	if (!status)
		status = trace_on_slices(trace, &first, error);
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &gaps, error);
	for (size_t i = 0; !status && i < COUNT_OF(rules); i++) {
		if (!(rules[i]->kinds & intervals->kinds))
			continue;
		status = attach_rule(intervals, i, error);
		carries_all &= can_carry(rules[i]);
	}
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &entries, error);

	if (intervals->may_skip && carries_all)
		trace_carry(trace, (struct carried_state){ .user = &intervals->routes });
	if (intervals->may_skip)
		intervals_carry_own(intervals);
	return status ? status : cpu_clocks_attach(&intervals->clocks, error);
}

void intervals_visit_open(struct intervals *intervals)
{
	if (intervals->first_ns == TB_UNKNOWN)
		return;

	intervals->visiting = true;
	cpu_clocks_begin_visit(&intervals->clocks);
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (intervals->states[i] && rules[i]->visit_open)
			rules[i]->visit_open(intervals->states[i]);
	cpu_clocks_end_visit(&intervals->clocks);
	intervals->visiting = false;
}

void intervals_pin(struct intervals *intervals)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (intervals->states[i] && rules[i]->pin)
			rules[i]->pin(intervals->states[i]);
}

bool intervals_release(struct intervals *intervals, const struct tb_thread *thread)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (intervals->states[i] && rules[i]->release &&
		    !rules[i]->release(intervals->states[i], thread))
			return false;
	return true;
}

void intervals_swept(struct intervals *intervals)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (intervals->states[i] && rules[i]->swept)
			rules[i]->swept(intervals->states[i]);
}

void intervals_free(struct intervals *intervals)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		if (intervals->states[i] && rules[i]->free)
			rules[i]->free(intervals->states[i]);
		free(intervals->states[i]);
	}
	for (size_t i = 0; i < COUNT_OF(intervals->levels); i++)
		map_free(&intervals->levels[i], free);
	cpu_clocks_free(&intervals->clocks);
	free(intervals->listeners.items);
}
