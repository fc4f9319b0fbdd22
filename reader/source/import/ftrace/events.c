/* A function for each event of Linux's that the model understands. The others stay text. */
#include "reader/source/import/ftrace/events.h"

#include <stdio.h>
#include <stdlib.h>

#include "shared/linux_irqs.h"
#include "shared/linux_syscalls.h"

#define MAX_OPEN_SPANS 1024u
#define TEXT_ROOM ((RECORD_MAX_WORDS - TB_FIRST_WORDS) * sizeof(uint64_t))

struct task {
	char name[PATTERN_MAX_NAME + 1];
	ARRAY(uint32_t) spans; /* the string ids of those that are open */
	uint64_t spans_beyond; /* open, but too deep to keep */

	/* As last given to the model. */
	uint64_t tgid;
	uint64_t process_name[TB_NAME_WORDS];

	bool just_entered; /* its last event was the numbered entry of this call */
	uint64_t syscall;
};

static struct task *task_of(struct translator *t, uint64_t pid)
{
	struct task *task = map_obtain(&t->tasks, pid, sizeof(*task));

	t->meta->out_of_memory |= !task;
	return task;
}

static void task_free(void *value)
{
	struct task *task = value;

	if (task)
		free(task->spans.items);
	free(task);
}

static void emit_words(struct translator *t, uint32_t kind, uint64_t ctx, const uint64_t *words,
		       size_t count)
{
	const struct tb_record record = {
		.time_ns = t->line->time_ns,
		.ctx = ctx == TB_UNKNOWN ? 0 : ctx,
		.words = words,
		.word_count = (uint32_t)count,
		.kind = kind | (t->line->in_irq ? TB_ENTRY_IN_IRQ : 0),
		.cpu = t->line->cpu,
		.flags = t->flags | RECORD_IMPORTED | (ctx == TB_UNKNOWN ? TB_RECORD_NO_CTX : 0),
		.slots = 1,
	};

	feed_record(t->feed, &record);
}

static void emit(struct translator *t, uint32_t type, uint64_t first, uint64_t second)
{
	const uint64_t words[TB_FIRST_WORDS] = { first, second };

	emit_words(t, type, t->line->pid, words, TB_FIRST_WORDS);
}

/* An entry whose payload goes on with two texts, which fit in TEXT_ROOM. */
static void emit_texts(struct translator *t, uint32_t type, uint64_t first, uint64_t second,
		       const struct field *head, const struct field *tail)
{
	uint64_t words[RECORD_MAX_WORDS];
	size_t count = TB_FIRST_WORDS + (head->length + tail->length + 7) / 8;

	memset(words, 0, count * sizeof(*words));
	words[0] = first;
	words[1] = second;
	pack_bytes(words + TB_FIRST_WORDS, 0, head->text, head->length);
	pack_bytes(words + TB_FIRST_WORDS, head->length, tail->text, tail->length);
	emit_words(t, type, t->line->pid, words, count);
}

/* Names */

/* Returns whether the name changed. Pid 0 is every CPU's idle task, which the model names. */
static bool remember_name(struct translator *t, uint64_t pid, const struct field *name)
{
	struct task *task = pid ? task_of(t, pid) : NULL;

	if (!task || !name->length || name->length > PATTERN_MAX_NAME || field_is(name, task->name))
		return false;

	memcpy(task->name, name->text, name->length);
	task->name[name->length] = 0;
	return true;
}

static void imply_name(struct translator *t, uint64_t pid, const struct field *name)
{
	if (remember_name(t, pid, name))
		feed_thread_name(t->feed, t->line->cpu, t->line->time_ns, pid, name->text,
				 name->length);
}

/* A last resort: the kernel fills the first column in at read time, and may cut it short. */
static void name_from_column(struct translator *t)
{
	const struct ftrace_line *line = t->line;
	const struct task *task = map_get(&t->tasks, line->pid);

	if (line->pid && line->pid != TB_UNKNOWN && !(task && *task->name) && ftrace_has_comm(line))
		imply_name(t, line->pid, &line->comm);
}

/* A process has the name of its first thread, which the trace may show only later. */
static void imply_process(struct translator *t)
{
	const struct ftrace_line *line = t->line;
	const struct task *first = map_get(&t->tasks, line->tgid);
	struct task *task = task_of(t, line->pid);
	uint64_t words[TB_FIRST_WORDS + TB_NAME_WORDS] = { line->pid, line->tgid };
	uint64_t *name = words + TB_FIRST_WORDS;
	uint32_t flags = t->flags;

	if (first)
		pack_bytes(name, 0, first->name, strnlen(first->name, TB_SPACE_NAME_BYTES));
	if (!task || (task->tgid == line->tgid &&
		      (!*name || !memcmp(name, task->process_name, sizeof(task->process_name)))))
		return;

	task->tgid = line->tgid;
	memcpy(task->process_name, name, sizeof(task->process_name));
	t->flags |= TB_RECORD_IMPLIED;
	emit_words(t, TB_EV_THREAD_SPACE, TB_UNKNOWN, words, COUNT_OF(words));
	t->flags = flags;
}

static void emit_name(struct translator *t, uint32_t type, uint64_t pid, uint64_t priority,
		      const struct field *name)
{
	remember_name(t, pid, name);
	emit_texts(t, type, pid, priority, name, &(struct field){ .text = "" });
}

/* Feeds the event as text. Always true, so that a handler can return it. */
static bool quote(struct translator *t)
{
	struct field name = t->line->event;
	struct field body = { .text = t->line->body, .length = strlen(t->line->body) };

	if (name.length + body.length > TEXT_ROOM) {
		meta_warn(t->meta, "the text of an event was cut to %zu bytes", TEXT_ROOM);
		name.length = name.length < TEXT_ROOM ? name.length : TEXT_ROOM;
		body.length = TEXT_ROOM - name.length;
	}
	name_from_column(t);
	emit_texts(t, TB_EV_TEXT, name.length, body.length, &name, &body);
	return true;
}

/* The scheduler. Each handler gets room for the fields of its event. */

static uint64_t number(const struct field *field)
{
	return (uint64_t)field->number;
}

static bool on_switch(struct translator *t, struct field *f)
{
	uint64_t words[TB_FIRST_WORDS];
	uint32_t state;

	if (!ftrace_parse_switch(t->line->body, f) || f[PREV_PID].number < 0 ||
	    f[NEXT_PID].number < 0)
		return false;
	state = state_decode(&t->survey->dialect, &f[PREV_STATE]);
	if (state == TB_UNKNOWN_STATE)
		return false;

	imply_name(t, number(&f[PREV_PID]), &f[PREV_COMM]);
	imply_name(t, number(&f[NEXT_PID]), &f[NEXT_COMM]);
	words[0] = number(&f[NEXT_PID]);
	words[1] = TB_PRIORITIES(encode_priority(f[PREV_PRIO].number),
				 encode_priority(f[NEXT_PRIO].number));
	emit_words(t, TB_KIND(TB_EV_SWITCH, state), number(&f[PREV_PID]), words, TB_FIRST_WORDS);

	if (state == TB_EXITED)
		task_free(map_remove(&t->tasks, number(&f[PREV_PID])));
	return true;
}

static bool on_waking(struct translator *t, struct field *f)
{
	if ((!pattern_match(t->line->body, "comm=%n pid=%d prio=%d%*", f) &&
	     !pattern_match(t->line->body, "comm=%n pid=%d target_cpu=%d%*", f) &&
	     !pattern_match(t->line->body, "%n:%d [%d]%*", f)) ||
	    f[1].number < 0)
		return false;
	if (strstr(f[3].text, " success=0"))
		return quote(t);

	name_from_column(t);
	imply_name(t, number(&f[1]), &f[0]);
	emit(t, TB_EV_READY, number(&f[1]), 0);
	return true;
}

/* Prefers sched_waking, which the waker logs: sched_wakeup may come later, on another CPU. */
static bool on_wakeup(struct translator *t, struct field *f)
{
	return t->survey->has_waking ? quote(t) : on_waking(t, f);
}

static bool create(struct translator *t, const struct field *pid, const struct field *name)
{
	if (pid->number <= 0)
		return false;

	name_from_column(t);
	emit_name(t, TB_EV_THREAD_CREATE, number(pid), RECORD_NO_PRIORITY, name);
	return true;
}

static bool on_fork(struct translator *t, struct field *f)
{
	return (pattern_match(t->line->body, "comm=%n pid=%d child_comm=%n child_pid=%d", f) ||
		pattern_match(t->line->body,
			      "parent_comm=%n parent_pid=%d child_comm=%n child_pid=%d", f)) &&
	       create(t, &f[3], &f[2]);
}

static bool on_new_task(struct translator *t, struct field *f)
{
	if (t->survey->has_fork)
		return quote(t);
	return pattern_match(t->line->body, "pid=%d comm=%n clone_flags=%*", f) &&
	       create(t, &f[0], &f[1]);
}

static bool on_exit_event(struct translator *t, struct field *f)
{
	if (!pattern_match(t->line->body, "comm=%n pid=%d prio=%*", f) || f[1].number <= 0)
		return false;

	imply_name(t, number(&f[1]), &f[0]);
	emit(t, TB_EV_THREAD_EXIT, number(&f[1]), 0);
	return true;
}

static bool on_rename(struct translator *t, struct field *f)
{
	uint64_t pid = t->line->pid;

	if (t->line->nuttx && pattern_match(t->line->body, "pid=%d comm=%n", f) &&
	    f[0].number >= 0) {
		imply_name(t, number(&f[0]), &f[1]);
		return true;
	}
	if (pattern_match(t->line->body, "pid=%d oldcomm=%n newcomm=%n oom_score_adj=%*", f))
		pid = number(&f[0]);
	else if (!pattern_match(t->line->body, "oldcomm=%n newcomm=%n oom_score_adj=%*", f + 1))
		return false;
	if (!pid || pid > INT64_MAX)
		return quote(t);

	imply_name(t, pid, &f[1]);
	emit_name(t, TB_EV_THREAD_NAME, pid, 0, &f[2]);
	return true;
}

static bool on_priority(struct translator *t, struct field *f)
{
	if (!pattern_match(t->line->body, "comm=%n pid=%d oldprio=%d newprio=%d", f) ||
	    f[1].number < 0)
		return false;

	imply_name(t, number(&f[1]), &f[0]);
	emit(t, TB_EV_THREAD_PRIORITY, number(&f[1]), (uint16_t)encode_priority(f[3].number));
	return true;
}

/* Interrupts */

static bool emit_irq(struct translator *t, uint32_t type, uint64_t irq, const struct field *name)
{
	if (name && !meta_name(t->meta, TB_NAME_IRQ, irq))
		meta_set_name(t->meta, TB_NAME_IRQ, irq, name->text, name->length);
	name_from_column(t);
	emit(t, type, irq, 0);
	return true;
}

static bool on_irq_entry(struct translator *t, struct field *f)
{
	bool named = pattern_match(t->line->body, "irq=%d name=%*", f);

	return (named || (t->line->nuttx && pattern_match(t->line->body, "irq=%d", f))) &&
	       emit_irq(t, TB_EV_IRQ_ENTER, number(&f[0]), named ? &f[1] : NULL);
}

static bool on_irq_exit(struct translator *t, struct field *f)
{
	return pattern_match(t->line->body, "irq=%d%*", f) &&
	       (*f[1].text == ' ' || t->line->nuttx) &&
	       emit_irq(t, TB_EV_IRQ_EXIT, number(&f[0]), NULL);
}

static uint32_t entry_or_exit(const struct field *event)
{
	return event->text[event->length - 1] == 'y' ? TB_EV_IRQ_ENTER : TB_EV_IRQ_EXIT;
}

#define SOFTIRQ_NAME(name) "softirq:" #name,

static const char *softirq_name(uint64_t vector)
{
	static const char *const names[] = { TB_LINUX_SOFTIRQS(SOFTIRQ_NAME) };

	return vector < COUNT_OF(names) ? names[vector] : "softirq";
}

static bool on_softirq(struct translator *t, struct field *f)
{
	const char *name;

	if (!pattern_match(t->line->body, "vec=%d%*", f) || number(&f[0]) >= TB_LINUX_IRQ_SPAN)
		return false;

	name = softirq_name(number(&f[0]));
	f[1] = (struct field){ .text = name, .length = strlen(name) };
	return emit_irq(t, entry_or_exit(&t->line->event), TB_LINUX_SOFTIRQ + number(&f[0]), &f[1]);
}

/* x86's own vectors each have a pair of events, such as local_timer_entry and local_timer_exit. */
static bool on_other(struct translator *t, struct field *f)
{
	const struct ftrace_line *line = t->line;
	char event[PATTERN_MAX_NAME];

	if (!pattern_match(line->body, "vector=%d", f) || number(&f[0]) >= TB_LINUX_IRQ_SPAN)
		return quote(t);

	snprintf(event, sizeof(event), "%.*s", (int)line->event.length, line->event.text);
	if (!pattern_match(event, "%n_entry", &f[1]) && !pattern_match(event, "%n_exit", &f[1]))
		return quote(t);
	return emit_irq(t, entry_or_exit(&line->event), TB_LINUX_VECTOR + number(&f[0]), &f[1]);
}

/* System calls */

/* Where a call is logged by number and then by name, the second line only names it. */
static bool on_syscall(struct translator *t, const struct syscall_line *call)
{
	uint64_t words[1 + SYSCALL_MAX_ARGUMENTS] = { call->number };
	struct task *task = task_of(t, t->line->pid);
	bool is_repeat = call->name.length && t->survey->syscalls.has_numbered[call->is_exit];

	if (!task || call->damaged)
		return !call->damaged;
	if (is_repeat && !call->is_exit && task->just_entered &&
	    !meta_name(t->meta, TB_NAME_SYSCALL, task->syscall))
		meta_set_name(t->meta, TB_NAME_SYSCALL, task->syscall, call->name.text,
			      call->name.length);
	task->just_entered = !call->is_exit && !call->name.length;
	task->syscall = call->number;
	if (is_repeat)
		return quote(t);

	name_from_column(t);
	if (call->is_exit) {
		emit(t, tb_linux_exit_kind((int32_t)call->number, call->result), 0,
		     (uint64_t)call->result);
		return true;
	}
	if (call->name.length) {
		words[0] = TB_LINUX_NAMED_SYSCALL +
			   (uint64_t)meta_add_string(t->meta, call->name.text, call->name.length);
		if (!meta_name(t->meta, TB_NAME_SYSCALL, words[0]))
			meta_set_name(t->meta, TB_NAME_SYSCALL, words[0], call->name.text,
				      call->name.length);
	}
	memcpy(words + 1, call->arguments, sizeof(call->arguments));
	emit_words(t, TB_KIND(TB_EV_SYSCALL_ENTER, call->argument_count), t->line->pid, words,
		   1 + call->argument_count);
	return true;
}

/* Marks, as Android's atrace writes them */

static bool begin_span(struct translator *t, struct task *task, const struct field *name)
{
	uint32_t *id;

	if (task->spans.count == MAX_OPEN_SPANS) {
		task->spans_beyond++;
		return quote(t);
	}

	id = array_push(&task->spans);
	t->meta->out_of_memory |= !id;
	if (id) {
		*id = meta_add_string(t->meta, name->text, name->length);
		emit(t, TB_EV_SPAN_BEGIN, *id, 0);
	}
	return true;
}

/* An end mark has no name, so it stays text if its begin mark is not in the trace. */
static bool end_span(struct translator *t, struct task *task)
{
	if (task->spans_beyond) {
		task->spans_beyond--;
		return quote(t);
	}
	if (!task->spans.count)
		return quote(t);

	emit(t, TB_EV_SPAN_END, task->spans.items[--task->spans.count], 0);
	return true;
}

static bool mark(struct translator *t, const char *text, struct field *f)
{
	struct task *task = task_of(t, t->line->pid);

	if (!task)
		return true;

	name_from_column(t);
	if (pattern_match(text, "B|%d|%*", f))
		return begin_span(t, task, &f[1]);
	if (pattern_match(text, "E", f) || pattern_match(text, "E|%*", f))
		return end_span(t, task);
	if (!pattern_match(text, "C|%d|%s|%d", f) && !pattern_match(text, "C|%d|%s|%d|%*", f))
		return quote(t);

	emit(t, TB_EV_VALUE, meta_add_string(t->meta, f[1].text, f[1].length), number(&f[2]));
	return true;
}

static bool on_mark(struct translator *t, struct field *f)
{
	return mark(t, t->line->body, f);
}

/* trace-cmd and perf call a mark by its event, and put the function that wrote it in the body. */
static bool on_print(struct translator *t, struct field *f)
{
	if (pattern_match(t->line->body, "tracing_mark_write: %*", f))
		return mark(t, f[0].text, f);
	if (pattern_match(t->line->body, "ip=%w buf=%*", f))
		return mark(t, f[1].text, f);
	return quote(t);
}

static const struct handler {
	const char *event;
	bool (*handle)(struct translator *t, struct field *fields);
} handlers[] = {
	{ "sched_switch", on_switch },
	{ "sched_waking", on_waking },
	{ "sched_wakeup", on_wakeup },
	{ "sched_wakeup_new", on_waking },
	{ "tracing_mark_write", on_mark },
	{ "irq_handler_entry", on_irq_entry },
	{ "irq_handler_exit", on_irq_exit },
	{ "softirq_entry", on_softirq },
	{ "softirq_exit", on_softirq },
	{ "sched_process_fork", on_fork },
	{ "task_newtask", on_new_task },
	{ "sched_process_exit", on_exit_event },
	{ "task_rename", on_rename },
	{ "sched_pi_setprio", on_priority },
	{ "print", on_print },
	{ "0", on_mark }, /* from kernels that could not name the function */
};

bool ftrace_translate(struct translator *t)
{
	struct field fields[PATTERN_MAX_FIELDS];
	struct syscall_line call;

	/* First, since the event may be the thread's last. */
	if (t->line->tgid && t->line->pid && t->line->pid != TB_UNKNOWN)
		imply_process(t);
	if (syscall_parse(t->line, &call))
		return on_syscall(t, &call);

	for (size_t i = 0; i < COUNT_OF(handlers); i++)
		if (field_is(&t->line->event, handlers[i].event))
			return handlers[i].handle(t, fields);
	return on_other(t, fields);
}

void translator_free(struct translator *t)
{
	map_free(&t->tasks, task_free);
}
