/* A function for each of Fiasco's types that the model understands. The others become events. */
#include "reader/source/import/fiasco/events.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "reader/base/text.h"

#define L4_ERROR_MASK 0x1fu
#define MESSAGE_VALUES 3u
#define MESSAGE_BYTES 192u

static const struct {
	const char *name;
	const char *fields[TB_MAX_ARGS];
} fixed_events[FIASCO_FIRST_BUILD_TYPE] = {
	[FIASCO_IPC] = { "ipc",
			 { "tag:x", "word0:x", "word1:x", "cap:x", "object_id:u", "from:x",
			   "timeout:x" } },
	[FIASCO_IPC_RESULT] = { "ipc_res",
				{ "tag:x", "word0:x", "word1:x", "last_error:x", "from:x", "cap:x",
				  "ipc_number:u" } },
	[FIASCO_IPC_TRACE] = { "ipc_trace", { 0 } },
	[FIASCO_BREAKPOINT] = { "breakpoint", { 0 } },
	[FIASCO_BINARY_MESSAGE] = { "ke_bin", { 0 } },
};

/* The kernel's own protocols, by their negated labels. */
static const char *const protocols[] = {
	[1] = "irq",	       [2] = "page_fault", [5] = "exception", [8] = "io_page_fault",
	[10] = "kobject",      [11] = "task",	   [12] = "thread",   [13] = "log",
	[14] = "scheduler",    [15] = "factory",   [16] = "vm",	      [17] = "dma_space",
	[18] = "irq_sender",   [20] = "semaphore", [22] = "iommu",    [24] = "smc",
	[25] = "vcpu_context",
};

void fiasco_name_constants(struct meta *meta)
{
	for (uint32_t type = 0; type < COUNT_OF(fixed_events); type++) {
		const char *const *fields = fixed_events[type].fields;

		if (fixed_events[type].name)
			meta_set_name(meta, TB_NAME_EVENT, type, fixed_events[type].name, SIZE_MAX);
		for (uint32_t i = 0; i < TB_MAX_ARGS && fields[i]; i++)
			meta_set_name(meta, TB_NAME_FIELD, TB_FIELD_ID(type, i), fields[i],
				      SIZE_MAX);
	}
	for (uint64_t i = 0; i < COUNT_OF(protocols); i++)
		if (protocols[i])
			meta_set_name(meta, TB_NAME_LABEL, 0 - i, protocols[i], SIZE_MAX);
}

static uint64_t word(const struct fiasco_translator *t, uint32_t index)
{
	return fiasco_word(t->ring, t->entry, index);
}

/* Each CPU's idle thread is the model's thread 0. */
static uint64_t id_of(const struct fiasco_translator *t, uint64_t ctx)
{
	const struct fiasco_thread *thread = map_get(&t->survey->threads, ctx);

	return thread && thread->has_idled && !thread->has_user_mode ? 0 : ctx;
}

static void emit_words(struct fiasco_translator *t, uint32_t kind, const uint64_t *words,
		       uint32_t count)
{
	const struct fiasco_entry *entry = t->entry;
	struct fiasco_cpu *cpu = &t->cpus[entry->cpu];
	struct tb_record record = {
		.time_ns = t->time_ns,
		.number = entry->number,
		.tsc = entry->tsc,
		.ip = entry->ip,
		.ctx = id_of(t, entry->ctx),
		.words = words,
		.word_count = count,
		.kind = kind,
		.pmc = { entry->pmc[0], entry->pmc[1] },
		.kclock = entry->kclock,
		.cpu = entry->cpu,
		.flags = t->flags | (entry->hidden ? TB_RECORD_HIDDEN : 0) |
			 (entry->ip ? 0 : TB_RECORD_NO_IP) | (entry->ctx ? 0 : TB_RECORD_NO_CTX),
		.slots = 1,
	};

	/* A counter that is not set up reads 0. */
	for (uint32_t i = 0; i < COUNT_OF(cpu->pmc); i++) {
		record.kind |= cpu->pmc[i] && entry->pmc[i] ? TB_ENTRY_PMC(i) : 0;
		cpu->pmc[i] = entry->pmc[i];
	}
	feed_record(t->feed, &record);
}

static void emit(struct fiasco_translator *t, uint32_t kind, uint64_t first, uint64_t second)
{
	emit_words(t, kind, (const uint64_t[]){ first, second }, TB_FIRST_WORDS);
}

/* A fact that the entry shows besides its own event. */
static void imply(struct fiasco_translator *t, uint32_t type, uint64_t first, uint64_t second)
{
	const struct tb_record record = {
		.time_ns = t->time_ns,
		.words = (const uint64_t[]){ first, second },
		.word_count = TB_FIRST_WORDS,
		.kind = type,
		.cpu = t->entry->cpu,
		.flags = TB_RECORD_IMPLIED | RECORD_IMPORTED | TB_RECORD_NO_CTX |
			 (t->flags & TB_RECORD_LATE),
	};

	feed_record(t->feed, &record);
}

static void imply_space(struct fiasco_translator *t, uint64_t space)
{
	struct fiasco_thread *thread = map_get(&t->survey->threads, t->entry->ctx);

	if (thread->space != space && id_of(t, t->entry->ctx))
		imply(t, TB_EV_THREAD_SPACE, t->entry->ctx, space);
	thread->space = space;
}

/* The scheduling context and its priority are those on which the next thread is about to run. */
static void on_switch(struct fiasco_translator *t)
{
	struct fiasco_cpu *cpu = &t->cpus[t->entry->cpu];
	uint64_t ctx = word(t, CSW_NEXT);
	uint64_t owner = id_of(t, fiasco_time_owner(t->ring, t->entry));
	struct fiasco_thread *next = map_get(&t->survey->threads, ctx);
	bool borrows = owner && owner != ctx;
	int64_t prev_priority = cpu->ctx && cpu->ctx == t->entry->ctx ? (int64_t)cpu->priority
								      : TB_PRIORITY_OUT_OF_RANGE;

	cpu->ctx = ctx;
	cpu->priority = word(t, CSW_PRIORITY);
	imply_space(t, word(t, CSW_SPACE));
	emit(t, TB_KIND(TB_EV_SWITCH, TB_STATE_NOT_LOGGED), id_of(t, ctx),
	     TB_PRIORITIES(encode_priority(prev_priority),
			   encode_priority((int64_t)cpu->priority)));

	if ((borrows || next->borrows) && id_of(t, ctx))
		imply(t, TB_EV_LEND_TIME, ctx, borrows ? owner : 0);
	next->borrows = borrows;
}

static void on_page_fault(struct fiasco_translator *t)
{
	char name[sizeof("page fault 0xffffffffffffffff")];
	uint64_t cause = word(t, PF_ERROR);

	snprintf(name, sizeof(name), "page fault 0x%" PRIx64, cause);
	meta_set_name(t->ring->meta, TB_NAME_FAULT, cause, name, SIZE_MAX);
	imply_space(t, word(t, PF_SPACE));
	emit(t, TB_EV_FAULT, cause, word(t, PF_ADDRESS));
}

static int64_t label_of(const struct fiasco_translator *t)
{
	uint64_t tag = word(t, IPC_TAG);
	bool narrow = t->ring->status.word_bytes == sizeof(uint32_t);

	return (narrow ? (int32_t)tag : (int64_t)tag) >> L4_TAG_LABEL_SHIFT;
}

/* The error word is stale unless the tag has its bit. A server refuses with a negative label. */
static uint64_t error_of(const struct fiasco_translator *t)
{
	if (word(t, IPC_TAG) & L4_TAG_ERROR)
		return word(t, RESULT_ERROR) & L4_ERROR_MASK;
	return label_of(t) < 0 ? (uint64_t)label_of(t) : 0;
}

/* After its values, the payload is text; or the bytes 0 and 1, and the address of a constant. */
static void on_message(struct fiasco_translator *t, uint32_t values)
{
	static const char name[] = "ke";
	size_t word_bytes = t->ring->status.word_bytes;
	const char *message = (const char *)t->entry->payload + values * word_bytes;
	uint64_t words[TB_FIRST_WORDS + MESSAGE_BYTES / sizeof(uint64_t)] = { sizeof(name) - 1 };
	char buffer[MESSAGE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));
	size_t length;

	text_add(&text, name);
	if (!message[0] && message[1] == 1)
		text_printf(&text, "the text at 0x%" PRIx64, word(t, values + 1));
	else
		text_printf(&text, "%.*s",
			    (int)((fiasco_payload_words(t->ring) - values) * word_bytes), message);
	for (uint32_t i = 0; i < values; i++)
		text_printf(&text, " 0x%" PRIx64, word(t, i));

	length = strlen(text_string(&text));
	words[1] = length - words[0];
	pack_bytes(words + TB_FIRST_WORDS, 0, buffer, length);
	emit_words(t, TB_EV_TEXT, words, TB_FIRST_WORDS + (uint32_t)(length + 7) / 8);
}

static void on_other(struct fiasco_translator *t)
{
	const struct fiasco_entry *entry = t->entry;
	uint64_t running = t->cpus[entry->cpu].ctx;
	uint64_t words[1 + FIASCO_MAX_PAYLOAD_WORDS] = { entry->ctx };
	uint32_t first = entry->type >= FIASCO_FIRST_BUILD_TYPE;
	uint32_t count = first + fiasco_payload_words(t->ring);
	uint32_t shown = count < TB_MAX_ARGS ? count : TB_MAX_ARGS;

	for (uint32_t i = first; i < count; i++)
		words[i] = word(t, i - first);
	if (entry->type <= FIASCO_IPC_RESULT)
		shown = RESULT_OF + 1;

	/* Some log sites give the thread that they work on, which says nothing of who runs. */
	if (first) {
		meta_set_name(t->ring->meta, TB_NAME_FIELD, TB_FIELD_ID(entry->type, 0),
			      "context:x", SIZE_MAX);
		t->flags |= t->survey->switch_type && running != entry->ctx ? TB_RECORD_NO_CTX : 0;
	}
	emit_words(t, TB_KIND(TB_EV_USER + entry->type, shown), words, count);
}

void fiasco_translate(struct fiasco_translator *t)
{
	const struct fiasco_entry *entry = t->entry;

	if (entry->type == t->survey->switch_type)
		on_switch(t);
	else if (entry->type == FIASCO_PAGE_FAULT)
		on_page_fault(t);
	else if (entry->type == FIASCO_IPC && entry->is_call)
		emit(t, TB_EV_IPC_CALL, word(t, IPC_OBJECT), (uint64_t)label_of(t));
	else if (entry->type == FIASCO_IPC_RESULT && entry->is_call)
		emit(t, TB_EV_IPC_REPLY, entry->ctx, error_of(t));
	else if (entry->type == FIASCO_MESSAGE)
		on_message(t, 0);
	else if (entry->type == FIASCO_MESSAGE_WITH_VALUES)
		on_message(t, MESSAGE_VALUES);
	else
		on_other(t);

	if (entry->client)
		imply(t, TB_EV_IPC_DELIVER, entry->client, entry->ctx);
}
