/* tbuf ctl: switches classes, mutes, and freezes, thaws and clears a live buffer. */
#include "reader/base/number.h"
#include "reader/cli/command.h"
#include "reader/event/muted.h"
#include "reader/source/buffer/control.h"
#include "reader/source/buffer/mute.h"
#include "reader/source/buffer/tables.h"
#include "reader/source/source.h"
#include "reader/table/escape.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define CLASSES_TEXT_BYTES 128

struct action {
	const char *name;
	int (*run)(struct region *region, struct tb_error *error); /* NULL if it has operands */
	bool on;
	bool mutes; /* it takes a kind and a name, and not classes */
};

static const struct action actions[] = {
	{ "enable", .on = true },
	{ "disable", .on = false },
	{ "mute", .mutes = true },
	{ "unmute", .on = true, .mutes = true },
	{ "freeze", .run = control_freeze },
	{ "thaw", .run = control_thaw },
	{ "clear", .run = control_clear },
};

static bool is_named(const char *name, const char *text, size_t length)
{
	return name && strlen(name) == length && !memcmp(name, text, length);
}

static const char *classes_text(char *buffer, uint32_t classes)
{
	struct text text = text_in(buffer, CLASSES_TEXT_BYTES);

	describe_classes(&text, classes);
	return text_string(&text);
}

static int parse_classes(struct cli *cli, const char *list, uint32_t *classes)
{
	char known[CLASSES_TEXT_BYTES];

	for (const char *at = list;; at++) {
		size_t length = strcspn(at, ",");
		uint32_t found = is_named("all", at, length) ? TB_CLASS_ALL : 0;

		for (uint32_t bit = 1; bit & TB_CLASS_ALL; bit <<= 1)
			if (is_named(class_name(bit), at, length))
				found = bit;
		if (!found)
			return cli_usage(cli, "no class \"%.*s\"; there are %s, and all",
					 (int)length, at, classes_text(known, TB_CLASS_ALL));

		*classes |= found;
		at += length;
		if (!*at)
			return TB_OK;
	}
}

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (!strcmp(actions[i].name, name))
			return &actions[i];
	return NULL;
}

/* The id that has that name, or else that number. */
static int find_id(struct cli *cli, uint32_t kind, const char *text, uint64_t *id)
{
	const struct map *names = &trace_meta(cli->trace)->names[kind];
	const struct meta_name *name;
	size_t found = 0;

	for (size_t cursor = 0; (name = map_next(names, &cursor));) {
		if (!strcmp(name->text, text)) {
			*id = name->id;
			found++;
		}
	}
	if (found > 1)
		return error_set(&cli->error, TB_E_INPUT,
				 "%zu of them have the name \"%s\"; give a number", found, text);
	if (!found && !parse_number(text, id))
		return error_set(&cli->error, TB_E_INPUT,
				 "no %s has the name \"%s\"; give its number",
				 muted_kind_name(kind), text);
	return TB_OK;
}

/* `at` is the place of the action among the operands. */
static int run_mute(struct cli *cli, struct region *region, const struct action *action, size_t at)
{
	const char *word = at + 2 < cli->operands.count ? cli->operands.items[at + 1] : "";
	uint32_t kind = strcmp(word, "irq") ? TB_NAME_OBJECT : TB_NAME_IRQ;
	uint64_t id = 0;
	int status;

	if (strcmp(word, muted_kind_name(kind)) != 0)
		return cli_usage(
			cli, "%s needs irq or object, and a name or a number, as in \"%s irq 15\"",
			action->name, action->name);
	if (!region)
		return TB_OK;

	status = find_id(cli, kind, cli->operands.items[at + 2], &id);
	if (status)
		return status;
	return (action->on ? control_unmute : control_mute)(region, kind, id, &cli->error);
}

/* With no region, it only checks them. */
static int run_actions(struct cli *cli, struct region *region)
{
	int status = TB_OK;

	for (size_t i = 0; !status && i < cli->operands.count; i++) {
		const char *name = cli->operands.items[i];
		const struct action *action = find_action(name);
		uint32_t classes = 0;

		if (!action)
			return cli_usage(
				cli,
				"no action \"%s\"; give enable, disable, mute, unmute, freeze, thaw or clear",
				name);
		if (action->mutes) {
			status = run_mute(cli, region, action, i);
			i += 2;
			continue;
		}
		if (!action->run && ++i == cli->operands.count)
			return cli_usage(cli, "%s needs classes, as in \"%s irq,log\"", name, name);

		if (!action->run)
			status = parse_classes(cli, cli->operands.items[i], &classes);
		if (!status && region)
			status = action->run ? action->run(region, &cli->error)
					     : control_classes(region, classes, action->on,
							       &cli->error);
	}
	return status;
}

static void show_state(struct writer *out, const struct tb_header *header)
{
	char classes[CLASSES_TEXT_BYTES];

	if (header->control & TB_CONTROL_FROZEN)
		writer_printf(out, "state: frozen (%s)\n",
			      freeze_reason_name(header->freeze_reason));
	else if (header->control & TB_CONTROL_ARMED)
		writer_printf(out, "state: recording, to freeze in %u events\n", header->countdown);
	else
		writer_text(out, "state: recording\n");
	writer_printf(out, "on: %s\n",
		      classes_text(classes, writer_classes(header, header->control)));
	writer_printf(out, "off: %s\n",
		      classes_text(classes, writer_classes(header, ~header->control)));
}

static int show_mutes(struct cli *cli, const struct region *region)
{
	uint32_t mutes = header_mutes(&region->header);
	uint32_t ids[2 * TB_MUTE_SLOTS];
	int found = mutes ? region_read_muted(region, ids, &cli->error) : 0;

	for (size_t slot = 0; found > 0 && slot < TB_MUTE_SLOTS; slot++) {
		char buffer[LABEL_BYTES];
		struct text text = text_in(buffer, sizeof(buffer));

		if (!(mutes & TB_MUTE_WANTED(1u << slot)))
			continue;
		describe_mute(&text, trace_meta(cli->trace), tb_mute_kind(mutes, (uint32_t)slot),
			      ids[2 * slot] | (uint64_t)ids[2 * slot + 1] << 32);
		writer_text(cli->out, "muted: ");
		write_escaped(cli->out, text_string(&text), ESCAPE_TERMINAL);
		writer_char(cli->out, '\n');
	}
	return found < 0 ? found : TB_OK;
}

/* Reading the names takes time on a slow link, so it is done only where they are needed. */
static bool needs_names(const struct cli *cli, const struct region *region)
{
	for (size_t i = 0; i < cli->operands.count; i++) {
		const struct action *action = find_action(cli->operands.items[i]);

		if (action && action->mutes)
			return true;
	}
	return header_mutes(&region->header) & TB_MUTE_ALL_SLOTS;
}

static int run(struct cli *cli)
{
	struct region *region;
	int status = run_actions(cli, NULL);

	if (!status)
		status = cli_open(cli, cli->operands.count ? TB_OPEN_WRITE : 0);
	if (!status)
		status = cli_open_output(cli);
	if (status)
		return status;

	region = trace_source(cli->trace)->region;
	if (!region)
		return error_set(&cli->error, TB_E_UNSUPPORTED,
				 "%s: is not a buffer (%s); give the target's own buffer",
				 cli->source, trace_meta(cli->trace)->form);

	if (needs_names(cli, region))
		status = tables_read_names_alone(region, trace_meta(cli->trace), &cli->error);
	if (!status)
		status = run_actions(cli, region);
	if (status)
		return error_set(&cli->error, status, "%s: %s", cli->source, cli->error.message);
	show_state(cli->out, &region->header);
	return show_mutes(cli, region);
}

const struct command ctl_command = {
	.name = "ctl",
	.summary = "switch classes; mute, freeze, thaw or clear a live buffer",
	.usage = "SOURCE [ACTION...] [options]",
	.help = "Carries the actions out from left to right, and shows the buffer's state.\n"
		"\n"
		"  enable CLASSES   a list such as irq,log, or all. The classes are sched, irq,\n"
		"  disable CLASSES  lock, ipc, user, span, value, log, function and branch\n"
		"  mute KIND NAME   leave out the events of one irq or one object, given by\n"
		"  unmute KIND NAME its name or its number\n"
		"  freeze           stop all CPUs from recording\n"
		"  thaw             record again\n"
		"  clear            wipe all entries, but no name\n",
	.example = "tbuf ctl kernel.tbuf disable irq clear\n"
		   "tbuf ctl kernel.tbuf mute irq 15 mute object bus\n",
	.takes = TAKES_OPERANDS,
	.run = run,
};
