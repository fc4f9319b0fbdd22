/* Builds the tree of call paths, and orders it. */
#include "reader/analysis/calls/call_tree.h"

#include <stdlib.h>

#define NO_PARENT UINT32_MAX

static struct call_node *node_for(struct call_tree *tree, struct call_node *parent, uint32_t which,
				  const struct call_start *call)
{
	uint64_t key = (uint64_t)(parent ? parent->index : NO_PARENT) << 32 | which;
	struct call_node *node = map_get(&tree->by_path, key);

	if (node)
		return node;
	if (array_reserve(&tree->nodes, tree->nodes.count + 1))
		node = map_obtain(&tree->by_path, key, sizeof(*node));
	if (!node)
		return NULL;

	node->function = parent ? call->function : NULL;
	node->stack = call->stack;
	node->parent = parent;
	node->index = (uint32_t)tree->nodes.count;
	node->rank = tree->is_windowed ? which : node->index;
	node->depth = parent ? parent->depth + 1 : 0;
	tree->nodes.items[tree->nodes.count++] = node;
	return node;
}

struct call_node *call_tree_enter(struct call_tree *tree, const struct call_start *call,
				  uint32_t group)
{
	struct call_node *parent =
		call->depth ? call->caller_data : node_for(tree, NULL, group, call);

	return parent ? node_for(tree, parent, call->function->index, call) : NULL;
}

void call_tree_count(struct call_node *node, const struct call_end *call)
{
	node->calls++;
	node->total_ns += call->total_ns;
	node->self_ns += call->self_ns;
	node->cpu_ns = sum_or_unknown(node->cpu_ns, call->cpu_ns);
	if (node->depth == 1)
		node->parent->total_ns += call->total_ns;
	for (; node && !node->counted; node = node->parent)
		node->counted = true;
}

static int shortest_first(const void *left, const void *right)
{
	const struct call_node *a = *(struct call_node *const *)left;
	const struct call_node *b = *(struct call_node *const *)right;

	if (a->total_ns != b->total_ns)
		return a->total_ns < b->total_ns ? -1 : 1;
	return (a->rank < b->rank) - (a->rank > b->rank);
}

void call_tree_finish(struct call_tree *tree)
{
	if (tree->nodes.count)
		qsort(tree->nodes.items, tree->nodes.count, ITEM_SIZE(&tree->nodes),
		      shortest_first);

	for (size_t i = 0; i < tree->nodes.count; i++) {
		struct call_node *node = tree->nodes.items[i];
		struct call_node **first = node->parent ? &node->parent->child : &tree->first_root;

		if (node->counted) {
			node->sibling = *first;
			*first = node;
		}
	}
}

const struct call_node *call_tree_next(const struct call_node *node)
{
	if (node->child)
		return node->child;
	while (node && !node->sibling)
		node = node->parent;
	return node ? node->sibling : NULL;
}

void call_tree_free(struct call_tree *tree)
{
	map_free(&tree->by_path, free);
	free(tree->nodes.items);
}
