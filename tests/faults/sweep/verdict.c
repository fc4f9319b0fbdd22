/* The rule: a run gives all that a clean one does, or it says what went wrong. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "run.h"

#define WARNING "tbuf: warning: "

/* What a message must say of each kind. The victim's may be any. */
static const char *const causes[FAULT_KINDS] = {
	[FAULT_MEMORY] = "memory",
	[FAULT_DISK] = "No space left",
	[FAULT_QUOTA] = "File too large",
};

static bool has_line(const char *text, const char *line, size_t length)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		if ((size_t)(end - text) == length && !memcmp(text, line, length))
			return true;
	return false;
}

/* Whether `whole` has each line of `part` that begins with `prefix`, and does not hold `but`. */
static bool has_lines(const char *whole, const char *part, const char *prefix, const char *but)
{
	for (const char *end; (end = strchr(part, '\n')); part = end + 1) {
		size_t length = (size_t)(end - part);

		if (!strncmp(part, prefix, strlen(prefix)) &&
		    !(but && memmem(part, length, but, strlen(but))) &&
		    !has_line(whole, part, length))
			return false;
	}
	return true;
}

static bool is_as_clean(const struct outcome *clean, const struct outcome *outcome)
{
	return outcome->status == clean->status && bytes_equal(outcome->output, clean->output) &&
	       bytes_equal(outcome->results, clean->results) &&
	       has_lines(outcome->messages.start, clean->messages.start, WARNING, NULL);
}

static const char *judge_failure(const struct sweep *sweep, enum fault_kind kind,
				 const struct outcome *outcome)
{
	if (!outcome->messages.size)
		return "it failed without a word";
	if (causes[kind] && !strcasestr(outcome->messages.start, causes[kind]))
		return "its message does not name the cause";
	if (!sweep->keeps_part && !bytes_equal(outcome->results, sweep->results))
		return "it failed, and yet changed or left files";
	return NULL;
}

/* Damage to the input costs only the damaged part, so a warning will do. */
static const char *judge_damage(const struct sweep *sweep, const struct outcome *clean,
				const struct outcome *outcome)
{
	if (sweep->is_subtle ||
	    !has_lines(clean->messages.start, outcome->messages.start, WARNING, NULL))
		return NULL;
	return "its result differs, with no warning";
}

/* By xterm's sequences for entering and leaving the alternate screen. */
static bool left_the_screen_taken(struct bytes output)
{
	static const char enter[] = "\033[?1049h";
	static const char leave[] = "\033[?1049l";

	return memmem(output.start, output.size, enter, strlen(enter)) &&
	       !memmem(output.start, output.size, leave, strlen(leave));
}

const char *verdict(const struct sweep *sweep, enum fault_kind kind, const struct outcome *clean,
		    const struct outcome *outcome)
{
	if (WIFSIGNALED(outcome->status))
		return WTERMSIG(outcome->status) == SIGALRM ? "it hung" : "it crashed";
	if (WEXITSTATUS(outcome->status) > STATUS_INCONCLUSIVE)
		return "its status is none of ours";
	if (sweep->stage.keys && left_the_screen_taken(outcome->output))
		return "it did not restore the terminal";
	if (sweep->rows_are_facts &&
	    !has_lines(clean->output.start, outcome->output.start, "", ",lost"))
		return "it made a row up";
	if (is_as_clean(clean, outcome))
		return NULL;
	if (WEXITSTATUS(outcome->status) == STATUS_TROUBLE)
		return judge_failure(sweep, kind, outcome);
	/* The browser says it on the screen, and goes on. */
	if (sweep->stage.keys && causes[kind] && strstr(outcome->output.start, causes[kind]))
		return NULL;
	return causes[kind] ? "its result differs, and it did not fail"
			    : judge_damage(sweep, clean, outcome);
}
