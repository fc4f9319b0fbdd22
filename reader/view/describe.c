/* The name and the text of each type of entry. */
#include "reader/view/describe.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/digits.h"
#include "reader/event/branch.h"
#include "reader/event/function.h"
#include "reader/event/log_text.h"
#include "reader/event/value.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"

/* What each type's function has to hand. */
struct subject {
	struct text *text;
	struct tb_trace *trace;
	const struct tb_record *record;
	const struct entry_names *names;
	struct labels *labels; /* or NULL */
};

void describe_thread(struct text *text, uint64_t id, const char *name)
{
	if (!id) {
		text_add(text, "idle");
		return;
	}
	if (name && *name) {
		text_add(text, name);
		if (id >= LEAST_HEX_ID)
			return;
		text_char(text, ':');
	}
	if (id == TB_UNKNOWN)
		text_char(text, '?');
	else
		text_id(text, id);
}

void describe_id(struct text *text, struct tb_trace *trace, uint32_t kind, uint64_t id)
{
	const char *name;

	if (kind == TB_NAME_THREAD) {
		const struct tb_thread *thread = id ? tb_trace_thread(trace, 0, id) : NULL;

		describe_thread(text, id, thread ? thread->name : NULL);
		return;
	}

	name = tb_trace_name(trace, kind, id);
	if (name && *name)
		text_add(text, name);
	else
		text_id(text, id);
}

static void add_id(const struct subject *s, uint32_t kind)
{
	describe_id(s->text, s->trace, kind, s->record->words[0]);
}

/* Up to `length` bytes of the payload, or to the first zero. */
static void add_packed(const struct subject *s, size_t offset, uint64_t length)
{
	size_t size = length < text_room(s->text) ? (size_t)length : text_room(s->text);

	record_bytes(s->record, offset, s->text->at, size);
	s->text->at += strnlen(s->text->at, size);
}

static void add_words(const struct subject *s, uint32_t first)
{
	for (uint32_t i = first; i < s->record->word_count; i++) {
		text_char(s->text, ' ');
		text_hex(s->text, s->record->words[i]);
	}
}

static void add_state(const struct subject *s)
{
	uint32_t state = TB_KIND_DETAIL(s->record->kind);
	const char *name = state_name(state);

	if (name)
		text_add(s->text, name);
	else
		text_printf(s->text, "state %u", state);
}

static inline void add_priority(const struct subject *s, const char *before, uint64_t bits)
{
	text_add(s->text, before);
	if (decode_priority(bits) == TB_UNKNOWN_PRIORITY)
		text_char(s->text, '?');
	else
		text_signed(s->text, decode_priority(bits));
}

static void say_resume(const struct subject *s)
{
	text_add(s->text, "classes ");
	describe_classes(s->text, (uint32_t)s->record->words[1]);
	text_printf(s->text, ", %u dropped so far", (uint32_t)s->record->words[0]);
}

static void say_freeze(const struct subject *s)
{
	text_add(s->text, freeze_reason_name(TB_KIND_DETAIL(s->record->kind)));
	text_add(s->text, ", code ");
	text_id(s->text, s->record->words[0]);
	if (s->record->words[1])
		text_printf(s->text, ", after %u more", (uint32_t)s->record->words[1]);
}

static void say_counter(const struct subject *s)
{
	text_printf(s->text, "pmc%u counts ", (uint32_t)s->record->words[0] + 1);
	if (s->record->words[1])
		add_packed(s, sizeof(uint64_t), TB_NAME_BYTES);
	else
		text_add(s->text, "nothing");
}

static void say_clock_change(const struct subject *s)
{
	if (TB_KIND_DETAIL(s->record->kind) == TB_CLOCK_RESTARTED) {
		text_add(s->text, "it had stopped, and was started again");
		return;
	}

	text_decimal(s->text, s->record->words[0]);
	text_add(s->text, " Hz -> ");
	text_decimal(s->text, s->record->words[1]);
	text_add(s->text, " Hz");
}

static inline void add_thread(const struct subject *s, uint64_t id, const char *name)
{
	if (s->labels)
		labels_add(s->labels, s->text, id, name);
	else
		describe_thread(s->text, id, name);
}

static void say_thread(const struct subject *s)
{
	add_thread(s, s->record->words[0], s->names->subject);
}

static void say_switch(const struct subject *s)
{
	bool known = !(s->record->flags & TB_RECORD_NO_CTX);

	add_thread(s, known ? s->record->ctx : TB_UNKNOWN, s->names->context);
	add_priority(s, " [", s->record->words[1]);
	text_add(s->text, "] ");
	add_state(s);
	text_add(s->text, " -> ");
	say_thread(s);
	add_priority(s, " [", s->record->words[1] >> 16);
	text_char(s->text, ']');
}

static void say_thread_name(const struct subject *s)
{
	text_id(s->text, s->record->words[0]);
	text_add(s->text, " is ");
	add_packed(s, TB_FIRST_WORDS * sizeof(uint64_t), s->record->word_count * sizeof(uint64_t));
}

static void say_thread_create(const struct subject *s)
{
	say_thread_name(s);
	if (s->record->words[1] != RECORD_NO_PRIORITY)
		add_priority(s, ", priority ", s->record->words[1]);
}

static void say_thread_priority(const struct subject *s)
{
	say_thread(s);
	add_priority(s, " now has priority ", s->record->words[1]);
}

static void say_irq(const struct subject *s)
{
	const char *name = tb_trace_name(s->trace, TB_NAME_IRQ, s->record->words[0]);

	if (name && *name) {
		text_add(s->text, name);
		text_char(s->text, ':');
	}
	text_id(s->text, s->record->words[0]);
}

static void say_object(const struct subject *s)
{
	add_id(s, TB_NAME_OBJECT);
}

static void say_block(const struct subject *s)
{
	say_object(s);
	text_add(s->text, " (");
	add_state(s);
	text_char(s->text, ')');
}

static void say_message(const struct subject *s)
{
	say_object(s);
	text_add(s->text, " message ");
	text_id(s->text, s->record->words[1]);
}

static void say_string(const struct subject *s)
{
	const char *name = tb_trace_string(s->trace, (uint32_t)s->record->words[0]);

	if (name)
		text_add(s->text, name);
	else
		text_printf(s->text, "(unknown name %u)", (uint32_t)s->record->words[0]);
}

/* With as many digits as it takes to read back as the same float or double. */
static void add_float(struct text *text, double value, bool single)
{
	int digits = single ? FLT_DIG : DBL_DIG;
	char buffer[32];

	do
		snprintf(buffer, sizeof(buffer), "%.*g", digits, value);
	while ((single ? (double)strtof(buffer, NULL) : strtod(buffer, NULL)) != value &&
	       ++digits <= DBL_DECIMAL_DIG);
	text_add(text, buffer);
}

static void say_value(const struct subject *s)
{
	struct value_sample sample = record_value(s->record);

	say_string(s);
	text_char(s->text, '=');
	if (sample.type == SAMPLE_SIGNED)
		text_signed(s->text, sample.as_signed);
	else if (sample.type == SAMPLE_UNSIGNED)
		text_decimal(s->text, sample.as_unsigned);
	else if (sample.type == SAMPLE_FLOAT)
		add_float(s->text, sample.as_double,
			  TB_KIND_DETAIL(s->record->kind) == TB_VALUE_FLOAT);
	else
		text_char(s->text, '?');
}

static void say_text(const struct subject *s)
{
	size_t start = TB_FIRST_WORDS * sizeof(uint64_t);
	uint16_t name_length = (uint16_t)s->record->words[0];

	add_packed(s, start, name_length);
	if (name_length && s->record->words[1])
		text_add(s->text, ": ");
	add_packed(s, start + name_length, s->record->words[1]);
}

static void say_function(const struct subject *s)
{
	uint64_t function = s->record->words[0];
	const struct symbol *symbol =
		is_from_xray(s->record) ? NULL : symbol_of_function(trace_meta(s->trace), function);

	if (symbol && symbol->image)
		text_symbol(s->text, symbol);
	else
		add_id(s, TB_NAME_FUNCTION);
}

static void say_function_arguments(const struct subject *s)
{
	struct function_event event = function_event(s->record);

	say_function(s);
	text_char(s->text, '(');
	for (uint32_t i = 0; i < event.arg_count; i++) {
		text_add(s->text, i ? ", " : "");
		text_id(s->text, s->record->words[event.first_arg + i]);
	}
	text_char(s->text, ')');
}

static void say_xray_data(const struct subject *s)
{
	struct function_event event = function_event(s->record);

	add_packed(s, event.data_offset, event.data_bytes);
}

static void add_address(const struct subject *s, const char *before, uint64_t address)
{
	text_add(s->text, before);
	text_symbol(s->text, symbol_at(trace_meta(s->trace), address));
}

static void say_branches(const struct subject *s)
{
	if (s->record->words[0]) {
		add_address(s, "at ", s->record->words[0]);
		text_add(s->text, ": ");
	}
	for (uint32_t i = 0; i < record_branch_count(s->record); i++) {
		struct tb_branch branch = record_branch(s->record, i);

		add_address(s, i ? ", " : "", branch.from);
		add_address(s, " -> ", branch.to);
		text_add(s->text, branch.flags & TB_BRANCH_MISPREDICTED ? "!" : "");
		text_add(s->text, branch.flags & TB_BRANCH_NOT_TAKEN ? " not taken" : "");
		if (branch.cycles)
			text_printf(s->text, " [%u]", branch.cycles);
	}
}

static void say_raw(const struct subject *s)
{
	text_printf(s->text, "type %u detail %u:", record_type(s->record),
		    TB_KIND_DETAIL(s->record->kind));
	add_words(s, 0);
}

/* `field` is "name:type", or NULL. */
static void add_field(struct text *text, const char *field, uint64_t word)
{
	size_t length = field ? strlen(field) : 0;
	double real;

	text_char(text, ' ');
	if (length < strlen("n:u")) {
		text_id(text, word);
		return;
	}

	text_bytes(text, field, length - strlen(":u"));
	text_char(text, '=');
	switch (field[length - 1]) {
	case 'u':
		text_decimal(text, word);
		break;
	case 'i':
		text_signed(text, (int64_t)word);
		break;
	case 'f':
		memcpy(&real, &word, sizeof(real));
		text_printf(text, "%.15g", real);
		break;
	default:
		text_hex(text, word);
	}
}

static void say_user_event(const struct subject *s)
{
	uint32_t event = record_type(s->record) & TB_MAX_EVENT_ID;
	uint32_t count = TB_KIND_DETAIL(s->record->kind);
	const char *name = tb_trace_name(s->trace, TB_NAME_EVENT, event);

	text_add(s->text, name ? name : "event ");
	if (!name) {
		text_decimal(s->text, event);
		text_add(s->text, count ? ":" : "");
	}
	for (uint32_t i = 0; i < count && i < s->record->word_count; i++)
		add_field(s->text, tb_trace_name(s->trace, TB_NAME_FIELD, TB_FIELD_ID(event, i)),
			  s->record->words[i]);
}

static void say_user_event_with_no_id(const struct subject *s)
{
	uint32_t count = TB_KIND_DETAIL(s->record->kind);

	text_add(s->text,
		 count ? "event with an id out of range:" : "event with an id out of range");
	for (uint32_t i = 0; i < count && i < s->record->word_count; i++)
		add_field(s->text, NULL, s->record->words[i]);
}

static void say_log(const struct subject *s)
{
	struct meta *meta = trace_meta(s->trace);
	uint32_t id = TB_LOG_ID(s->record->kind);
	const struct meta_string *format = symbols_string(meta, id);

	if (format) {
		log_text(s->text, format->text, format->signature, meta->header.word_size,
			 s->record);
		return;
	}
	text_printf(s->text, "(unknown format %u)", id);
	add_words(s, 0);
}

static const struct entry_type {
	const char *name;
	void (*say)(const struct subject *subject);
} types[] = {
	[TB_EV_RESUME] = { "resume", say_resume },
	[TB_EV_FREEZE] = { "freeze", say_freeze },
	[TB_EV_COUNTER] = { "counter", say_counter },
	[TB_EV_CLOCK_CHANGE] = { "clock_change", say_clock_change },
	[TB_EV_SWITCH] = { "switch", say_switch },
	[TB_EV_READY] = { "ready", say_thread },
	[TB_EV_THREAD_CREATE] = { "thread_create", say_thread_create },
	[TB_EV_THREAD_EXIT] = { "thread_exit", say_thread },
	[TB_EV_THREAD_NAME] = { "thread_name", say_thread_name },
	[TB_EV_THREAD_PRIORITY] = { "thread_priority", say_thread_priority },
	[TB_EV_THREAD_SUSPEND] = { "thread_suspend", say_thread },
	[TB_EV_IRQ_ENTER] = { "irq_enter", say_irq },
	[TB_EV_IRQ_EXIT] = { "irq_exit", say_irq },
	[TB_EV_BLOCK] = { "block", say_block },
	[TB_EV_LOCK_ACQUIRE] = { "lock_acquire", say_object },
	[TB_EV_LOCK_RELEASE] = { "lock_release", say_object },
	[TB_EV_IPC_SEND] = { "ipc_send", say_message },
	[TB_EV_IPC_RECEIVE] = { "ipc_receive", say_message },
	[TB_EV_SPAN_BEGIN] = { "span_begin", say_string },
	[TB_EV_SPAN_END] = { "span_end", say_string },
	[TB_EV_VALUE] = { "value", say_value },
	[TB_EV_TEXT] = { "text", say_text },
	[TB_EV_USER_NO_ID] = { "event", say_user_event_with_no_id },
	[TB_EV_FUNCTION_ENTER] = { "function_enter", say_function },
	[TB_EV_FUNCTION_EXIT] = { "function_exit", say_function },
	[TB_EV_FUNCTION_TAIL_EXIT] = { "function_tail_exit", say_function },
	[TB_EV_FUNCTION_ENTER_ARGS] = { "function_enter", say_function_arguments },
	[TB_EV_FRAME_BEGIN] = { "frame_begin", say_string },
	[TB_EV_FRAME_END] = { "frame_end", say_string },
	[TB_EV_XRAY_CUSTOM] = { "xray_custom", say_xray_data },
	[TB_EV_XRAY_TYPED] = { "xray_typed", say_xray_data },
	[TB_EV_BRANCHES] = { "branches", say_branches },
};

static const struct entry_type *find_type(uint32_t kind)
{
	static const struct entry_type log = { "log", say_log };
	static const struct entry_type user = { "event", say_user_event };
	static const struct entry_type unknown = { "unknown", say_raw };
	uint32_t type = TB_KIND_TYPE(kind);

	if (type < COUNT_OF(types) && types[type].name)
		return &types[type];
	return type >= TB_EV_LOG ? &log : type >= TB_EV_USER ? &user : &unknown;
}

const char *entry_type_name(uint32_t kind)
{
	return find_type(kind)->name;
}

static const char *name_of(struct tb_trace *trace, uint32_t cpu, uint64_t id)
{
	const struct tb_thread *thread = id == TB_UNKNOWN ? NULL : tb_trace_thread(trace, cpu, id);

	return thread ? thread->name : NULL;
}

struct entry_names entry_names(struct tb_trace *trace, const struct tb_record *record)
{
	uint64_t ctx = record->flags & TB_RECORD_NO_CTX ? TB_UNKNOWN : record->ctx;

	return (struct entry_names){ name_of(trace, record->cpu, ctx),
				     name_of(trace, record->cpu, entry_subject(record)) };
}

void describe_entry_with(struct text *text, struct tb_trace *trace, const struct tb_record *record,
			 const struct entry_names *names, struct labels *labels)
{
	find_type(record->kind)->say(&(struct subject){ text, trace, record, names, labels });
}

void describe_entry(struct text *text, struct tb_trace *trace, const struct tb_record *record)
{
	struct entry_names names = entry_names(trace, record);

	describe_entry_with(text, trace, record, &names, NULL);
}
