/* tbuf ctl: switches classes, and freezes, thaws and clears a live buffer. */
#include "reader/cli/command.h"
#include "reader/source/buffer/control.h"
#include "reader/source/source.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define CLASSES_TEXT_BYTES 128

struct action {
	const char *name;
	int (*run)(struct region *region, struct tb_error *error); /* NULL if it takes classes */
	bool on;
};

static const struct action actions[] = {
	{ "enable", NULL, true },
	{ "disable", NULL, false },
	{ "freeze", control_freeze, false },
	{ "thaw", control_thaw, false },
	{ "clear", control_clear, false },
};

static bool is_named(const char *name, const char *text, size_t length)
{
	return name && strlen(name) == length && !memcmp(name, text, length);
}

static uint32_t named_classes(void)
{
	uint32_t classes = 0;

	for (uint32_t bit = 1; bit & TB_CLASS_ALL; bit <<= 1)
		if (class_name(bit))
			classes |= bit;
	return classes;
}

static const char *classes_text(char *buffer, uint32_t classes)
{
	struct text text = text_in(buffer, CLASSES_TEXT_BYTES);

	describe_classes(&text, classes & named_classes());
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
				"no action \"%s\"; give enable, disable, freeze, thaw or clear",
				name);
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
	writer_printf(out, "on: %s\n", classes_text(classes, header->control));
	writer_printf(out, "off: %s\n", classes_text(classes, ~header->control));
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

	status = run_actions(cli, region);
	if (status)
		return error_set(&cli->error, status, "%s: %s", cli->source, cli->error.message);
	show_state(cli->out, &region->header);
	return TB_OK;
}

const struct command ctl_command = {
	.name = "ctl",
	.summary = "switch classes; freeze, thaw or clear a live buffer",
	.usage = "SOURCE [ACTION...] [options]",
	.help = "Carries the actions out from left to right, and shows the buffer's state.\n"
		"\n"
		"  enable CLASSES   a list such as irq,log, or all. The classes are sched, irq,\n"
		"  disable CLASSES  lock, ipc, user, span, value, log, function and branch\n"
		"  freeze           stop all CPUs from recording\n"
		"  thaw             record again\n"
		"  clear            wipe all entries, but no name\n",
	.example = "tbuf ctl kernel.tbuf disable irq clear\n",
	.takes = TAKES_OPERANDS,
	.run = run,
};
