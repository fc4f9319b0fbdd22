/* Turning each system call, fault and IPC call into a slice, on a track under its thread's. */
#include "reader/export/perfetto_kernel.h"

#define SLICE_NAME_BYTES 192

static void add_name(struct text *text, const char *unnamed, uint64_t id, const char *name)
{
	if (name && *name) {
		text_add(text, name);
		return;
	}
	text_add(text, unnamed);
	text_id(text, id);
}

/* Its entry is an instant already, so one of no known length needs nothing more. */
static void on_interval(void *user, const struct interval *interval)
{
	static const struct {
		const char *track;
		const char *category;
		const char *unnamed;
	} words[] = { { "system calls", "syscall", "system call " },
		      { "faults", "fault", "fault " },
		      { "IPC calls", "ipc", "label " } };
	const struct perfetto_kernel *kernel = user;
	uint32_t sort = interval->kind - INTERVAL_SYSCALL;
	char buffer[SLICE_NAME_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));
	const struct perfetto_track *track;

	if (!interval->thread || (is_at_least(interval) && !interval->least) ||
	    (interval->hidden && !kernel->hidden_too))
		return;

	add_name(&name, words[sort].unnamed, interval->subject.id, interval->subject.name);
	if (interval->peer) {
		text_add(&name, " to ");
		add_name(&name, "thread ", interval->peer->id, interval->peer->name);
	}
	track = track_of_kernel(
		kernel->tracks, track_of_context(kernel->tracks, interval->thread, interval->cpu),
		interval->depth * (uint32_t)COUNT_OF(words) + sort, words[sort].track);
	packet_mark(kernel->tracks->packets,
		    &(struct mark){ MARK_BEGIN, interval->from_ns, track->uuid,
				    words[sort].category, .name = text_string(&name),
				    .note = is_at_least(interval) ? "it lasted at least this long"
								  : NULL });
	packet_mark(kernel->tracks->packets,
		    &(struct mark){ .type = MARK_END, interval->until_ns, track->uuid });
}

void perfetto_kernel_listen(struct perfetto_kernel *kernel, struct intervals *intervals)
{
	_Static_assert(INTERVAL_FAULT == INTERVAL_SYSCALL + 1 &&
			       INTERVAL_IPC == INTERVAL_SYSCALL + 2,
		       "the order of the words");
	intervals->lengths_only = true;
	intervals_listen(intervals,
			 KIND_BIT(INTERVAL_SYSCALL) | KIND_BIT(INTERVAL_FAULT) |
				 KIND_BIT(INTERVAL_IPC),
			 on_interval, kernel);
}
