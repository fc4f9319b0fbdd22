/* Folded stacks, for flame graphs: "main;parse;scan 1200", the last being its self time in ns. */
#include <inttypes.h>
#include <stdlib.h>

#include "reader/output/call_selection.h"
#include "reader/output/escape.h"
#include "reader/output/exporter.h"

#define NAME_BYTES 4096

/* The text of the path to the present node, and where each of its names ends. */
struct path {
	ARRAY(char) text;
	ARRAY(size_t) ends;
};

static bool extend(struct path *path, const struct call_node *node, const char *name)
{
	size_t at = node->depth && path->ends.items ? path->ends.items[node->depth - 1] : 0;
	char label[NAME_BYTES];
	size_t length = strlen(escape_into(label, sizeof(label), name, ESCAPE_TERMINAL));

	if (!array_reserve(&path->text, at + length + 1) ||
	    !array_reserve(&path->ends, node->depth + 1u))
		return false;
	if (at)
		path->text.items[at++] = ';';

	/* The format has no way to quote its separator. */
	for (size_t i = 0; i < length; i++)
		path->text.items[at++] = label[i] == ';' ? ':' : label[i];
	path->ends.items[node->depth] = at;
	return true;
}

static const char *name_of(struct meta *meta, const struct call_node *node)
{
	if (node->function)
		return function_label(meta, node->function);
	return node->stack->irq_level ? INTERRUPTS_NAME : "";
}

static int write_paths(struct writer *out, struct tb_profile *profile, struct tb_error *error)
{
	const struct call_node *node = profile->tree.first_root;
	struct path path = { 0 };

	for (; node && extend(&path, node, name_of(profile->meta, node));
	     node = call_tree_next(node)) {
		if (node->self_ns) {
			writer_bytes(out, path.text.items, path.ends.items[node->depth]);
			writer_printf(out, " %" PRIu64 "\n", node->self_ns);
		}
	}
	free(path.text.items);
	free(path.ends.items);
	return node ? error_memory(error) : TB_OK;
}

static int run(const struct export_request *request, struct tb_error *error)
{
	struct call_selection selection = { request->selection, request->trace };
	struct profile_options options = { .tree = true };
	struct tb_profile *profile;
	int status;

	select_calls(&options, &selection);
	status = profile_request(request->trace, &options, &profile, error);
	if (!status)
		status = tb_trace_process(request->trace, error);
	if (!status)
		status = calls_found(profile->calls, error);
	if (!status)
		status = calls_need_times(request->trace, error);
	return status ? status : write_paths(request->out, profile, error);
}

const struct exporter folded_exporter = {
	.name = "folded",
	.summary = "call paths with their self time in ns, for flame graphs",
	.selects = true,
	.of_calls = true,
	.run = run,
};
