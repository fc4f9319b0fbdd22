/*
 * The forms of a system call's events:
 *
 *   sys_enter: NR 0 (3, 7ffc, 1, 0, 0, 0)     sys_exit: NR 0 = 1         raw_syscalls
 *   sys_enter: id=0 args=ARRAY[...]           sys_exit: id=0 ret=1       trace-cmd report -R
 *   sys_read(fd: 3, buf: 7ffc, count: 1)      sys_read -> 0x1            syscalls, in tracefs
 *   sys_enter_read: fd: 0x3, buf: 0x7ffc      sys_exit_read: 0x1         syscalls, by the tools
 */
#include "reader/source/import/ftrace/syscalls.h"

#include "reader/source/syscall_names.h"

#define HEX 16

static bool take_prefix(struct field *field, const char *prefix)
{
	size_t length = strlen(prefix);

	if (field->length < length || memcmp(field->text, prefix, length) != 0)
		return false;
	field->text += length;
	field->length -= length;
	return true;
}

/* Each value is the last word before a comma, in hex. They end at one that is anything else. */
static void parse_arguments(const char *text, struct syscall_line *call)
{
	while (*text && call->argument_count < SYSCALL_MAX_ARGUMENTS) {
		const char *end = text + strcspn(text, ",)");
		const char *at = end;

		while (at > text && at[-1] != ' ' && at[-1] != '(')
			at--;
		at += hex_prefix(at);
		if (!scan_digits(&at, HEX, &call->arguments[call->argument_count]) || at != end)
			return;
		call->argument_count++;
		text = end + (*end != 0);
	}
}

/* A 32-bit kernel prints a high address as a negative number, and an error in 32 bits of hex. */
static int64_t fit_result(int64_t result)
{
	const int64_t most_errno = 4095;

	if (result < -most_errno && result >= INT32_MIN)
		return (uint32_t)result;
	return result >= (int64_t)UINT32_MAX - most_errno + 1 && result <= UINT32_MAX
		       ? (int32_t)result
		       : result;
}

static bool parse_result(const char *text, struct syscall_line *call)
{
	uint64_t bits;

	/* trace-cmd report -R prints an error in decimal. */
	if (!parse_number(text + (*text == '-'), &bits))
		return false;
	call->result = fit_result((int64_t)(*text == '-' ? 0 - bits : bits));
	return true;
}

static bool parse_numbered(const char *body, struct syscall_line *call)
{
	struct field f[PATTERN_MAX_FIELDS];

	if (call->is_exit &&
	    (pattern_match(body, "NR %d = %d", f) || pattern_match(body, "id=%d ret=%d", f)))
		call->result = fit_result(f[1].number);
	else if (!call->is_exit && pattern_match(body, "NR %d (%*", f))
		parse_arguments(f[1].text, call);
	else if (call->is_exit || !pattern_match(body, "id=%d args=%*", f))
		return false;
	call->number = (uint32_t)f[0].number;
	return true;
}

static bool parse_named(const char *body, struct syscall_line *call)
{
	const char *raw_result = strstr(body, " ret=");

	if (call->is_exit)
		return parse_result(raw_result ? raw_result + strlen(" ret=") : body, call);
	if (!strchr(body, '='))
		parse_arguments(body, call);
	return true;
}

bool syscall_parse(const struct ftrace_line *line, struct syscall_line *call)
{
	const char *body = line->body;
	struct field name = line->event;

	if (!take_prefix(&name, "sys_") || !name.length)
		return false;
	*call = (struct syscall_line){ 0 };

	/* These come first, since two calls are named exit and exit_group. */
	if (!strncmp(body, "-> ", strlen("-> "))) {
		call->is_exit = true;
		body += strlen("-> ");
	} else if (name.text[name.length] != '(') {
		call->is_exit = take_prefix(&name, "exit");
		if ((!call->is_exit && !take_prefix(&name, "enter")) || *body == '<' ||
		    (name.length && !take_prefix(&name, "_")))
			return false;
	}

	call->name = name;
	call->damaged = name.length ? !parse_named(body, call) : !parse_numbered(body, call);
	return true;
}

/* The text does not state its architecture. But a task is created or ends within these calls. */
static const struct telling_call {
	uint64_t number;
	bool creates;
	const char *architecture;
} telling_calls[] = {
	{ 56, true, "x86_64" },	  { 57, true, "x86_64" },   { 58, true, "x86_64" },
	{ 60, false, "x86_64" },  { 231, false, "x86_64" }, { 220, true, "aarch64" },
	{ 93, false, "aarch64" }, { 94, false, "aarch64" },
};

void syscall_learn(struct syscall_survey *survey, const struct ftrace_line *line)
{
	const struct telling_call *open = survey->pid == line->pid ? survey->telling : NULL;
	struct syscall_line call;

	if (open &&
	    field_is(&line->event, open->creates ? "sched_process_fork" : "sched_process_exit"))
		survey->architecture = open->architecture;
	if (!syscall_parse(line, &call) || call.damaged)
		return;
	if (call.name.length) {
		survey->has_named = true;
		return;
	}

	survey->has_numbered[call.is_exit] = true;
	if (open)
		survey->telling = NULL;
	for (size_t i = 0; !call.is_exit && i < COUNT_OF(telling_calls); i++) {
		if (telling_calls[i].number == call.number) {
			survey->telling = &telling_calls[i];
			survey->pid = line->pid;
		}
	}
}

int syscall_name_numbers(const struct syscall_survey *survey, struct meta *meta,
			 struct tb_error *error)
{
	const char *given;

	/* Each name is enabled by itself, and so is each direction. */
	if (survey->has_numbered[false] != survey->has_numbered[true] ||
	    (survey->has_named && !survey->has_numbered[false]))
		meta_add_property(
			meta, SOME_SYSCALLS_PROPERTY
			"=some may not have been enabled, so user and kernel times are unknown; enable raw_syscalls for them");
	if (!survey->has_numbered[false])
		return TB_OK;
	given = meta_setting(meta, "arch");
	if (given && !name_linux_syscalls(meta, given))
		return error_set(error, TB_E_USAGE, "%s: --arch must be " SYSCALL_ARCHITECTURES,
				 meta->path);

	if (!given && survey->architecture)
		name_linux_syscalls(meta, survey->architecture);
	else if (!given && !survey->has_named)
		meta_warn(meta, "the text does not show its architecture, so its system calls have "
				"numbers only; name them with --arch " SYSCALL_ARCHITECTURES);
	return TB_OK;
}
