/* The packets of a Perfetto trace. Each function writes one; text is raw. */
#ifndef READER_EXPORT_PERFETTO_PACKETS_H
#define READER_EXPORT_PERFETTO_PACKETS_H

#include "reader/event/fields.h"
#include "reader/event/value.h"
#include "reader/export/linux_view.h"
#include "reader/export/protobuf.h"

/* Its importer refuses a whole trace that has a CPU beyond these. */
#define PERFETTO_MAX_CPUS 1024u

struct packets {
	struct writer *out;
	struct proto proto;
};

enum mark_type {
	MARK_BEGIN = 1,
	MARK_END = 2,
	MARK_INSTANT = 3,
	MARK_COUNTER = 4,
};

/* An event on a track. Members that are 0 or NULL are left out, but for the time. */
struct mark {
	enum mark_type type;
	uint64_t time_ns;
	uint64_t track;
	const char *category;
	const char *name;
	uint64_t name_id; /* in place of the name, after packet_name() */
	const char *note;
	const struct value_sample *value; /* of a counter */
	const struct field_values *fields;
};

/* The first of all. */
void packet_start(struct packets *packets);

/* Returns the place in the output of a switch's state, or of any other event's first byte. */
uint64_t packet_linux_event(struct packets *packets, const struct linux_event *event);

/* Makes the event at `place` a field that the importer skips. */
void packet_withdraw(struct packets *packets, uint64_t place);
void packet_lost_events(struct packets *packets, uint32_t cpu);

/* These describe a track, before its first mark. A track is not 0; `parent` may be. */
void packet_process(struct packets *packets, uint64_t track, uint32_t pid, const char *name);

/* Returns the place of the pid, for packet_amend_pid(). */
uint64_t packet_thread(struct packets *packets, uint64_t track, const struct linux_task *task,
		       uint32_t pid);
void packet_amend_pid(struct packets *packets, uint64_t place, uint32_t pid);

void packet_track(struct packets *packets, uint64_t track, uint64_t parent, const char *name);
void packet_counter_track(struct packets *packets, uint64_t track, const char *name);

void packet_name(struct packets *packets, uint64_t name_id, const char *name);
void packet_mark(struct packets *packets, const struct mark *mark);

#endif
