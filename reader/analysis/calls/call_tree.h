/* Calls summed by the path that led to them. Memory grows with the number of different paths. */
#ifndef READER_ANALYSIS_CALLS_CALL_TREE_H
#define READER_ANALYSIS_CALLS_CALL_TREE_H

#include "reader/analysis/calls/calls.h"

struct call_node {
	const struct function *function; /* NULL for a root */
	const struct call_stack *stack;	 /* the first that took this path */
	struct call_node *parent;
	struct call_node *child; /* these two are set by call_tree_finish() */
	struct call_node *sibling;
	uint32_t index;
	uint32_t rank;	/* among siblings that took equally long */
	uint32_t depth; /* 0 for a root */
	bool counted;	/* it or a node below it has a call */
	uint64_t calls;
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t cpu_ns;
};

/* Starts zeroed. */
struct call_tree {
	/*
	 * Ties are then in the order of the functions, which no call outside the window can change.
	 */
	bool is_windowed;
	ARRAY(struct call_node *) nodes;
	struct map by_path;
	struct call_node *first_root;
};

/* The node of a call, under the root of `group` if it has no caller. NULL if memory ran out. */
struct call_node *call_tree_enter(struct call_tree *tree, const struct call_start *call,
				  uint32_t group);
void call_tree_count(struct call_node *node, const struct call_end *call);

/* Links the counted nodes, the longest first. */
void call_tree_finish(struct call_tree *tree);

/* From `first_root` on, each node comes before its children. NULL at the end. */
const struct call_node *call_tree_next(const struct call_node *node);

void call_tree_free(struct call_tree *tree);

#endif
