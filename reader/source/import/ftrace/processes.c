/* From the TGID column to records of the name table. */
#include "reader/source/import/ftrace/processes.h"

#include <stdlib.h>
#include <string.h>

#include "shared/space_name.h"

struct seen_thread {
	uint64_t pid;
	uint64_t tgid;			    /* unknown if the pid has been in several processes */
	char name[TB_SPACE_NAME_BYTES + 1]; /* only of a process's first thread */
};

bool processes_learn(struct map *threads, const struct ftrace_line *line)
{
	struct seen_thread *thread = map_obtain(threads, line->pid, sizeof(*thread));

	if (!thread)
		return false;
	thread->pid = line->pid;
	thread->tgid = !thread->tgid || thread->tgid == line->tgid ? line->tgid : TB_UNKNOWN;
	if (line->pid == line->tgid && !*thread->name && ftrace_has_comm(line))
		strncat(thread->name, line->comm.text,
			line->comm.length < TB_SPACE_NAME_BYTES ? line->comm.length
								: TB_SPACE_NAME_BYTES);
	return true;
}

void processes_finish(struct map *threads, struct meta *meta)
{
	const struct seen_thread *thread;
	char text[TB_NAME_BYTES + 1];

	for (size_t cursor = 0; (thread = map_next(threads, &cursor));) {
		if (!thread->pid || thread->pid == TB_UNKNOWN || thread->tgid == TB_UNKNOWN)
			continue;
		memcpy(tb_space_digits(text, (uintptr_t)thread->tgid), thread->name,
		       sizeof(thread->name));
		meta_set_name(meta, TB_NAME_SPACE, thread->pid, text, SIZE_MAX);

		/* A process has the id of its first thread, which may have no line of its own. */
		if (!meta_name(meta, TB_NAME_SPACE, thread->tgid))
			meta_set_name(meta, TB_NAME_SPACE, thread->tgid, text, TB_SPACE_ID_DIGITS);
	}
	map_free(threads, free);
}
