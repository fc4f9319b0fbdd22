/* The part of a trace that --cpu, --thread, --space, --since and --until ask for. */
#include "reader/analysis/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"

static bool scan_cpu(const char **at, uint64_t *cpu)
{
	return scan_decimal(at, cpu) && *cpu < TB_MAX_CPUS;
}

static bool scan_range(const char **at, uint64_t *first, uint64_t *last)
{
	if (!scan_cpu(at, first))
		return false;
	*last = *first;
	if (**at == '-') {
		++*at;
		if (!scan_cpu(at, last))
			return false;
	}
	return *first <= *last && (!**at || **at == ',');
}

int selection_add_cpus(struct selection *selection, const char *list, struct tb_error *error)
{
	const char *at = list;

	do {
		uint64_t first;
		uint64_t last;

		if (!scan_range(&at, &first, &last))
			return error_set(
				error, TB_E_USAGE,
				"--cpu takes CPUs from 0 to %u, as in 0,2-3, and not \"%s\"",
				TB_MAX_CPUS - 1, list);
		must(array_at(&selection->cpus, last));
		while (first <= last)
			selection->cpus.items[first++] = true;
	} while (*at++);
	return TB_OK;
}

int selection_add_thread(struct selection *selection, const char *pattern, struct tb_error *error)
{
	struct thread_pattern *added;

	if (!*pattern)
		return error_set(error, TB_E_USAGE, "--thread takes a name, a glob or an id");
	added = must(array_push(&selection->threads));

	added->glob = pattern;
	if (!parse_number(pattern, &added->id))
		added->id = TB_UNKNOWN;
	return TB_OK;
}

int selection_add_space(struct selection *selection, const char *pattern, struct tb_error *error)
{
	if (selection_add_thread(selection, pattern, NULL))
		return error_set(error, TB_E_USAGE, "--space takes a name, a glob or an id");
	selection->threads.items[selection->threads.count - 1].of_space = true;
	return TB_OK;
}

bool selection_has_cpu(const struct selection *selection, uint32_t cpu)
{
	if (!selection->cpus.count || cpu == TB_ALL_CPUS)
		return true;
	return cpu < selection->cpus.count && selection->cpus.items[cpu];
}

/* A name such as "pool[3]" matches itself, though as a glob it would not. */
static bool name_matches(const char *glob, const char *name)
{
	return !strcmp(glob, name) || (strpbrk(glob, "*?[\\") && !fnmatch(glob, name, 0));
}

/* Tries the patterns of threads, or those of spaces. True if there is none. */
static bool any_matches(const struct selection *selection, bool of_space, uint64_t id,
			const char *name)
{
	bool has_pattern = false;
	bool found = false;

	for (size_t i = 0; i < selection->threads.count; i++) {
		struct thread_pattern *pattern = &selection->threads.items[i];

		if (pattern->of_space != of_space || (found && pattern->matched))
			continue;
		has_pattern = true;
		if ((id == TB_UNKNOWN || id != pattern->id) &&
		    (!name || !name_matches(pattern->glob, name)))
			continue;
		found = true;
		if (!pattern->matched)
			pattern->matched = true;
	}
	return found || !has_pattern;
}

static bool has_spaces(const struct selection *selection)
{
	for (size_t i = 0; i < selection->threads.count; i++)
		if (selection->threads.items[i].of_space)
			return true;
	return false;
}

static bool has_named_life(const struct selection *selection, const struct tb_thread *thread,
			   const char *name)
{
	bool found = any_matches(selection, false, thread->id, name);
	struct thread_space space;

	if (!has_spaces(selection))
		return found;
	space = trace_thread_space(selection->trace, thread);
	return any_matches(selection, true, space.id, *space.name ? space.name : NULL) && found;
}

bool selection_has_life(const struct selection *selection, const struct tb_thread *thread)
{
	return has_named_life(selection, thread, thread->name);
}

bool selection_has_thread(const struct selection *selection, uint64_t id, const char *name)
{
	const struct tb_thread *thread;

	if (!has_spaces(selection))
		return any_matches(selection, false, id, name);
	thread = id == TB_UNKNOWN ? NULL : tb_trace_thread(selection->trace, 0, id);
	return thread && has_named_life(selection, thread, name ? name : thread->name);
}

uint64_t selection_since(const struct selection *selection, uint64_t first_ns)
{
	return selection->since.given ? moment_ns(selection->since, first_ns) : 0;
}

uint64_t selection_until(const struct selection *selection, uint64_t first_ns)
{
	return selection->until.given ? moment_ns(selection->until, first_ns) : UINT64_MAX;
}

static struct time_range selected_times(void *selection, uint64_t first_ns)
{
	return (struct time_range){ selection_since(selection, first_ns),
				    selection_until(selection, first_ns) };
}

void selection_set_window(struct selection *selection, struct tb_trace *trace)
{
	if (selection_is_timed(selection))
		trace_set_window(trace, (struct trace_window){ selection, selected_times, NULL });
}

void selection_free(struct selection *selection)
{
	free(selection->cpus.items);
	free(selection->threads.items);
}
