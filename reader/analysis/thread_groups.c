/* Sorts the threads by their key, and adds up each run of equal keys. */
#include "reader/analysis/thread_groups.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"
#include "reader/trace/trace.h"

struct group_member {
	const struct thread_totals *sums;
	struct thread_space space;
	uint64_t key_id;
	const char *key_name; /* NULL: the name of `space` */
};

static const char *key_name(const struct group_member *member)
{
	return member->key_name ? member->key_name : member->space.name;
}

static int compare_members(const void *left, const void *right)
{
	const struct group_member *a = left;
	const struct group_member *b = right;

	if (a->key_id != b->key_id)
		return a->key_id < b->key_id ? -1 : 1;
	return strcmp(key_name(a), key_name(b));
}

static struct group_member member_of(const struct totals *totals, const struct thread_totals *sums,
				     enum grouping grouping)
{
	const struct tb_thread *thread = sums->thread;
	struct group_member member = { sums, trace_thread_space(totals->trace, thread), TB_UNKNOWN,
				       NULL };

	/* Idle, and the stand-in for forgotten threads, are groups of their own. */
	if (grouping == GROUP_BY_NAME || !thread->id || thread->id == TB_UNKNOWN) {
		member.key_name = thread->name ? thread->name : "";
		member.key_id = thread->name ? TB_UNKNOWN : thread->id;
	} else if (member.space.id == TB_UNKNOWN) {
		member.key_name = "(no known space)";
	} else if (member.space.has_moved && grouping == GROUP_BY_SPACE) {
		member.key_name = "(several spaces)";
		member.space = (struct thread_space){ .id = TB_UNKNOWN };
	} else {
		member.key_id = member.space.id;
	}
	return member;
}

struct group_walk groups_begin(const struct totals *totals, enum grouping grouping)
{
	struct group_walk walk = { .grouping = grouping };

	for (size_t i = 0; i < totals->threads.count; i++) {
		const struct thread_totals *sums = &totals->threads.items[i];

		if (sums->thread &&
		    (!totals->selection || selection_has_life(totals->selection, sums->thread)))
			*must(array_push(&walk.members)) = member_of(totals, sums, grouping);
	}
	if (grouping != GROUP_NONE && walk.members.count)
		qsort(walk.members.items, walk.members.count, sizeof(*walk.members.items),
		      compare_members);
	return walk;
}

static void add_member(struct thread_group *group, const struct group_member *member)
{
	const struct tb_thread *thread = member->sums->thread;

	if (thread->priority != group->priority)
		group->priority = TB_UNKNOWN_PRIORITY;
	if (member->space.id != group->space.id ||
	    strcmp(member->space.name, group->space.name) != 0)
		group->space = (struct thread_space){ .id = TB_UNKNOWN };
	if (group->threads++)
		group->id = TB_UNKNOWN;
	totals_add_thread(&group->sums, member->sums);
}

bool groups_next(struct group_walk *walk, struct thread_group *group)
{
	const struct group_member *first;
	const struct tb_thread *thread;

	if (walk->next == walk->members.count)
		return false;
	first = &walk->members.items[walk->next];
	thread = first->sums->thread;
	*group = (struct thread_group){ .id = thread->id,
					.name = thread->name,
					.priority = thread->priority,
					.space = first->space,
					.cpu = first->sums->seen_on - (first->sums->seen_on > 0) };

	if (walk->grouping == GROUP_NONE) {
		group->sums = *first->sums;
		group->threads = 1;
		walk->next++;
	} else {
		group->name = *key_name(first) ? key_name(first) : NULL;
		while (walk->next < walk->members.count &&
		       !compare_members(first, &walk->members.items[walk->next]))
			add_member(group, &walk->members.items[walk->next++]);
		histogram_free(&walk->ready);
		walk->ready = group->sums.ready.whole;
	}
	if (thread->id == TB_UNKNOWN)
		group->threads = TB_UNKNOWN;
	return true;
}

void groups_end(struct group_walk *walk)
{
	histogram_free(&walk->ready);
	free(walk->members.items);
}
