/* Folded stacks, for flame graphs: "main;parse;scan 1200", the last being its self time in ns. */
#include <inttypes.h>
#include <stdlib.h>

#include "reader/analysis/call_selection.h"
#include "reader/base/must.h"
#include "reader/export/exporter.h"
#include "reader/table/escape.h"
#include "reader/trace/trace.h"

#define NAME_BYTES 4096

/* Each line repeats its whole path, so with no limit a recursion's lines grow as its square. */
#define MAX_FOLDED_DEPTH 512u

/* Placeholder frames: for a hidden call, and for the calls that the depth limit leaves out. */
static const struct function hidden_frame = { .index = UINT32_MAX };
static const struct function deeper_frame = { .index = UINT32_MAX - 1 };

struct folded_export {
	const struct export_request *request;
	struct profile_options selected;
	struct call_tree tree;
};

/* Collecting */

static void *on_enter(void *user, const struct call_start *call)
{
	struct folded_export *export = user;
	const struct call_node *caller = call->caller_data;
	uint32_t root = call->stack->irq_level > 0;
	struct call_start frame = *call;

	if (call->depth == MAX_FOLDED_DEPTH) {
		frame.function = &deeper_frame;
		frame.caller_data = must(call_tree_enter(&export->tree, &frame, root));
	} else if (call->depth > MAX_FOLDED_DEPTH && caller) {
		frame.caller_data = caller->parent;
	}

	frame.function =
		export_leaves_out(export->request, call->record) ? &hidden_frame : call->function;
	return must(call_tree_enter(&export->tree, &frame, root));
}

static void on_leave(void *user, const struct call_end *call)
{
	const struct profile_options *selected = &((struct folded_export *)user)->selected;

	if (call->clipped && !call->total_ns)
		return;
	if ((!selected->accept || selected->accept(selected->user, call)))
		call_tree_count(call->data, call);
}

static uint64_t clip(void *user, uint64_t time_ns)
{
	const struct profile_options *selected = &((struct folded_export *)user)->selected;

	return selected->clip(selected->user, time_ns);
}

/* Writing */

/* The text of the path to the present node, and where each of its names ends. */
struct path {
	ARRAY(char) text;
	ARRAY(size_t) ends;
};

static void extend(struct path *path, const struct call_node *node, const char *name)
{
	size_t at = node->depth && path->ends.items ? path->ends.items[node->depth - 1] : 0;
	char label[NAME_BYTES];
	size_t length = strlen(escape_into(label, sizeof(label), name, ESCAPE_TERMINAL));

	must(array_reserve(&path->text, at + length + 1));
	must(array_reserve(&path->ends, node->depth + 1u));
	if (at)
		path->text.items[at++] = ';';

	/* The format has no way to quote its separator. */
	for (size_t i = 0; i < length; i++)
		path->text.items[at++] = label[i] == ';' ? ':' : label[i];
	path->ends.items[node->depth] = at;
}

static const char *name_of(struct meta *meta, const struct call_node *node)
{
	if (node->function == &hidden_frame)
		return "(hidden)";
	if (node->function == &deeper_frame)
		return "(deeper)";
	if (node->function)
		return function_label(meta, node->function);
	return node->stack->irq_level ? INTERRUPTS_NAME : "";
}

static void write_paths(const struct folded_export *export)
{
	struct meta *meta = trace_meta(export->request->trace);
	const struct call_node *node = export->tree.first_root;
	struct writer *out = export->request->out;
	struct path path = { 0 };

	for (; node; node = call_tree_next(node)) {
		extend(&path, node, name_of(meta, node));
		if (node->self_ns) {
			writer_bytes(out, path.text.items, path.ends.items[node->depth]);
			writer_printf(out, " %" PRIu64 "\n", node->self_ns);
		}
	}
	free(path.text.items);
	free(path.ends.items);
}

static int run(const struct export_request *request, struct tb_error *error)
{
	struct call_selection selection = { request->selection, request->trace };
	struct folded_export export = { .request = request };
	struct call_consumer consumer = { .user = &export, .enter = on_enter, .leave = on_leave };
	struct calls *calls;
	int status;

	select_calls(&export.selected, &selection);
	consumer.clip = export.selected.clip ? clip : NULL;
	consumer.shows_hidden = !request->all;
	export.tree.is_windowed = consumer.clip;
	status = calls_consume(request->trace, &consumer, &calls, error);
	if (!status && consumer.clip)
		calls_allow_skipping(calls);
	if (!status)
		status = tb_trace_process(request->trace, error);
	if (!status)
		status = calls_found(calls, error);
	if (!status)
		status = calls_need_times(request->trace, error);
	if (!status) {
		call_tree_finish(&export.tree);
		write_paths(&export);
	}

	call_tree_free(&export.tree);
	return status;
}

const struct exporter folded_exporter = {
	.name = "folded",
	.summary = "call paths with their self time in ns, for flame graphs",
	.selects = true,
	.of_calls = true,
	.run = run,
};
