/* The text of an entry: its fields in turn, or the wording that its row names. */
#include "reader/view/describe.h"

#include "reader/base/units.h"
#include "reader/event/branch.h"
#include "reader/event/fields.h"
#include "reader/event/function.h"
#include "reader/event/log_text.h"
#include "reader/event/masked.h"
#include "reader/event/muted.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"

/* The entry that is being described, and the text that it goes to. */
struct description {
	struct text *text;
	struct tb_trace *trace;
	const struct tb_record *record;
	const struct entry_names *names;
	struct labels *labels; /* or NULL */
};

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

/* Up to `length` bytes of the payload, or to the first zero. */
static void add_packed(const struct description *s, size_t offset, uint64_t length)
{
	size_t size = length < text_room(s->text) ? (size_t)length : text_room(s->text);

	record_bytes(s->record, offset, s->text->at, size);
	s->text->at += strnlen(s->text->at, size);
}

static void add_words(const struct description *s)
{
	for (uint32_t i = 0; i < s->record->word_count; i++) {
		text_char(s->text, ' ');
		text_hex(s->text, record_word(s->record, i));
	}
}

static void add_state(const struct description *s, uint32_t state)
{
	const char *name = state_name(state);

	if (name)
		text_add(s->text, name);
	else if (state == TB_STATE_NOT_LOGGED)
		text_char(s->text, '?');
	else
		text_printf(s->text, "state %u", state);
}

static inline void add_priority(const struct description *s, const char *before, int32_t priority)
{
	text_add(s->text, before);
	if (priority == TB_UNKNOWN_PRIORITY)
		text_char(s->text, '?');
	else
		text_signed(s->text, priority);
}

static void describe_resume(const struct description *s)
{
	text_add(s->text, "classes ");
	describe_classes(s->text,
			 writer_classes(&trace_meta(s->trace)->header, record_control(s->record)));
	text_printf(s->text, ", %u dropped so far", record_dropped(s->record));
}

static void describe_freeze(const struct description *s)
{
	text_add(s->text, freeze_reason_name(TB_KIND_DETAIL(s->record->kind)));
	if (record_is_late(s->record)) {
		text_add(s->text, ", ");
		describe_id(s->text, s->trace, TB_NAME_THREAD, record_thread(s->record));
	} else {
		text_add(s->text, ", code ");
		text_id(s->text, record_freeze_code(s->record));
	}
	if (record_freeze_delay(s->record))
		text_printf(s->text, ", after %u more", record_freeze_delay(s->record));
}

static void describe_muting(const struct description *s)
{
	describe_mute(s->text, trace_meta(s->trace), TB_KIND_DETAIL(s->record->kind),
		      record_muted_id(s->record));
}

static void describe_counter(const struct description *s)
{
	text_printf(s->text, "pmc%u counts ", record_counter_index(s->record) + 1);
	if (record_counter_has_name(s->record))
		add_packed(s, sizeof(uint64_t), TB_NAME_BYTES);
	else
		text_add(s->text, "nothing");
}

static void describe_clock_change(const struct description *s)
{
	if (TB_KIND_DETAIL(s->record->kind) == TB_CLOCK_RESTARTED) {
		text_add(s->text, "it had stopped, and was started again");
		return;
	}

	text_decimal(s->text, record_old_hz(s->record));
	text_add(s->text, " Hz -> ");
	text_decimal(s->text, record_new_hz(s->record));
	text_add(s->text, " Hz");
}

static inline void add_thread(const struct description *s, uint64_t id, const char *name)
{
	if (s->labels)
		labels_add(s->labels, s->text, id, name);
	else
		describe_thread(s->text, id, name);
}

static void describe_switch(const struct description *s)
{
	bool known = !(s->record->flags & TB_RECORD_NO_CTX);

	add_thread(s, known ? s->record->ctx : TB_UNKNOWN, s->names->context);
	add_priority(s, " [", record_priority(s->record));
	text_add(s->text, "] ");
	add_state(s, TB_KIND_DETAIL(s->record->kind));
	text_add(s->text, " -> ");
	add_thread(s, record_thread(s->record), s->names->subject);
	add_priority(s, " [", record_next_priority(s->record));
	text_char(s->text, ']');
}

static void describe_masked(const struct description *s)
{
	struct masked_section section = masked_section(trace_meta(s->trace), s->record);

	if (section.length_ns == TB_UNKNOWN)
		text_add(s->text, "for an unknown time");
	else
		text_printf(s->text, "for %s%s", section.at_least ? "at least " : "",
			    duration_text(section.length_ns).text);
	text_add(s->text, section.open ? " so far" : "");
	if (section.thread != TB_UNKNOWN && section.thread != s->record->ctx) {
		text_add(s->text, ", begun by ");
		describe_id(s->text, s->trace, TB_NAME_THREAD, section.thread);
	}
}

static void describe_alloc(const struct description *s)
{
	describe_id(s->text, s->trace, TB_NAME_OBJECT, record_heap(s->record));
	text_char(s->text, ' ');
	if (record_address(s->record))
		text_hex(s->text, record_address(s->record));
	else
		text_add(s->text, "failed");
	if (record_alloc_bytes(s->record) != TB_UNKNOWN) {
		text_add(s->text, ", ");
		text_decimal(s->text, record_alloc_bytes(s->record));
		text_add(s->text, record_alloc_bytes(s->record) == 1 ? " byte" : " bytes");
	}
}

static void describe_thread_name(const struct description *s)
{
	text_id(s->text, record_thread(s->record));
	text_add(s->text, " is ");
	add_packed(s, TB_FIRST_WORDS * sizeof(uint64_t), s->record->word_count * sizeof(uint64_t));
}

static void describe_thread_create(const struct description *s)
{
	describe_thread_name(s);
	if (record_has_priority(s->record))
		add_priority(s, ", priority ", record_priority(s->record));
}

static inline void add_irq(const struct description *s, uint64_t irq)
{
	const char *name = tb_trace_name(s->trace, TB_NAME_IRQ, irq);

	if (name && *name) {
		text_add(s->text, name);
		text_char(s->text, ':');
	}
	text_id(s->text, irq);
}

static void add_string(const struct description *s, uint32_t id)
{
	const char *name = tb_trace_string(s->trace, id);

	if (name)
		text_add(s->text, name);
	else
		text_printf(s->text, "(unknown name %u)", id);
}

static void describe_text(const struct description *s)
{
	size_t start = TB_FIRST_WORDS * sizeof(uint64_t);
	uint16_t name_length = record_name_length(s->record);

	add_packed(s, start, name_length);
	if (name_length && record_text_length(s->record))
		text_add(s->text, ": ");
	add_packed(s, start + name_length, record_text_length(s->record));
}

static inline void add_function(const struct description *s, uint64_t function)
{
	const struct symbol *symbol =
		is_from_xray(s->record) ? NULL : symbol_of_function(trace_meta(s->trace), function);

	if (symbol && symbol->image)
		text_symbol(s->text, symbol);
	else if (event_type(s->record->kind)->class == TB_CLASS_SPAN &&
		 !tb_trace_name(s->trace, TB_NAME_FUNCTION, function))
		text_hex(s->text, function);
	else
		describe_id(s->text, s->trace, TB_NAME_FUNCTION, function);
}

static void add_arguments(const struct description *s, uint32_t first, uint32_t count)
{
	text_char(s->text, '(');
	for (uint32_t i = 0; i < count; i++) {
		text_add(s->text, i ? ", " : "");
		text_id(s->text, record_word(s->record, first + i));
	}
	text_char(s->text, ')');
}

static void describe_function_arguments(const struct description *s)
{
	struct function_event event = function_event(s->record);

	add_function(s, event.function);
	add_arguments(s, event.first_arg, event.arg_count);
}

static void describe_syscall(const struct description *s)
{
	uint32_t count = TB_KIND_DETAIL(s->record->kind);

	describe_id(s->text, s->trace, TB_NAME_SYSCALL, record_syscall(s->record));
	if (count)
		add_arguments(s, 1,
			      count < s->record->word_count ? count : s->record->word_count - 1);
}

static void describe_xray_data(const struct description *s)
{
	struct function_event event = function_event(s->record);

	add_packed(s, event.data_offset, event.data_bytes);
}

static void add_address(const struct description *s, const char *before, uint64_t address,
			uint32_t binary)
{
	struct symbol symbol = symbol_in_binary(trace_meta(s->trace), address, binary);

	text_add(s->text, before);
	text_symbol(s->text, &symbol);
}

static void describe_branches(const struct description *s)
{
	if (record_sampled_ip(s->record)) {
		/* No branch was taken after the newest, so the sample is in its target's binary. */
		uint32_t flags =
			record_branch_count(s->record) ? record_branch(s->record, 0).flags : 0;

		add_address(s, "at ", record_sampled_ip(s->record),
			    branch_binary(flags, BRANCH_TO_SHIFT));
		text_add(s->text, ": ");
	}
	for (uint32_t i = 0; i < record_branch_count(s->record); i++) {
		struct tb_branch branch = record_branch(s->record, i);

		add_address(s, i ? ", " : "", branch.from,
			    branch_binary(branch.flags, BRANCH_FROM_SHIFT));
		add_address(s, " -> ", branch.to, branch_binary(branch.flags, BRANCH_TO_SHIFT));
		text_add(s->text, branch.flags & TB_BRANCH_MISPREDICTED ? "!" : "");
		text_add(s->text, branch.flags & TB_BRANCH_NOT_TAKEN ? " not taken" : "");
		if (branch.cycles)
			text_printf(s->text, " [%u]", branch.cycles);
	}
}

static void describe_raw(const struct description *s)
{
	text_printf(s->text, "type %u detail %u:", record_type(s->record),
		    TB_KIND_DETAIL(s->record->kind));
	add_words(s);
}

/* `field` is "name:type", or NULL. */
static void add_argument(struct text *text, const char *field, uint64_t word)
{
	size_t length = field ? strlen(field) : 0;
	double value;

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
		memcpy(&value, &word, sizeof(value));
		text_printf(text, "%.15g", value);
		break;
	default:
		text_hex(text, word);
	}
}

static void describe_user_event(const struct description *s)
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
		add_argument(s->text, tb_trace_name(s->trace, TB_NAME_FIELD, TB_FIELD_ID(event, i)),
			     record_word(s->record, i));
}

static void describe_user_event_with_no_id(const struct description *s)
{
	uint32_t count = TB_KIND_DETAIL(s->record->kind);

	text_add(s->text,
		 count ? "event with an id out of range:" : "event with an id out of range");
	for (uint32_t i = 0; i < count && i < s->record->word_count; i++)
		add_argument(s->text, NULL, record_word(s->record, i));
}

static void describe_log(const struct description *s)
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
	add_words(s);
}

static void add_number(const struct description *s, const struct event_field *field)
{
	struct field_value value = field_number(field, s->record);

	text_field_value(s->text, &value);
}

static ALWAYS_INLINE void add_value(const struct description *s, const struct event_field *field)
{
	uint64_t bits = field_bits(field, s->record);

	switch (field->type) {
	case FIELD_THREAD:
		if (bits == record_subject(s->record))
			add_thread(s, bits, s->names->subject);
		else
			describe_id(s->text, s->trace, TB_NAME_THREAD, bits);
		break;
	case FIELD_IRQ:
		add_irq(s, bits);
		break;
	case FIELD_OBJECT:
		describe_id(s->text, s->trace, TB_NAME_OBJECT, bits);
		break;
	case FIELD_FUNCTION:
		add_function(s, bits);
		break;
	case FIELD_SYSCALL:
		describe_id(s->text, s->trace, TB_NAME_SYSCALL, bits);
		break;
	case FIELD_FAULT:
		describe_id(s->text, s->trace, TB_NAME_FAULT, bits);
		break;
	case FIELD_REQUEST:
		describe_id(s->text, s->trace, TB_NAME_LABEL, bits);
		break;
	case FIELD_STATE:
		add_state(s, (uint32_t)bits);
		break;
	case FIELD_FREEZE_REASON:
		text_add(s->text, freeze_reason_name((uint32_t)bits));
		break;
	case FIELD_STRING_ID:
		add_string(s, (uint32_t)bits);
		break;
	case FIELD_TEXT:
		add_packed(s, field->word * sizeof(uint64_t),
			   s->record->word_count * sizeof(uint64_t));
		break;
	default:
		add_number(s, field);
	}
}

static void describe_fields(const struct description *s)
{
	const struct event_field *fields = event_type(s->record->kind)->fields;

	for (const struct event_field *field = fields; field->name; field++) {
		if (field->type == FIELD_LIMIT && !field_bits(field, s->record)) {
			text_add(s->text, field->after ? field->after : "");
			continue;
		}
		if (!field->before)
			text_printf(s->text, field == fields ? "%s=" : " %s=", field->name);
		else if (*field->before)
			text_add(s->text, field->before);
		add_value(s, field);
		if (field->after)
			text_add(s->text, field->after);
	}
}

static void describe_subject(const struct description *s)
{
	add_thread(s, record_thread(s->record), s->names->subject);
}

static void describe_irq(const struct description *s)
{
	add_irq(s, record_irq(s->record));
}

static void describe_object(const struct description *s)
{
	describe_id(s->text, s->trace, TB_NAME_OBJECT, record_object(s->record));
}

static void describe_function(const struct description *s)
{
	add_function(s, record_function(s->record));
}

static void describe_string(const struct description *s)
{
	add_string(s, (uint32_t)record_name_id(s->record));
}

static void (*const wordings[WORDINGS])(const struct description *description) = {
	[WORDING_FIELDS] = describe_fields,
	[WORDING_THREAD] = describe_subject,
	[WORDING_IRQ] = describe_irq,
	[WORDING_OBJECT] = describe_object,
	[WORDING_FUNCTION] = describe_function,
	[WORDING_STRING_ID] = describe_string,
	[WORDING_RESUME] = describe_resume,
	[WORDING_FREEZE] = describe_freeze,
	[WORDING_COUNTER] = describe_counter,
	[WORDING_CLOCK_CHANGE] = describe_clock_change,
	[WORDING_MUTE] = describe_muting,
	[WORDING_SWITCH] = describe_switch,
	[WORDING_MASKED] = describe_masked,
	[WORDING_ALLOC] = describe_alloc,
	[WORDING_THREAD_CREATE] = describe_thread_create,
	[WORDING_THREAD_NAME] = describe_thread_name,
	[WORDING_TEXT] = describe_text,
	[WORDING_CALL_ARGUMENTS] = describe_function_arguments,
	[WORDING_SYSCALL] = describe_syscall,
	[WORDING_XRAY_DATA] = describe_xray_data,
	[WORDING_BRANCHES] = describe_branches,
	[WORDING_USER] = describe_user_event,
	[WORDING_USER_NO_ID] = describe_user_event_with_no_id,
	[WORDING_LOG] = describe_log,
	[WORDING_RAW] = describe_raw,
};

static const char *name_of(struct tb_trace *trace, uint32_t cpu, uint64_t id)
{
	const struct tb_thread *thread = id == TB_UNKNOWN ? NULL : tb_trace_thread(trace, cpu, id);

	return thread ? thread->name : NULL;
}

struct entry_names entry_names(struct tb_trace *trace, const struct tb_record *record)
{
	uint64_t ctx = record->flags & TB_RECORD_NO_CTX ? TB_UNKNOWN : record->ctx;

	return (struct entry_names){ name_of(trace, record->cpu, ctx),
				     name_of(trace, record->cpu, record_subject(record)) };
}

void describe_entry_with(struct text *text, struct tb_trace *trace, const struct tb_record *record,
			 const struct entry_names *names, struct labels *labels)
{
	wordings[event_type(record->kind)->wording](
		&(struct description){ text, trace, record, names, labels });
}

void describe_entry(struct text *text, struct tb_trace *trace, const struct tb_record *record)
{
	struct entry_names names = entry_names(trace, record);

	describe_entry_with(text, trace, record, &names, NULL);
}
