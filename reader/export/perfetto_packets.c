/* Perfetto's field numbers, each named for its message and field, and the packets made of them. */
#include "reader/export/perfetto_packets.h"

enum perfetto_field {
	TRACE_PACKET = 1,

	PACKET_FTRACE_EVENTS = 1,
	PACKET_TIMESTAMP = 8,
	PACKET_TRUSTED_PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,

	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST_EVENTS = 3,
	BUNDLE_COMPACT_SCHED = 4,
	BUNDLE_UNASSIGNED = 15, /* the last number whose tag has one byte */

	COMPACT_INTERN_TABLE = 5,
	COMPACT_WAKING_TIMESTAMP = 7,
	COMPACT_WAKING_PID = 8,
	COMPACT_WAKING_TARGET_CPU = 9,
	COMPACT_WAKING_PRIO = 10,
	COMPACT_WAKING_COMM_INDEX = 11,
	COMPACT_WAKING_COMMON_FLAGS = 12,

	FTRACE_TIMESTAMP = 1,
	FTRACE_PID = 2,
	FTRACE_SCHED_SWITCH = 4,
	FTRACE_SCHED_WAKEUP = 17, /* the importer lists it, and takes no state from it */
	FTRACE_SCHED_WAKING = 20,
	FTRACE_SOFTIRQ_ENTRY = 24,
	FTRACE_SOFTIRQ_EXIT = 25,
	FTRACE_IRQ_HANDLER_ENTRY = 36,
	FTRACE_IRQ_HANDLER_EXIT = 37,

	/* Each comm is followed by its pid and its prio. */
	SWITCH_PREV_COMM = 1,
	SWITCH_PREV_STATE = 4,
	SWITCH_NEXT_COMM = 5,
	WAKING_COMM = 1,

	IRQ_IRQ = 1, /* and a soft interrupt's vec */
	IRQ_ENTRY_NAME = 2,
	IRQ_EXIT_RET = 2,

	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT_UUID = 5,
	TRACK_COUNTER = 8,

	PROCESS_PID = 1,
	PROCESS_PROCESS_NAME = 6,
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_THREAD_NAME = 5,

	EVENT_DEBUG_ANNOTATIONS = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_IID = 10,
	EVENT_TRACK_UUID = 11,
	EVENT_CATEGORIES = 22,
	EVENT_NAME = 23,
	EVENT_COUNTER_VALUE = 30,
	EVENT_DOUBLE_COUNTER_VALUE = 44,

	ANNOTATION_UINT_VALUE = 3,
	ANNOTATION_INT_VALUE = 4,
	ANNOTATION_DOUBLE_VALUE = 5,
	ANNOTATION_STRING_VALUE = 6,
	ANNOTATION_POINTER_VALUE = 7,
	ANNOTATION_NAME = 10,

	INTERNED_EVENT_NAMES = 2,
	EVENT_NAME_ENTRY_IID = 1,
	EVENT_NAME_ENTRY_NAME = 2,
};

#define SEQUENCE_ID 1u
#define SEQUENCE_STATE_CLEARED 1u
#define SEQUENCE_NEEDS_STATE 2u
#define FLAG_HARD_IRQ 0x08u
#define IRQ_HANDLED 1u
#define COMPACT_UNKNOWN 0xffffu /* the importer needs a CPU and a priority, and keeps 16 bits */

static struct proto *open_packet(struct packets *packets)
{
	struct proto *proto = &packets->proto;

	proto_open(proto, TRACE_PACKET);
	proto_number(proto, PACKET_TRUSTED_PACKET_SEQUENCE_ID, SEQUENCE_ID);
	return proto;
}

void packet_start(struct packets *packets)
{
	struct proto *proto = open_packet(packets);

	proto_number(proto, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	proto_write(proto, packets->out);
}

/* Kernel events. The importer insists on the cpu and the pid, even where they are 0. */

static struct proto *open_bundle(struct packets *packets, uint32_t cpu)
{
	struct proto *proto = open_packet(packets);

	proto_open(proto, PACKET_FTRACE_EVENTS);
	proto_number(proto, BUNDLE_CPU, cpu);
	return proto;
}

static void add_task(struct proto *proto, uint32_t comm_field, const struct linux_task *task)
{
	proto_text(proto, comm_field, task->name);
	proto_number(proto, comm_field + 1, task->tid);
	if (task->priority != TB_UNKNOWN_PRIORITY)
		proto_number(proto, comm_field + 2, (uint64_t)(int64_t)task->priority);
}

static void add_fields(struct proto *proto, const struct linux_event *event)
{
	if (event->type == LINUX_SWITCH) {
		add_task(proto, SWITCH_PREV_COMM, &event->actor);
		add_task(proto, SWITCH_NEXT_COMM, &event->subject);
		proto_number(proto, SWITCH_PREV_STATE, event->state); /* the packet's last byte */
	} else if (event->type == LINUX_WAKING || event->type == LINUX_VOID_WAKING) {
		add_task(proto, WAKING_COMM, &event->subject);
	} else {
		proto_number(proto, IRQ_IRQ, event->irq);
		if (event->type == LINUX_IRQ_ENTRY)
			proto_text(proto, IRQ_ENTRY_NAME, event->irq_name);
		if (event->type == LINUX_IRQ_EXIT && !event->inferred)
			proto_number(proto, IRQ_EXIT_RET, IRQ_HANDLED);
	}
}

/* The importer takes a wake-up's interrupt flag from the compact form alone. */
static void add_waking_in_irq(struct proto *proto, const struct linux_event *event)
{
	int32_t priority = event->subject.priority;

	proto_open(proto, BUNDLE_COMPACT_SCHED);
	proto_text(proto, COMPACT_INTERN_TABLE, event->subject.name);
	proto_packed(proto, COMPACT_WAKING_TIMESTAMP, event->time_ns);
	proto_packed(proto, COMPACT_WAKING_PID, event->subject.tid);
	proto_packed(proto, COMPACT_WAKING_TARGET_CPU, COMPACT_UNKNOWN);
	proto_packed(proto, COMPACT_WAKING_PRIO,
		     priority == TB_UNKNOWN_PRIORITY ? COMPACT_UNKNOWN
						     : (uint64_t)(int64_t)priority);
	proto_packed(proto, COMPACT_WAKING_COMM_INDEX, 0);
	proto_packed(proto, COMPACT_WAKING_COMMON_FLAGS, FLAG_HARD_IRQ);
}

uint64_t packet_linux_event(struct packets *packets, const struct linux_event *event)
{
	static const uint32_t fields[LINUX_EVENT_TYPES] = {
		[LINUX_SWITCH] = FTRACE_SCHED_SWITCH,
		[LINUX_WAKING] = FTRACE_SCHED_WAKING,
		[LINUX_VOID_WAKING] = FTRACE_SCHED_WAKEUP,
		[LINUX_IRQ_ENTRY] = FTRACE_IRQ_HANDLER_ENTRY,
		[LINUX_IRQ_EXIT] = FTRACE_IRQ_HANDLER_EXIT,
		[LINUX_SOFTIRQ_ENTRY] = FTRACE_SOFTIRQ_ENTRY,
		[LINUX_SOFTIRQ_EXIT] = FTRACE_SOFTIRQ_EXIT,
	};
	struct proto *proto = open_bundle(packets, event->cpu);
	size_t start = proto->size;
	size_t bytes;

	if (event->type == LINUX_WAKING && event->in_irq) {
		add_waking_in_irq(proto, event);
	} else {
		proto_open(proto, BUNDLE_EVENT);
		proto_number(proto, FTRACE_TIMESTAMP, event->time_ns);
		proto_number(proto, FTRACE_PID, event->actor.tid);
		proto_open(proto, fields[event->type]);
		add_fields(proto, event);
		proto_close(proto);
	}
	proto_close(proto);

	bytes = proto->size - start;
	proto_write(proto, packets->out);
	return writer_offset(packets->out) - (event->type == LINUX_SWITCH ? 1 : bytes);
}

void packet_withdraw(struct packets *packets, uint64_t place)
{
	writer_amend(packets->out, place, BUNDLE_UNASSIGNED << 3 | PROTO_WITH_LENGTH);
}

void packet_lost_events(struct packets *packets, uint32_t cpu)
{
	struct proto *proto = open_bundle(packets, cpu);

	proto_number(proto, BUNDLE_LOST_EVENTS, true);
	proto_write(proto, packets->out);
}

/* Tracks */

static struct proto *open_track(struct packets *packets, uint64_t track)
{
	struct proto *proto = open_packet(packets);

	proto_open(proto, PACKET_TRACK_DESCRIPTOR);
	proto_number(proto, TRACK_UUID, track);
	return proto;
}

void packet_process(struct packets *packets, uint64_t track, uint32_t pid, const char *name)
{
	struct proto *proto = open_track(packets, track);

	proto_open(proto, TRACK_PROCESS);
	proto_number(proto, PROCESS_PID, pid);
	proto_text(proto, PROCESS_PROCESS_NAME, name);
	proto_write(proto, packets->out);
}

uint64_t packet_thread(struct packets *packets, uint64_t track, const struct linux_task *task,
		       uint32_t pid)
{
	struct proto *proto = open_track(packets, track);

	proto_open(proto, TRACK_THREAD);
	proto_number(proto, THREAD_TID, task->tid);
	proto_text(proto, THREAD_THREAD_NAME, task->name);
	proto_wide_number(proto, THREAD_PID, pid);
	proto_write(proto, packets->out);
	return writer_offset(packets->out) - PROTO_WIDE_BYTES;
}

void packet_amend_pid(struct packets *packets, uint64_t place, uint32_t pid)
{
	char bytes[PROTO_WIDE_BYTES];

	put_wide_varint(bytes, pid);
	for (size_t i = 0; i < sizeof(bytes); i++)
		writer_amend(packets->out, place + i, bytes[i]);
}

void packet_track(struct packets *packets, uint64_t track, uint64_t parent, const char *name)
{
	struct proto *proto = open_track(packets, track);

	if (parent)
		proto_number(proto, TRACK_PARENT_UUID, parent);
	proto_text(proto, TRACK_NAME, name);
	proto_write(proto, packets->out);
}

void packet_counter_track(struct packets *packets, uint64_t track, const char *name)
{
	struct proto *proto = open_track(packets, track);

	proto_text(proto, TRACK_NAME, name);
	proto_open(proto, TRACK_COUNTER);
	proto_write(proto, packets->out);
}

/* Marks */

void packet_name(struct packets *packets, uint64_t name_id, const char *name)
{
	struct proto *proto = open_packet(packets);

	proto_number(proto, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
	proto_open(proto, PACKET_INTERNED_DATA);
	proto_open(proto, INTERNED_EVENT_NAMES);
	proto_number(proto, EVENT_NAME_ENTRY_IID, name_id);
	proto_text(proto, EVENT_NAME_ENTRY_NAME, name);
	proto_write(proto, packets->out);
}

static void add_annotation(struct proto *proto, const struct field_value *value)
{
	proto_open(proto, EVENT_DEBUG_ANNOTATIONS);
	proto_text(proto, ANNOTATION_NAME, field_export_name(value));
	if (value->type == VALUE_WORD || value->type == VALUE_LABEL)
		proto_text(proto, ANNOTATION_STRING_VALUE, value->text);
	else if (value->type == VALUE_FLOAT || value->type == VALUE_DOUBLE)
		proto_double(proto, ANNOTATION_DOUBLE_VALUE, value->as_double);
	else if (value->type == VALUE_SIGNED)
		proto_number(proto, ANNOTATION_INT_VALUE, value->number);
	else if (value->type == VALUE_HEX)
		proto_number(proto, ANNOTATION_POINTER_VALUE, value->number);
	else
		proto_number(proto, ANNOTATION_UINT_VALUE, value->number);
	proto_close(proto);
}

void packet_mark(struct packets *packets, const struct mark *mark)
{
	struct proto *proto = open_packet(packets);

	proto_number(proto, PACKET_TIMESTAMP, mark->time_ns);
	if (mark->name_id)
		proto_number(proto, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);

	proto_open(proto, PACKET_TRACK_EVENT);
	proto_number(proto, EVENT_TYPE, mark->type);
	proto_number(proto, EVENT_TRACK_UUID, mark->track);
	if (mark->category)
		proto_text(proto, EVENT_CATEGORIES, mark->category);
	if (mark->name)
		proto_text(proto, EVENT_NAME, mark->name);
	if (mark->name_id)
		proto_number(proto, EVENT_NAME_IID, mark->name_id);
	if (mark->value && mark->value->type == SAMPLE_SIGNED)
		proto_number(proto, EVENT_COUNTER_VALUE, (uint64_t)mark->value->as_signed);
	else if (mark->value)
		proto_double(proto, EVENT_DOUBLE_COUNTER_VALUE, mark->value->as_double);
	for (size_t i = 0; mark->fields && i < mark->fields->count; i++)
		add_annotation(proto, &mark->fields->items[i]);
	if (mark->note) {
		proto_open(proto, EVENT_DEBUG_ANNOTATIONS);
		proto_text(proto, ANNOTATION_NAME, "note");
		proto_text(proto, ANNOTATION_STRING_VALUE, mark->note);
	}
	proto_write(proto, packets->out);
}
