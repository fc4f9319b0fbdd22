/* The table of sources, and choosing among them: by scheme, or else by content. */
#include "reader/source/source.h"

#include <string.h>

#include "reader/os/file.h"
#include "reader/source/linux/linux.h"
#include "reader/source/memory/device.h"
#include "reader/source/recording/recording.h"
#include "reader/source/stream/stream.h"

extern const struct source_type serial_source;
extern const struct source_type tcp_source;
extern const struct source_type gdb_source;
extern const struct source_type device_source;
extern const struct source_type capture_source;
extern const struct source_type ftrace_source;
extern const struct source_type xray_yaml_source;
extern const struct source_type xray_log_source;
extern const struct source_type brstack_source;

/* Probes are tried in this order. The last takes anything, and looks for a buffer in it. */
static const struct source_type *const source_types[] = {
#ifdef __linux__
	&linux_source,
#endif
	&serial_source,	   &tcp_source,	    &gdb_source,       &device_source,
	&recording_source, &capture_source, &xray_yaml_source, &xray_log_source,
	&brstack_source,   &ftrace_source,  &dump_source,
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

/* A console may print any amount before a stream's first frame, so that gets a second chance. */
static int open_by_content(struct source_request *request, struct source **source,
			   struct tb_error *error)
{
	const struct source_type *const *type = source_types;
	const uint8_t *bytes;
	size_t size = input_peek(request->input, &bytes);
	int status;

	while (!(*type)->probe || !(*type)->probe(request->meta, bytes, size))
		type++;
	if (request->meta->out_of_memory)
		return error_memory(error);
	if (*type != &dump_source)
		return (*type)->open(request, source, error);

	if (capture_may_begin(request, bytes, size))
		return capture_open(request, source, error);
	status = dump_source.open(request, source, error);
	if (status == TB_E_INPUT && capture_lies_further_on(request->input))
		return capture_open(request, source, error);
	return status;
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
