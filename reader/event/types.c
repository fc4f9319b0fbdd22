/*
 * The rows of the table of event types. Their names appear in CSV, JSON and exports, so they last.
 */
#include "reader/event/types.h"

/* clang-format off */
#define FIELDS(...) .fields = (const struct event_field[]){ __VA_ARGS__, { 0 } }
#define NO_FIELDS .fields = (const struct event_field[]){ { 0 } }
#define OPENS(closer, how) .edge = EDGE_OPENS, .pairs_with = (closer), .rule = (how)
#define CLOSES(opener, how) .edge = EDGE_CLOSES, .pairs_with = (opener), .rule = (how)

/* Fields that several rows begin with. */
#define SUBJECT { "subject", FIELD_THREAD, .word = 0, .before = "" }
#define OBJECT { "object", FIELD_OBJECT, .word = 0, .before = "" }
#define FUNCTION { "addr", FIELD_FUNCTION, .word = 0, .before = "" }
#define LABEL { FIELD_LABEL, FIELD_STRING_ID, .word = 0, .before = "" }
#define MESSAGE { "message", FIELD_ID, .word = 1, .before = " message " }
#define ADDRESS { "address", FIELD_HEX, .word = 1, .before = " " }
#define CLIENT { "client", FIELD_THREAD, .word = 0, .before = "" }
#define REQUEST { "request", FIELD_REQUEST, .word = 1, .before = " label " }

/* The fields of two rows each. */
#define SWITCH_FIELDS .role = EXPORT_SCHEDULE, .wording = WORDING_SWITCH, \
	FIELDS(SUBJECT, \
	       { "state", FIELD_STATE, .word = IN_DETAIL }, \
	       { "prev_priority", FIELD_PRIORITY, .word = 1, .bits = 16 }, \
	       { "next_priority", FIELD_PRIORITY, .word = 1, .shift = 16, .bits = 16 })
#define FAULT_FIELDS FIELDS({ "fault", FIELD_FAULT, .word = 0, .before = "" }, \
			    { "address", FIELD_HEX, .word = 1, .before = " at " })

/* Rows with one field. */
#define ONLY_SUBJECT .wording = WORDING_THREAD, FIELDS(SUBJECT)
#define ONLY_IRQ .wording = WORDING_IRQ, FIELDS({ "irq", FIELD_IRQ, .word = 0 })
#define ONLY_OBJECT .wording = WORDING_OBJECT, FIELDS(OBJECT)
#define ONLY_FUNCTION .wording = WORDING_FUNCTION, FIELDS(FUNCTION)
#define ONLY_LABEL .wording = WORDING_STRING_ID, FIELDS(LABEL)
#define ONLY_MUTED .wording = WORDING_MUTE, FIELDS({ "code", FIELD_ID, .word = 0 })

const struct event_type event_types[EVENT_TYPE_ROWS] = {
	[TB_EV_RESUME] = { "resume", .wording = WORDING_RESUME,
		FIELDS({ "classes", FIELD_HEX, .word = 1, .bits = 12 },
		       { "dropped", FIELD_UNSIGNED, .word = 0, .bits = 32 }) },
	[TB_EV_FREEZE] = { "freeze", .wording = WORDING_FREEZE,
		FIELDS({ "reason", FIELD_FREEZE_REASON, .word = IN_DETAIL },
		       { "code", FIELD_ID, .word = 0 },
		       { "after", FIELD_UNSIGNED, .word = 1, .bits = 32 }) },
	[TB_EV_COUNTER] = { "counter", .wording = WORDING_COUNTER,
		FIELDS({ "counter", FIELD_UNSIGNED, .word = 0, .bits = 32 },
		       { FIELD_LABEL, FIELD_TEXT, .word = 1 }) },
	[TB_EV_CLOCK_CHANGE] = { "clock_change", .wording = WORDING_CLOCK_CHANGE,
		FIELDS({ "old_hz", FIELD_UNSIGNED, .word = 0 },
		       { "new_hz", FIELD_UNSIGNED, .word = 1 }) },
	[TB_EV_MUTE] = { "mute", ONLY_MUTED },
	[TB_EV_UNMUTE] = { "unmute", ONLY_MUTED },
	[TB_EV_OBJECT_DELETE] = { "object_delete", ONLY_OBJECT },

	[TB_EV_SWITCH] = { "switch", TB_CLASS_SCHED, SWITCH_FIELDS },
	[TB_EV_READY] = { "ready", TB_CLASS_SCHED, .role = EXPORT_SCHEDULE, ONLY_SUBJECT },
	[TB_EV_THREAD_CREATE] = { "thread_create", TB_CLASS_SCHED, .wording = WORDING_THREAD_CREATE,
		FIELDS(SUBJECT,
		       { "priority", FIELD_PRIORITY, .word = 1 },
		       { FIELD_LABEL, FIELD_TEXT, .word = 2 }) },
	[TB_EV_THREAD_EXIT] = { "thread_exit", TB_CLASS_SCHED, .edge = EDGE_ENDS_OTHERS,
		ONLY_SUBJECT },
	[TB_EV_THREAD_NAME] = { "thread_name", TB_CLASS_SCHED, .wording = WORDING_THREAD_NAME,
		FIELDS(SUBJECT, { FIELD_LABEL, FIELD_TEXT, .word = 2 }) },
	[TB_EV_THREAD_PRIORITY] = { "thread_priority", TB_CLASS_SCHED,
		FIELDS(SUBJECT,
		       { "priority", FIELD_PRIORITY, .word = 1, .bits = 16,
			 .before = " now has priority " }) },
	[TB_EV_THREAD_SUSPEND] = { "thread_suspend", TB_CLASS_SCHED, ONLY_SUBJECT },
	[TB_EV_THREAD_SPACE] = { "thread_space", TB_CLASS_SCHED,
		FIELDS(SUBJECT,
		       { "space", FIELD_ID, .word = 1, .before = " is in space " },
		       { FIELD_LABEL, FIELD_TEXT, .word = 2, .before = " " }) },
	[TB_EV_HANDOFF] = { "handoff", TB_CLASS_SCHED, SWITCH_FIELDS },
	[TB_EV_LEND_TIME] = { "lend_time", TB_CLASS_SCHED,
		FIELDS(SUBJECT, { "lender", FIELD_THREAD, .word = 1 }) },

	[TB_EV_IRQ_ENTER] = { "irq_enter", TB_CLASS_IRQ, .role = EXPORT_SCHEDULE, ONLY_IRQ },
	[TB_EV_IRQ_EXIT] = { "irq_exit", TB_CLASS_IRQ, .role = EXPORT_SCHEDULE, ONLY_IRQ },
	[TB_EV_MASKED] = { "masked", TB_CLASS_IRQ, .role = EXPORT_SECTION,
		.wording = WORDING_MASKED,
		FIELDS({ "cycles", FIELD_LIMIT, .word = 1 },
		       { "at_least", FIELD_UNSIGNED, .word = IN_DETAIL, .bits = 1 }) },
	[TB_EV_IPI_SEND] = { "ipi_send", TB_CLASS_IRQ,
		FIELDS({ "irq", FIELD_IRQ, .word = 1, .before = "" },
		       { "target_cpu", FIELD_UNSIGNED, .word = 0, .before = " to CPU " }) },

	[TB_EV_SYSCALL_ENTER] = { "syscall_enter", TB_CLASS_SYSCALL, .wording = WORDING_SYSCALL,
		OPENS(TB_EV_SYSCALL_EXIT, PAIR_IN_THREAD),
		FIELDS({ "syscall", FIELD_SYSCALL, .word = 0, .before = "" }),
		.has_arguments = true },
	[TB_EV_SYSCALL_EXIT] = { "syscall_exit", TB_CLASS_SYSCALL,
		CLOSES(TB_EV_SYSCALL_ENTER, PAIR_IN_THREAD),
		FIELDS({ "result", FIELD_RESULT, .word = 1 }) },
	[TB_EV_FAULT_ENTER] = { "fault_enter", TB_CLASS_SYSCALL,
		OPENS(TB_EV_FAULT_EXIT, PAIR_IN_THREAD), FAULT_FIELDS },
	[TB_EV_FAULT_EXIT] = { "fault_exit", TB_CLASS_SYSCALL,
		CLOSES(TB_EV_FAULT_ENTER, PAIR_IN_THREAD), NO_FIELDS },
	[TB_EV_FAULT] = { "fault", TB_CLASS_SYSCALL, FAULT_FIELDS },

	[TB_EV_BLOCK] = { "block", TB_CLASS_LOCK, .edge = EDGE_ENDS_OTHERS,
		FIELDS(OBJECT,
		       { "state", FIELD_STATE, .word = IN_DETAIL, .before = " (", .after = ")" }) },
	[TB_EV_LOCK_ACQUIRE] = { "lock_acquire", TB_CLASS_LOCK,
		OPENS(TB_EV_LOCK_RELEASE, PAIR_OWNED), ONLY_OBJECT },
	[TB_EV_LOCK_RELEASE] = { "lock_release", TB_CLASS_LOCK,
		CLOSES(TB_EV_LOCK_ACQUIRE, PAIR_OWNED), ONLY_OBJECT },
	[TB_EV_IPC_SEND] = { "ipc_send", TB_CLASS_IPC,
		OPENS(TB_EV_IPC_RECEIVE, PAIR_QUEUED), FIELDS(OBJECT, MESSAGE) },
	[TB_EV_IPC_RECEIVE] = { "ipc_receive", TB_CLASS_IPC,
		CLOSES(TB_EV_IPC_SEND, PAIR_QUEUED), FIELDS(OBJECT, MESSAGE) },
	[TB_EV_QUEUE_REFUSED] = { "queue_refused", TB_CLASS_IPC, ONLY_OBJECT },
	[TB_EV_QUEUE_DEPTH] = { "queue_depth", TB_CLASS_IPC, .role = EXPORT_LEVEL,
		FIELDS(OBJECT,
		       { "depth", FIELD_UNSIGNED, .word = 1, .bits = 32, .before = " holds " },
		       { "capacity", FIELD_LIMIT, .word = 1, .shift = 32, .bits = 32,
			 .before = " of " }) },
	[TB_EV_IPC_CALL] = { "ipc_call", TB_CLASS_IPC,
		OPENS(TB_EV_IPC_REPLY, PAIR_IN_THREAD), FIELDS(OBJECT, REQUEST) },
	[TB_EV_IPC_CALL_THREAD] = { "ipc_call", TB_CLASS_IPC,
		OPENS(TB_EV_IPC_REPLY, PAIR_IN_THREAD),
		FIELDS({ "server", FIELD_THREAD, .word = 0, .before = "" }, REQUEST) },
	[TB_EV_IPC_DELIVER] = { "ipc_deliver", TB_CLASS_IPC,
		FIELDS(CLIENT, { "server", FIELD_THREAD, .word = 1, .before = " to " }) },
	[TB_EV_IPC_REPLY] = { "ipc_reply", TB_CLASS_IPC,
		CLOSES(TB_EV_IPC_CALL, PAIR_IN_THREAD),
		FIELDS(CLIENT, { "error", FIELD_SIGNED, .word = 1 }) },

	[TB_EV_SPAN_BEGIN] = { "span_begin", TB_CLASS_SPAN, .role = EXPORT_SPAN,
		OPENS(TB_EV_SPAN_END, PAIR_NESTED), ONLY_LABEL },
	[TB_EV_SPAN_END] = { "span_end", TB_CLASS_SPAN, .role = EXPORT_SPAN,
		CLOSES(TB_EV_SPAN_BEGIN, PAIR_NESTED), ONLY_LABEL },
	[TB_EV_OBJECT_SPAN_BEGIN] = { "span_begin", TB_CLASS_SPAN, .role = EXPORT_SPAN,
		OPENS(TB_EV_OBJECT_SPAN_END, PAIR_NESTED), ONLY_OBJECT },
	[TB_EV_OBJECT_SPAN_END] = { "span_end", TB_CLASS_SPAN, .role = EXPORT_SPAN,
		CLOSES(TB_EV_OBJECT_SPAN_BEGIN, PAIR_NESTED), ONLY_OBJECT },
	[TB_EV_FUNCTION_SPAN_BEGIN] = { "span_begin", TB_CLASS_SPAN, .role = EXPORT_SPAN,
		OPENS(TB_EV_FUNCTION_SPAN_END, PAIR_NESTED), ONLY_FUNCTION },
	[TB_EV_FUNCTION_SPAN_END] = { "span_end", TB_CLASS_SPAN, .role = EXPORT_SPAN,
		CLOSES(TB_EV_FUNCTION_SPAN_BEGIN, PAIR_NESTED), ONLY_FUNCTION },
	[TB_EV_VALUE] = { "value", TB_CLASS_VALUE, .role = EXPORT_COUNTER,
		FIELDS(LABEL, { "value", FIELD_VALUE, .word = 1, .before = "=" }) },
	[TB_EV_TEXT] = { "text", TB_CLASS_USER, .role = EXPORT_MESSAGE, .wording = WORDING_TEXT,
		NO_FIELDS },
	[TB_EV_USER_NO_ID] = { "event", TB_CLASS_USER, .wording = WORDING_USER_NO_ID,
		NO_FIELDS, .has_arguments = true },

	[TB_EV_FUNCTION_ENTER] = { "function_enter", TB_CLASS_FUNCTION, .role = EXPORT_CALL,
		ONLY_FUNCTION },
	[TB_EV_FUNCTION_EXIT] = { "function_exit", TB_CLASS_FUNCTION, .role = EXPORT_CALL,
		ONLY_FUNCTION },
	[TB_EV_FUNCTION_TAIL_EXIT] = { "function_tail_exit", TB_CLASS_FUNCTION, .role = EXPORT_CALL,
		ONLY_FUNCTION },
	[TB_EV_FUNCTION_ENTER_ARGS] = { "function_enter", TB_CLASS_FUNCTION, .role = EXPORT_CALL,
		.wording = WORDING_CALL_ARGUMENTS, FIELDS(FUNCTION), .has_arguments = true },
	[TB_EV_FRAME_BEGIN] = { "frame_begin", TB_CLASS_FUNCTION, ONLY_LABEL },
	[TB_EV_FRAME_END] = { "frame_end", TB_CLASS_FUNCTION, ONLY_LABEL },
	[TB_EV_XRAY_CUSTOM] = { "xray_custom", TB_CLASS_FUNCTION, .wording = WORDING_XRAY_DATA,
		NO_FIELDS },
	[TB_EV_XRAY_TYPED] = { "xray_typed", TB_CLASS_FUNCTION, .wording = WORDING_XRAY_DATA,
		NO_FIELDS },

	[TB_EV_BRANCHES] = { "branches", TB_CLASS_BRANCH, .wording = WORDING_BRANCHES, NO_FIELDS },

	[TB_EV_ALLOC] = { "alloc", TB_CLASS_MEMORY, .role = EXPORT_LEVEL, .wording = WORDING_ALLOC,
		OPENS(TB_EV_FREE, PAIR_UNIQUE),
		FIELDS(OBJECT, ADDRESS, { "bytes", FIELD_UNSIGNED, .word = 2 }) },
	[TB_EV_FREE] = { "free", TB_CLASS_MEMORY, .role = EXPORT_LEVEL,
		CLOSES(TB_EV_ALLOC, PAIR_UNIQUE), FIELDS(OBJECT, ADDRESS) },
	[TB_EV_HEAP_USAGE] = { "heap_usage", TB_CLASS_MEMORY, .role = EXPORT_LEVEL,
		FIELDS(OBJECT,
		       { "used", FIELD_UNSIGNED, .word = 1, .before = " uses " },
		       { "capacity", FIELD_LIMIT, .word = 2, .before = " of ", .after = " bytes" }) },
	[TB_EV_STACK_FREE] = { "stack_free", TB_CLASS_MEMORY, .role = EXPORT_LEVEL,
		FIELDS({ "owner", FIELD_THREAD, .word = 0, .before = "" },
		       { "free", FIELD_UNSIGNED, .word = 1, .bits = 32, .before = " has " },
		       { "capacity", FIELD_LIMIT, .word = 1, .shift = 32, .bits = 32,
			 .before = " of ", .after = " bytes free" }) },
};

/* Its name and the names and types of its arguments are in the trace: tb_name_event(). */
const struct event_type user_event_type = { "event", TB_CLASS_USER, .role = EXPORT_MESSAGE,
	.wording = WORDING_USER, NO_FIELDS, .has_arguments = true };

const struct event_type log_event_type = { "log", TB_CLASS_LOG, .role = EXPORT_MESSAGE,
	.wording = WORDING_LOG, NO_FIELDS };

/* A type from a later writer. */
const struct event_type unknown_event_type = { "unknown", .wording = WORDING_RAW, NO_FIELDS };
/* clang-format on */
