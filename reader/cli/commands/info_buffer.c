/* The section of `tbuf info` that comes from the header: geometry, clocks and state. */
#include <inttypes.h>

#include "reader/cli/commands/info.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define SHORT_TEXT_BYTES 128

static uint64_t unless_zero(uint64_t value)
{
	return value ? value : TB_UNKNOWN;
}

static void report_geometry(struct facts *facts, const struct meta *meta)
{
	const struct tb_header *header = &meta->header;
	const char *mode = header->control & TB_CONTROL_DISCARD ? "discard" : "overwrite";
	const char *order = meta->big_endian ? "big" : "little";

	fact_line(facts, "target", "%u-bit, %s-endian, boot 0x%08x, format %u",
		  header->word_size * 8, order, header->boot, header->version);
	fact_line(facts, "rings", "%u of %u slots, in %s mode", header->cpus, header->slots, mode);
	fact_line(facts, "tables", "%u names, %u bytes of strings", header->name_count,
		  header->string_bytes);
	fact_number(facts, "version", header->version);
	fact_number(facts, "word_size", header->word_size);
	fact_text(facts, "byte_order", order);
	fact_number(facts, "boot", header->boot);
	fact_number(facts, "slots", header->slots);
	fact_text(facts, "mode", mode);
	fact_number(facts, "name_slots", header->name_count);
	fact_number(facts, "string_bytes", header->string_bytes);
}

static void report_clock(struct facts *facts, const char *label, uint64_t hz, uint32_t bits)
{
	static const char *const units[] = { "Hz", "kHz", "MHz", "GHz" };
	double rate = (double)hz;
	size_t unit = 0;

	for (; rate >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		rate /= 1000;
	if (hz)
		fact_line(facts, label, "%.7g %s, %u bits", rate, units[unit], bits);
	else
		fact_line(facts, label, "no rate given");
}

static void report_clocks(struct facts *facts, const struct tb_header *header)
{
	char names[2][TB_NAME_BYTES + 1] = { "", "" };

	report_clock(facts, "tsc", header->tsc_hz, header->tsc_bits);
	fact_number(facts, "tsc_hz", unless_zero(header->tsc_hz));
	fact_number(facts, "tsc_bits", header->tsc_bits);

	if (header->kclock_hz)
		report_clock(facts, "kclock", header->kclock_hz, header->kclock_bits);
	else
		fact_line(facts, "kclock", "none");
	fact_number(facts, "kclock_hz", unless_zero(header->kclock_hz));
	fact_number(facts, "kclock_bits", header->kclock_hz ? header->kclock_bits : TB_UNKNOWN);

	for (size_t i = 0; i < 2; i++) {
		memcpy(names[i], header->counter_name[i], TB_NAME_BYTES);
		fact_text(facts, i ? "pmc2" : "pmc1", *names[i] ? names[i] : NULL);
	}
	fact_line(facts, "counters", "pmc1 %s, pmc2 %s", *names[0] ? names[0] : "not set",
		  *names[1] ? names[1] : "not set");
}

static void report_image(struct facts *facts, const struct tb_header *header)
{
	char buffer[SHORT_TEXT_BYTES];
	struct text id = text_in(buffer, sizeof(buffer));

	for (size_t i = 0; i < header->build_id_bytes && i < TB_BUILD_ID_MAX; i++)
		text_printf(&id, "%02x", header->build_id[i]);
	if (header->build_id_bytes)
		fact_line(facts, "build id", "%s", text_string(&id));
	if (header->load_address)
		fact_line(facts, "loaded at", "0x%" PRIx64, header->load_address);
	if (header->pid)
		fact_line(facts, "process", "%u", header->pid);

	fact_text(facts, "build_id", header->build_id_bytes ? text_string(&id) : NULL);
	fact(facts, "load_address", COLUMN_HEX, (union cell){ unless_zero(header->load_address) });
	fact_number(facts, "pid", unless_zero(header->pid));
}

static void report_state(struct facts *facts, const struct tb_header *header)
{
	const char *reason = freeze_reason_name(header->freeze_reason);
	bool frozen = header->control & TB_CONTROL_FROZEN;
	char buffer[SHORT_TEXT_BYTES];
	struct text classes = text_in(buffer, sizeof(buffer));

	describe_classes(&classes, writer_classes(header, header->control));
	fact_line(facts, "classes", "%s", text_string(&classes));
	fact_text(facts, "classes", text_string(&classes));

	if (frozen)
		fact_line(facts, "state", "frozen (%s, code %u)", reason, header->freeze_code);
	else if (header->control & TB_CONTROL_ARMED)
		fact_line(facts, "state", "armed: it freezes after %u more events",
			  header->countdown);
	else
		fact_line(facts, "state", "not frozen");
	fact_flag(facts, "frozen", frozen);
	fact_text(facts, "freeze_reason", frozen ? reason : NULL);
	fact_number(facts, "freeze_code", frozen ? header->freeze_code : TB_UNKNOWN);
}

static void report_refusals(struct facts *facts, const struct tb_header *header)
{
	if (header->names_refused)
		fact_line(facts, "full", "the name table had no room for %u names",
			  header->names_refused);
	if (header->strings_refused)
		fact_line(facts, "full", "the string table had no room for %u strings",
			  header->strings_refused);
	if (header->strays)
		fact_line(facts, "strays", "%u events came from a CPU that has no ring",
			  header->strays);
	fact_number(facts, "names_refused", header->names_refused);
	fact_number(facts, "strings_refused", header->strings_refused);
	fact_number(facts, "strays", header->strays);
}

static void report(struct cli *cli, void *state, struct facts *facts)
{
	const struct tb_trace_info *info = tb_trace_info(cli->trace);
	const struct meta *meta = trace_meta(cli->trace);

	(void)state;
	fact_line(facts, "source", "%s (%s)", cli->source, info->form);
	fact_text(facts, "source", cli->source);
	fact_text(facts, "form", info->form);
	fact_number(facts, "cpus", info->cpus);

	/* An import has no header. */
	if (meta->header.magic[0]) {
		report_geometry(facts, meta);
		report_clocks(facts, &meta->header);
		report_image(facts, &meta->header);
		report_state(facts, &meta->header);
		report_refusals(facts, &meta->header);
	}

	fact_line(facts, "priorities", "the %s number wins",
		  info->low_is_urgent ? "lower" : "higher");
	fact_flag(facts, "low_is_urgent", info->low_is_urgent);
	fact_list(facts, "properties", "property", meta->properties.items, meta->properties.count);
}

const struct info_section buffer_section = { .report = report };
