/*
 * The table of event types. A type is one row in types.c, which gives its text in `list`, its
 * columns, its pairing and its place in the exports.
 */
#ifndef READER_EVENT_TYPES_H
#define READER_EVENT_TYPES_H

#include "reader/event/payload.h"

#define EVENT_TYPE_ROWS 256u /* a built-in type has a number below this */
#define EVENT_MAX_FIELDS 12u

enum field_type {
	FIELD_UNSIGNED,
	FIELD_SIGNED,
	FIELD_RESULT, /* signed, and unknown if the system call has none */
	FIELD_HEX,
	FIELD_LIMIT, /* unsigned, and unknown if it is 0 */
	FIELD_DOUBLE,
	FIELD_VALUE, /* a number whose tb_value_type is the entry's detail */

	/* Ids. The text of an entry gives their names, and columns and exports their numbers. */
	FIELD_ID, /* with no name: decimal if it is small, and else hex */
	FIELD_THREAD,
	FIELD_IRQ,
	FIELD_OBJECT,
	FIELD_FUNCTION,
	FIELD_SYSCALL,
	FIELD_FAULT,
	FIELD_REQUEST, /* the label of an IPC call */

	FIELD_PRIORITY,
	FIELD_STATE,	     /* a tb_thread_state */
	FIELD_FREEZE_REASON, /* a tb_freeze_reason */

	/* Text from the trace. A row has at most one such field, named FIELD_LABEL. */
	FIELD_STRING_ID,
	FIELD_TEXT, /* packed into this word and all that follow it */
};

#define FIELD_LABEL "label"
#define IN_DETAIL UINT8_MAX /* in place of a word: the detail of the entry's kind */

struct event_field {
	const char *name; /* a C identifier; NULL ends a row's fields */
	enum field_type type;
	uint8_t word;
	uint8_t shift;
	uint8_t bits; /* 0: all 64 */
	/* What stands around the value in the entry's text. With neither, it reads "name=value". */
	const char *before;
	const char *after;
};

/* How the text of an entry is made, in reader/view/describe.c. A new row needs only the first. */
enum event_wording {
	WORDING_FIELDS, /* each field in turn */

	/* The same text in fewer instructions, for frequent types whose one field is word 0. */
	WORDING_THREAD,
	WORDING_IRQ,
	WORDING_OBJECT,
	WORDING_FUNCTION,
	WORDING_STRING_ID,

	/* Irregular layouts. */
	WORDING_RESUME,
	WORDING_FREEZE,
	WORDING_COUNTER,
	WORDING_CLOCK_CHANGE,
	WORDING_MUTE,
	WORDING_SWITCH,
	WORDING_MASKED,
	WORDING_ALLOC,
	WORDING_THREAD_CREATE,
	WORDING_THREAD_NAME,
	WORDING_TEXT,
	WORDING_CALL_ARGUMENTS,
	WORDING_SYSCALL,
	WORDING_XRAY_DATA,
	WORDING_BRANCHES,
	WORDING_USER,
	WORDING_USER_NO_ID,
	WORDING_LOG,
	WORDING_RAW,
	WORDINGS,
};

/* Which opening entry a closing one belongs to. The key is a row's first field, or 0 with none. */
enum pair_rule {
	PAIR_NONE,
	/* The newest with its key in the same thread, or among the same CPU's interrupts. */
	PAIR_NESTED,
	/* The one that the scheduling model says: a lock. */
	PAIR_OWNED,
	/* The oldest from any thread that has the same first two fields: a message. */
	PAIR_QUEUED,
	/* The only one with the same first two fields, the second not 0: a heap's block. */
	PAIR_UNIQUE,
	/* The newest of its kind in one thread, whatever the fields: a system call, an IPC call. */
	PAIR_IN_THREAD,
};

enum pair_edge {
	EDGE_NONE,
	EDGE_OPENS,
	EDGE_CLOSES,
	EDGE_ENDS_OTHERS, /* it pairs with nothing, but can show that open pairs are over */
};

enum export_role {
	EXPORT_INSTANT,	 /* a point in time, named by its type and its text */
	EXPORT_MESSAGE,	 /* the same, named by its text alone */
	EXPORT_SCHEDULE, /* Linux's event of that meaning where one fits, and else an instant */
	EXPORT_SPAN,	 /* one end of a slice, on a track named by span_name() */
	EXPORT_COUNTER,	 /* its last field is a point on a graph, named by its first */
	EXPORT_LEVEL,	 /* an instant that also moves the graph of a queue, a heap or a stack */
	EXPORT_SECTION,	 /* a whole slice, which ends here */
	EXPORT_CALL,	 /* one end of a slice on its thread's call stack */
};

struct event_type {
	const char *name;
	uint16_t class; /* TB_CLASS_*, or 0 for what the tracer itself logs */
	uint16_t pairs_with;
	uint8_t edge;	 /* enum pair_edge */
	uint8_t rule;	 /* enum pair_rule */
	uint8_t role;	 /* enum export_role */
	uint8_t wording; /* enum event_wording */
	const struct event_field *fields;
	/* Whether numbers follow the fields, as many as the entry says: arg0, arg1 and so on. */
	bool has_arguments;
};

/* Indexed by type. A number that no type has holds zeros, so look rows up with event_type(). */
extern const struct event_type event_types[EVENT_TYPE_ROWS];
extern const struct event_type user_event_type, log_event_type, unknown_event_type;

/* Takes an entry's kind or its type. Never NULL. */
static inline const struct event_type *event_type(uint32_t kind)
{
	uint32_t type = TB_KIND_TYPE(kind);

	if (type < EVENT_TYPE_ROWS && event_types[type].name)
		return &event_types[type];
	if (type >= TB_EV_LOG)
		return &log_event_type;
	return type >= TB_EV_USER ? &user_event_type : &unknown_event_type;
}

static inline enum pair_edge event_edge(uint32_t type)
{
	return type < EVENT_TYPE_ROWS ? event_types[type].edge : EDGE_NONE;
}

/* The bits of a field, which are 0 if the entry is too short to hold it. */
static inline uint64_t field_bits(const struct event_field *field, const struct tb_record *record)
{
	uint64_t word = field->word == IN_DETAIL ? TB_KIND_DETAIL(record->kind)
						 : record_word(record, field->word);

	return field->bits ? word >> field->shift & ((1ull << field->bits) - 1) : word;
}

/*
 * Tests that run for every entry, and so compare numbers instead of reading the table.
 * tests/unit/event_types_test.c checks that they agree with it.
 */

/* Whether its class is TB_CLASS_SCHED. Each such event has a record_thread(). */
static inline bool type_is_sched(uint32_t type)
{
	return type >= TB_EV_SWITCH && type <= TB_EV_LEND_TIME;
}

/* Whether it creates, ends or names a thread. */
static inline bool type_changes_thread(uint32_t type)
{
	return type >= TB_EV_THREAD_CREATE && type <= TB_EV_THREAD_NAME;
}

/* False for the types that tell the scheduler's model nothing but who was running. */
static inline bool type_may_affect_model(uint32_t type)
{
	return type < TB_EV_SPAN_BEGIN;
}

/* Whether it is an entry or an exit of a function: EXPORT_CALL. */
static inline bool type_is_call(uint32_t type)
{
	return type >= TB_EV_FUNCTION_ENTER && type <= TB_EV_FUNCTION_ENTER_ARGS;
}

/* True for TB_EV_RESUME, TB_EV_OBJECT_DELETE and 0, which a source's queue uses for a gap. */
static inline bool type_may_steer_merge(uint32_t type)
{
	return type <= TB_EV_OBJECT_DELETE;
}

/* The thread that an entry is about apart from its context, such as the one woken; or unknown. */
static inline uint64_t record_subject(const struct tb_record *record)
{
	return type_is_sched(record_type(record)) ? record_thread(record) : TB_UNKNOWN;
}

#endif
