/*
 * What is particular to each GDB server.
 *
 * The protocol has no question for "was it running?", and most servers halt the target when a
 * debugger connects. They differ too in what they do when it leaves.
 */
#include "reader/source/memory/gdb/servers.h"

#include <stdlib.h>

#define QUIET_QEMU 8u

/* In the protocol's own numbering. */
#define SIGNAL_NONE 0
#define SIGNAL_INTERRUPT 2
#define SIGNAL_TRAP 5
#define SIGNAL_STOP 17

/* Returns 1 if the monitor command prints `part`, 0 if not, or a status. */
static int prints(struct gdb_target *target, const char *command, const char *part,
		  struct tb_error *error)
{
	int status = gdb_command(target, command, error);

	return status ? status : strstr(target->printed, part) != NULL;
}

/* Leaves the reason for the stop in the link. */
static int ask_reason(struct gdb_target *target, struct tb_error *error)
{
	int status = gdb_send(&target->link, "?", error);

	if (!status)
		status = gdb_next_packet(target, GDB_MUST_COME, error);
	return status < 0 ? status : TB_OK;
}

static int query_unknown(struct gdb_target *target, struct tb_error *error)
{
	int status = ask_reason(target, error);
	int signal = gdb_stop_signal(&target->link);

	if (status)
		return status;
	if (signal == SIGNAL_NONE)
		return FOUND_RUNNING;
	return signal == SIGNAL_INTERRUPT || signal == SIGNAL_STOP ? FOUND_LIKELY_RAN
								   : FOUND_LIKELY_HALTED;
}

/*
 * Up to 8.0, QEMU announces the halt of a running target. Later ones announce nothing, but their
 * monitor still tells a plain pause from a breakpoint or a machine that never started.
 */
static int query_qemu(struct gdb_target *target, struct tb_error *error)
{
	int status = gdb_command(target, "info version", error);
	char *end;
	unsigned long major = strtoul(target->printed, &end, 10);

	if (status)
		return status;
	if (!major) /* user-mode emulation has no monitor */
		return query_unknown(target, error);
	if (major < QUIET_QEMU || (major == QUIET_QEMU && !strncmp(end, ".0.", 3)))
		return FOUND_HALTED;

	status = prints(target, "info status", "paused", error);
	if (status < 0)
		return status;
	return status && !strchr(target->printed, '(') ? FOUND_LIKELY_RAN : FOUND_HALTED;
}

static const struct run_control openocd_control = {
	.status = "[target current] curstate",
	.halted = "halted",
	.halt = "halt",
	.resume = "resume",
};

/*
 * OpenOCD halts the target in its gdb-attach event, unless that is empty. It sends a stop reply to
 * an interrupt only after "c", so a target that it left running is controlled by its monitor.
 */
static int query_openocd(struct gdb_target *target, struct tb_error *error)
{
	int status = prints(target, "[target current] cget -event gdb-detach", "resume", error);

	target->hides_errors = true;
	target->resumes_on_leaving = status > 0;
	if (status >= 0)
		status = prints(target, openocd_control.status, openocd_control.halted, error);
	if (!status) {
		target->control = &openocd_control;
		return FOUND_RUNNING;
	}

	if (status > 0)
		status = gdb_command(target, "[target current] cget -event gdb-attach", error);
	if (status)
		return status;
	if (!target->printed[strspn(target->printed, " \t\n")]) {
		target->control = &openocd_control;
		return FOUND_HALTED;
	}

	status = ask_reason(target, error);
	if (status)
		return status;
	return gdb_stop_signal(&target->link) == SIGNAL_INTERRUPT ? FOUND_LIKELY_RAN : FOUND_HALTED;
}

static const struct run_control pyocd_control = {
	.status = "status",
	.halted = "Halted",
	.halt = "halt",
	.resume = "continue",
};

/*
 * After "c", pyOCD does not notice that its client has gone, so its monitor resumes the target.
 * Without --persist it exits with its client, and would then clear DEMCR, which stops the cycle
 * counter, unless resume_on_disconnect is off.
 */
static int query_pyocd(struct gdb_target *target, struct tb_error *error)
{
	int status = prints(target, "show option persist", "True", error);
	int signal;

	target->control = &pyocd_control;
	if (!status)
		status = gdb_command(target, "set option resume_on_disconnect=false", error);
	if (status >= 0)
		status = ask_reason(target, error);
	if (status)
		return status;

	signal = gdb_stop_signal(&target->link);
	return signal == SIGNAL_TRAP || signal == SIGNAL_STOP ? FOUND_LIKELY_RAN : FOUND_HALTED;
}

/* The probe has no target until a scan and an attach. All its versions know these scans. */
static int query_black_magic(struct gdb_target *target, struct tb_error *error)
{
	static const char *const scans[] = { "swdp_scan", "jtag_scan" };
	int status = gdb_exchange(target, "?", error);

	for (size_t i = 0; !status && gdb_stop_signal(&target->link) < 0; i++) {
		if (i == COUNT_OF(scans))
			return error_set(error, TB_E_SYSTEM,
					 "%s: the probe finds no target by SWD or JTAG; check the "
					 "board's power and wiring",
					 target->link.path);
		status = gdb_command(target, scans[i], error);
		if (!status)
			status = gdb_exchange(target, "vAttach;1", error);
	}
	return status ? status : FOUND_LIKELY_RAN;
}

static const struct server_kind {
	const char *name;
	const char *features; /* part of its reply to qSupported, or else */
	const char *version;  /* part of what its monitor prints for "version" */
	const char *side_effect;
	bool resumes_on_leaving;
	enum leave_by leave_by;
	/* Returns an enum found_state or a status. NULL: it gives one reason for every stop. */
	int (*query)(struct gdb_target *target, struct tb_error *error);
} kinds[] = {
	{
		.name = "pyOCD",
		.features = "qXfer:features:read+;QStartNoAckMode+;qXfer:threads:read+;QNonStop+",
		.resumes_on_leaving = true,
		.query = query_pyocd,
	},
	{
		.name = "st-util",
		.side_effect =
			"resets the board when a debugger connects, unless it has --no-reset",
		.features = "PacketSize=3fff;qXfer:memory-map:read+;qXfer:features:read+",
		.resumes_on_leaving = true,
	},
	{
		.name = "OpenOCD",
		.side_effect = "removes any breakpoints and watchpoints when a debugger connects",
		.version = "Open On-Chip Debugger",
		.query = query_openocd,
	},
	{
		/*
		 * It prints its help for an unknown command, and exits unless its client detaches.
		 */
		.name = "probe-rs",
		.version = "info - print session information",
		.leave_by = LEAVE_BY_DETACH,
	},
	{
		.name = "Black Magic Probe",
		.version = "Black Magic",
		.resumes_on_leaving = true,
		.leave_by = LEAVE_BY_HALT_AND_DETACH,
		.query = query_black_magic,
	},
};

static const struct server_kind qemu = { .name = "QEMU", .query = query_qemu };
static const struct server_kind unknown = { .name = "the server", .query = query_unknown };

static int learn_physical_mode(struct gdb_target *target, struct tb_error *error)
{
	int status = gdb_exchange(target, "qqemu.PhyMemMode", error);
	const char *mode = target->link.reply;

	target->has_physical = !status && (!strcmp(mode, "0") || !strcmp(mode, "1"));
	target->is_physical = target->was_physical = target->has_physical && *mode == '1';
	return status;
}

static int identify(struct gdb_target *target, const char *features,
		    const struct server_kind **kind, struct tb_error *error)
{
	int status;

	for (*kind = kinds; *kind < kinds + COUNT_OF(kinds); ++*kind)
		if ((*kind)->features && strstr(features, (*kind)->features))
			return TB_OK;

	*kind = &qemu;
	status = gdb_exchange(target, "qqemu.sstepbits", error);
	if (status || strstr(target->link.reply, "ENABLE="))
		return status ? status : learn_physical_mode(target, error);

	status = gdb_command(target, "version", error);
	for (*kind = kinds; *kind < kinds + COUNT_OF(kinds); ++*kind)
		if ((*kind)->version && strstr(target->printed, (*kind)->version))
			return status;

	*kind = &unknown;
	return status;
}

int gdb_identify_server(struct gdb_target *target, const struct gdb_greeting *greeting,
			struct tb_error *error)
{
	const struct server_kind *kind;
	int status = identify(target, greeting->features, &kind, error);

	if (status)
		return status;

	target->server_name = kind->name;
	target->resumes_on_leaving = kind->resumes_on_leaving;
	target->side_effect = kind->side_effect;
	target->leave_by = kind->leave_by;
	if (greeting->announced && (kind == &qemu || kind == &unknown))
		return FOUND_RAN;
	return kind->query ? kind->query(target, error) : FOUND_LIKELY_RAN;
}
