/* Finds or describes a track. Its key is a kind, an owner and an id; its uuid is kept short. */
#include "reader/export/perfetto_tracks.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/trace/trace.h"

#define TRACK_NAME_BYTES 64

enum track_kind {
	OF_THREAD,
	OF_PROCESS,
	OF_CPU,
	OF_CALLS,
	OF_SPAN,
	OF_NUMBERED_SPAN,
	OF_MASKS,
	OF_KERNEL,
	OF_SPACES,
	OF_VALUE,
	OF_GAPS,
	OF_DOUBT,
};

struct span_number {
	const char *name;
	uint32_t number;
};

static uint64_t key_of(enum track_kind kind, uint64_t owner, uint32_t id)
{
	return (uint64_t)kind << 60 | owner << 32 | id;
}

static struct perfetto_track *add_track(struct tracks *tracks, uint64_t key)
{
	struct perfetto_track *track = must(map_obtain(&tracks->by_key, key, sizeof(*track)));

	track->uuid = ++tracks->last_uuid;
	return track;
}

static struct perfetto_track *add_named(struct tracks *tracks, uint64_t key, uint64_t parent,
					const char *name)
{
	struct perfetto_track *track = add_track(tracks, key);

	packet_track(tracks->packets, track->uuid, parent, name);
	return track;
}

struct perfetto_track *track_of_context(struct tracks *tracks, const struct tb_thread *thread,
					uint32_t cpu)
{
	bool of_cpu = !thread || !thread->id;
	uint64_t key = of_cpu ? key_of(OF_CPU, 0, cpu) : key_of(OF_THREAD, 0, thread->index);
	struct perfetto_track *track = map_get(&tracks->by_key, key);
	char buffer[TRACK_NAME_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));
	struct linux_task task;

	if (track)
		return track;
	if (of_cpu) {
		text_printf(&name, "CPU %u events", cpu);
		return add_named(tracks, key, 0, text_string(&name));
	}

	track = add_track(tracks, key);
	task = linux_view_task(tracks->view, thread, 0);
	track->name = task.name;
	track->pid_place = packet_thread(tracks->packets, track->uuid, &task, task.tid);
	return track;
}

struct perfetto_track *track_of_calls(struct tracks *tracks, const struct call_stack *stack)
{
	uint64_t key = key_of(OF_CALLS, 0, stack->index);
	struct perfetto_track *track = map_get(&tracks->by_key, key);
	char buffer[TRACK_NAME_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));

	if (track)
		return track;
	text_add(&name, "calls");
	if (stack->irq_level) {
		text_printf(&name, " at interrupt level %u", stack->irq_level);
	} else if (!stack->thread) {
		text_add(&name, " of thread ");
		text_id(&name, stack->ctx);
	}
	return add_named(tracks, key, track_of_context(tracks, stack->thread, stack->cpu)->uuid,
			 text_string(&name));
}

/* An id that is given another name is another span. */
static uint32_t number_of_span(struct tracks *tracks, struct span_key span, const char *name)
{
	struct map *numbers = &tracks->span_numbers[span.type == TB_EV_FUNCTION_SPAN_BEGIN];
	struct span_number *known = must(map_obtain(numbers, span.id, sizeof(*known)));

	if (known->name != name)
		*known = (struct span_number){ name, ++tracks->last_span_number };
	return known->number;
}

struct perfetto_track *track_of_span(struct tracks *tracks, const struct perfetto_track *context,
				     struct span_key span)
{
	struct meta *meta = trace_meta(tracks->view->trace);
	uint64_t key = span.type == TB_EV_SPAN_BEGIN
			       ? key_of(OF_SPAN, context->uuid, (uint32_t)span.id)
			       : key_of(OF_NUMBERED_SPAN, context->uuid,
					number_of_span(tracks, span, span_name(meta, span)));
	struct perfetto_track *track = map_get(&tracks->by_key, key);

	if (track)
		return track;
	track = add_track(tracks, key);
	track->name = span_name(meta, span);
	packet_track(tracks->packets, track->uuid, context->uuid, track->name);
	return track;
}

struct perfetto_track *track_of_masks(struct tracks *tracks, const struct perfetto_track *context)
{
	uint64_t key = key_of(OF_MASKS, context->uuid, 0);
	struct perfetto_track *track = map_get(&tracks->by_key, key);

	return track ? track : add_named(tracks, key, context->uuid, "interrupts masked");
}

struct perfetto_track *track_of_kernel(struct tracks *tracks, const struct perfetto_track *context,
				       uint32_t number, const char *name)
{
	uint64_t key = key_of(OF_KERNEL, context->uuid, number);
	struct perfetto_track *track = map_get(&tracks->by_key, key);

	return track ? track : add_named(tracks, key, context->uuid, name);
}

struct perfetto_track *track_of_value(struct tracks *tracks, uint32_t name_id)
{
	uint64_t key = key_of(OF_VALUE, 0, name_id);
	struct perfetto_track *track = map_get(&tracks->by_key, key);

	if (track)
		return track;
	track = add_track(tracks, key);
	packet_counter_track(tracks->packets, track->uuid,
			     span_name(trace_meta(tracks->view->trace),
				       (struct span_key){ TB_EV_SPAN_BEGIN, name_id }));
	return track;
}

struct perfetto_track *track_of_gaps(struct tracks *tracks, uint32_t cpu)
{
	uint64_t key = key_of(OF_GAPS, 0, cpu);
	struct perfetto_track *track = map_get(&tracks->by_key, key);
	char buffer[TRACK_NAME_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));

	if (track)
		return track;
	if (cpu == TB_ALL_CPUS)
		text_add(&name, "Gaps on all CPUs");
	else
		text_printf(&name, "Gaps on CPU %u", cpu);
	return add_named(tracks, key, 0, text_string(&name));
}

struct perfetto_track *track_of_doubt(struct tracks *tracks, uint32_t index)
{
	return add_named(tracks, key_of(OF_DOUBT, 0, index), 0, "Clock in doubt");
}

static void put_stay(struct tracks *tracks, const struct perfetto_track *thread, const char *name,
		     uint64_t until_ns)
{
	uint64_t key = key_of(OF_SPACES, thread->uuid, 0);
	const struct perfetto_track *track = map_get(&tracks->by_key, key);

	if (!track)
		track = add_named(tracks, key, thread->uuid, "address space");
	packet_mark(tracks->packets, &(struct mark){ MARK_BEGIN, thread->space_ns, track->uuid,
						     "space", .name = name });
	packet_mark(
		tracks->packets,
		&(struct mark){ .type = MARK_END, later(thread->space_ns, until_ns), track->uuid });
}

void tracks_follow_space(struct tracks *tracks, const struct tb_thread *thread, uint64_t time_ns)
{
	const struct thread_space space = trace_thread_space(tracks->view->trace, thread);
	struct perfetto_track *track = track_of_context(tracks, thread, 0);

	if (!track->space_name || track->space_id != space.id) {
		if (track->space_name && space.has_moved)
			put_stay(tracks, track, track->space_name, time_ns);
		track->space_id = space.id;
		track->space_ns = time_ns;
	}
	track->space_name = linux_space_name(tracks->view, &space);
}

static void put_last_stay(struct tracks *tracks, const struct tb_thread *thread)
{
	struct tb_trace *trace = tracks->view->trace;
	const struct thread_space space = trace_thread_space(trace, thread);
	const struct thread_state state = trace_thread_state(trace, thread);

	if (space.has_moved)
		put_stay(tracks, track_of_context(tracks, thread, 0),
			 linux_space_name(tracks->view, &space),
			 state.status == THREAD_EXITED && state.since_ns != TB_UNKNOWN
				 ? state.since_ns
				 : tb_trace_info(trace)->last_ns);
}

/* The importer lets a track change its name, and not its process. So that is amended in place. */
static void describe_thread_again(struct tracks *tracks, const struct tb_thread *thread,
				  uint32_t pid)
{
	const struct perfetto_track *track = track_of_context(tracks, thread, 0);
	const struct linux_task task = linux_view_task(tracks->view, thread, 0);

	if (pid != task.tid)
		packet_amend_pid(tracks->packets, track->pid_place, pid);
	if (task.name != track->name)
		packet_thread(tracks->packets, track->uuid, &task, pid);
}

void tracks_finish(struct tracks *tracks)
{
	struct tb_trace *trace = tracks->view->trace;
	struct map pids = linux_view_pids(tracks->view);
	const struct tb_thread *thread;

	for (uint32_t i = 0; (thread = trace_thread_at(trace, i)); i++) {
		struct linux_process process;

		if (!thread->id || (trace_thread_space(trace, thread).id == TB_UNKNOWN &&
				    !map_get(&tracks->by_key, key_of(OF_THREAD, 0, i))))
			continue;
		process = linux_view_process_of(tracks->view, &pids, thread);
		describe_thread_again(tracks, thread, process.pid);
		put_last_stay(tracks, thread);
		if (!map_get(&tracks->by_key, key_of(OF_PROCESS, 0, process.pid)))
			packet_process(tracks->packets,
				       add_track(tracks, key_of(OF_PROCESS, 0, process.pid))->uuid,
				       process.pid, process.name);
	}
	map_free(&pids, NULL);
}

void tracks_free(struct tracks *tracks)
{
	map_free(&tracks->by_key, free);
	map_free(&tracks->span_numbers[0], free);
	map_free(&tracks->span_numbers[1], free);
}
