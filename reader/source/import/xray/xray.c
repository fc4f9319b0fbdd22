/* LLVM XRay's YAML as a source. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/event/payload.h"
#include "reader/source/import/xray/parser.h"
#include "reader/source/source.h"

#define RECORDS_PER_PULL 256

static bool has_xray_key(const struct line *line)
{
	return strstr(line->text, "cycle-frequency") || strstr(line->text, "constant-tsc");
}

static bool probe_yaml(struct meta *meta, const uint8_t *bytes, size_t size)
{
	return xray_style_of(meta, bytes, size) != XRAY_NO_STYLE &&
	       lines_any(meta, bytes, size, has_xray_key);
}

static bool is_frequency_line(const struct line *line)
{
	return !strncmp(line->text + strspn(line->text, " "),
			"cycle-frequency:", strlen("cycle-frequency:"));
}

#ifdef HAVE_YAML

struct xray_source {
	struct source source;
	struct meta *meta;
	struct xray_parser *parser;
	struct xray_fields fields;
	struct xray_place place;
	uint64_t words[RECORD_MAX_WORDS];
	uint64_t hz; /* NS_PER_S if the rate is unknown, so that times are in ticks */
	uint64_t last_ns;
	uint64_t records;
};

static int take_header(struct xray_source *xray, struct tb_error *error)
{
	const uint64_t *numbers = xray->fields.numbers;
	struct meta *meta = xray->meta;
	uint64_t hz = numbers[XRAY_FREQUENCY];
	int status = meta_setting_number(meta, "tsc-hz", &hz, error);

	if (status)
		return status;
	if (meta_setting(meta, "tsc-hz") && hz - 1 >= XRAY_MOST_HZ)
		return error_set(error, TB_E_USAGE, "--tsc-hz takes a rate from 1 to %llu",
				 XRAY_MOST_HZ);
	if (!(xray->fields.given & XRAY_HAS(XRAY_FREQUENCY)) || hz > XRAY_MOST_HZ)
		return error_set(
			error, TB_E_INPUT,
			"%s: line %" PRIu64
			": the header needs a cycle-frequency from 0 to %llu; write the TSC's rate there",
			meta->path, xray->place.line, XRAY_MOST_HZ);

	if (!hz)
		meta_warn(meta, "the cycle-frequency is 0, so times are in ticks and durations are "
				"unknown; give the TSC's rate with --tsc-hz");
	meta->timeless |= !hz;
	meta->header.tsc_hz = hz;
	xray->hz = hz ? hz : NS_PER_S;
	meta_add_property(meta, XRAY_TYPE_PROPERTY "=%" PRIu64, numbers[XRAY_TYPE]);
	meta_add_property(meta, XRAY_CONSTANT_TSC_PROPERTY "=%s",
			  numbers[XRAY_CONSTANT_TSC] ? "true" : "false");
	meta_add_property(meta, XRAY_NONSTOP_TSC_PROPERTY "=%s",
			  numbers[XRAY_NONSTOP_TSC] ? "true" : "false");
	return TB_OK;
}

/* The skipped records may be of any CPU, so the gap covers all. */
static void skip(struct xray_source *xray, struct feed *feed, const char *problem, const char *key)
{
	struct tb_gap gap = {
		.time_ns = xray->last_ns,
		.from_ns = xray->last_ns,
		.until_ns = TB_UNKNOWN,
		.count = TB_UNKNOWN,
		.cpu = TB_ALL_CPUS,
		.cause = TB_GAP_TORN,
		.classes = TB_CLASS_ALL,
	};

	if (xray->place.last_line == XRAY_LAST_LINE)
		meta_warn(xray->meta, "%s: the rest is skipped, from line %" PRIu64 " on: %s%s",
			  xray->meta->path, xray->place.line, problem, key);
	else if (xray->place.last_line > xray->place.line)
		meta_warn(xray->meta, "%s: lines %" PRIu64 " to %" PRIu64 " are skipped: %s%s",
			  xray->meta->path, xray->place.line, xray->place.last_line, problem, key);
	else
		meta_warn(xray->meta, "%s: line %" PRIu64 " is skipped: %s%s", xray->meta->path,
			  xray->place.line, problem, key);
	if (xray->records)
		feed_gap(feed, &gap);
}

static void take_record(struct xray_source *xray, struct feed *feed)
{
	enum xray_key lacking = xray_fields_lack(
		&xray->fields, XRAY_HAS(XRAY_CPU) | XRAY_HAS(XRAY_KIND) | XRAY_HAS(XRAY_TSC));
	const struct meta_string *name =
		meta_string(xray->meta, (uint32_t)xray->fields.numbers[XRAY_FUNCTION]);
	uint64_t hz = xray->hz;
	struct tb_record record;

	if (lacking != XRAY_KEYS) {
		skip(xray, feed, "the record has no ", xray_key_name(lacking));
		return;
	}
	xray_fields_record(&xray->fields, &record, xray->words);
	if (record.tsc / hz >= UINT64_MAX / NS_PER_S) {
		skip(xray, feed, "centuries have passed by its ", "tsc");
		return;
	}

	if (xray->fields.cut)
		meta_warn(xray->meta,
			  "%s: line %" PRIu64 ": arguments and data are cut at %u bytes",
			  xray->meta->path, xray->place.line, XRAY_ROOM_WORDS * 8);
	if (name && is_function_event(&record) &&
	    meta_name(xray->meta, TB_NAME_FUNCTION, record_function(&record)) != name->text)
		meta_set_name(xray->meta, TB_NAME_FUNCTION, record_function(&record), name->text,
			      SIZE_MAX);
	record.time_ns = xray_time_ns(record.tsc, hz);
	xray->last_ns = record.time_ns;
	xray->records++;
	feed_record(feed, &record);
}

static int pull(struct source *source, struct feed *feed, uint32_t queue, struct tb_error *error)
{
	struct xray_source *xray = (struct xray_source *)source;
	int status = TB_OK;

	(void)queue;
	for (int i = 0; i < RECORDS_PER_PULL && !status; i++) {
		int item = xray_parser_next(xray->parser, &xray->fields, &xray->place, error);

		if (item == XRAY_RECORD)
			take_record(xray, feed);
		else if (item == XRAY_DAMAGE)
			skip(xray, feed, xray->place.problem, "");
		else if (item == XRAY_HEADER)
			status = take_header(xray, error);
		else
			return item == XRAY_END ? PULL_END : item;
	}
	return status;
}

static void close_yaml(struct source *source)
{
	struct xray_source *xray = (struct xray_source *)source;

	if (xray->parser)
		xray_parser_close(xray->parser);
	free(xray);
}

static int read_header(struct xray_source *xray, struct tb_error *error)
{
	int item = xray_parser_next(xray->parser, &xray->fields, &xray->place, error);

	if (item == XRAY_HEADER)
		return take_header(xray, error);
	if (item < 0)
		return item;
	return error_set(error, TB_E_INPUT,
			 "%s: line %" PRIu64 ": %s; make the file again with llvm-xray convert",
			 xray->meta->path, xray->place.line,
			 item == XRAY_DAMAGE ? xray->place.problem
					     : "XRay's header must come first");
}

static int open_yaml(const struct source_request *request, struct source **source,
		     struct tb_error *error)
{
	struct xray_source *xray = calloc(1, sizeof(*xray));
	int status;

	if (!xray)
		return error_memory(error);
	xray->source = (struct source){
		.pull = pull, .close = close_yaml, .ordered = true, .takes_rate = true
	};
	xray->meta = request->meta;
	xray->meta->form = "XRay YAML";

	status = xray_parser_open(xray->meta, request->input, &xray->parser, error);
	if (!status)
		status = read_header(xray, error);
	if (status)
		close_yaml(&xray->source);
	else
		*source = &xray->source;
	return status;
}

#else

static int open_yaml(const struct source_request *request, struct source **source,
		     struct tb_error *error)
{
	*source = NULL;
	return error_set(
		error, TB_E_UNSUPPORTED,
		"%s is XRay YAML, and this tbuf was built without libyaml; install libyaml-dev and rebuild it",
		request->meta->path);
}

#endif

const struct source_type xray_yaml_source = { .probe = probe_yaml,
					      .owns_line = is_frequency_line,
					      .open = open_yaml };
