/* The table of sources, and choosing among them: by scheme, or else by content. */
#include "reader/source/source.h"

#include <string.h>

#include "reader/os/file.h"
#include "reader/source/foreign.h"
#include "reader/source/linux/linux.h"
#include "reader/source/memory/device.h"
#include "reader/source/memory/dump/dump.h"
#include "reader/source/recording/recording.h"
#include "reader/source/stream/stream.h"

#define OPENING_LINES 3u

extern const struct source_type serial_source;
extern const struct source_type tcp_source;
extern const struct source_type gdb_source;
extern const struct source_type openocd_source;
extern const struct source_type device_source;
extern const struct source_type capture_source;
extern const struct source_type ftrace_source;
extern const struct source_type xray_yaml_source;
extern const struct source_type brstack_source;

/* Probes are tried in this order. The last takes anything, and looks for a buffer in it. */
static const struct source_type *const source_types[] = {
#ifdef __linux__
	&linux_source,
#endif
	&serial_source,	 &tcp_source,	    &gdb_source,     &openocd_source,
	&device_source,	 &recording_source, &capture_source, &xray_yaml_source,
	&brstack_source, &ftrace_source,    &dump_source,
};

static const struct source_type *find_scheme(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(source_types); i++) {
		const char *scheme = source_types[i]->scheme;

		if (scheme && !strncmp(path, scheme, strlen(scheme)) && path[strlen(scheme)] == ':')
			return source_types[i];
	}
	return NULL;
}

bool source_has_scheme(const char *path)
{
	return find_scheme(path);
}

/* Such a device is not even peeked at: a read of /dev/mem touches whatever lies at address 0. */
static bool is_device(const struct source_request *request)
{
	return strcmp(request->meta->path, "-") &&
	       file_info(input_fd(request->input)).kind == FILE_CHAR_DEVICE;
}

static bool opens_as_binary(const struct line *line)
{
	return line->number <= OPENING_LINES && strlen(line->text) < line->length;
}

/* A memory image or an archive may hold lines of a trace, but does not begin like text. */
static bool matches(const struct source_type *type, struct meta *meta, const uint8_t *bytes,
		    size_t size)
{
	if (type->probe)
		return type->probe(meta, bytes, size);
	return type->owns_line && lines_any(meta, bytes, size, type->owns_line) &&
	       !lines_any(meta, bytes, size, opens_as_binary);
}

/* Finds the first line of the whole input that some form owns. Returns 1, 0 or a status. */
static int find_text_form(struct input *input, const struct source_type **type,
			  struct tb_error *error)
{
	const uint8_t *bytes;
	size_t size = input_peek(input, &bytes);
	struct lines *lines;
	struct line line;
	int status;

	if (!size || !dump_is_text(bytes, size))
		return 0;
	status = lines_open(input, &lines, error);
	if (status)
		return status;

	while (!*type && (status = lines_next(lines, &line, error)) > 0)
		for (size_t i = 0; !*type && i < COUNT_OF(source_types); i++)
			if (source_types[i]->owns_line && source_types[i]->owns_line(&line))
				*type = source_types[i];
	lines_close(lines);
	return status;
}

/* For an input with no buffer, for which `error` is set: a trace may lie behind a boot log. */
static int open_further_on(struct source_request *request, struct source **source,
			   struct tb_error *error)
{
	const struct source_type *type = NULL;
	int status;

	if (capture_lies_further_on(request->input))
		return capture_open(request, source, error);
	if (input_rewind(request->input, NULL))
		return TB_E_INPUT;

	status = find_text_form(request->input, &type, error);
	if (!type)
		return status < 0 ? status : TB_E_INPUT;
	status = input_rewind(request->input, error);
	return status ? status : type->open(request, source, error);
}

static int open_by_content(struct source_request *request, struct source **source,
			   struct tb_error *error)
{
	const struct source_type *const *type = source_types;
	const uint8_t *bytes;
	size_t size = input_peek(request->input, &bytes);
	const struct foreign_form *archive = foreign_archive_of(bytes, size);
	int status;

	if (archive)
		return foreign_refuse(archive, request->meta->path, error);
	while (!matches(*type, request->meta, bytes, size))
		type++;
	if (request->meta->out_of_memory)
		return error_memory(error);
	if (*type != &dump_source)
		return (*type)->open(request, source, error);

	if (capture_may_begin(request, bytes, size))
		return capture_open(request, source, error);
	status = dump_source.open(request, source, error);
	return status == TB_E_INPUT ? open_further_on(request, source, error) : status;
}

int source_open(struct source_request *request, struct source **source, struct tb_error *error)
{
	const char *path = request->meta->path;
	const struct source_type *scheme = find_scheme(path);
	int status;

	if (scheme) {
		request->address = path + strlen(scheme->scheme) + 1;
		return scheme->open(request, source, error);
	}

	status = input_open(request->meta, request->flags & TB_OPEN_WRITE, &request->input, error);
	if (status == TB_E_INPUT && foreign_form_of_folder(path))
		return foreign_refuse(foreign_form_of_folder(path), path, error);
	if (status)
		return status;

#ifdef __linux__
	if (module_device_is(input_fd(request->input)))
		return module_source_open(request, input_fd(request->input), source, error);
#endif
	if (meta_setting(request->meta, "scan") &&
	    (!strcmp(path, "-") || input_fd(request->input) < 0))
		return error_set(
			error, TB_E_USAGE,
			"%s: --scan is for a device or a plain file; a dump is searched without it",
			path);
	if (is_device(request) || meta_setting(request->meta, "scan"))
		return device_open(request, path, source, error);
	if (meta_setting(request->meta, "offset"))
		return offset_open(request, source, error);
	return open_by_content(request, source, error);
}
