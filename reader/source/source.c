/* The table of sources, and choosing among them: by scheme, or else by content. */
#include "reader/source/source.h"

#include <string.h>

#include "reader/source/linux/linux.h"
#include "reader/source/recording/recording.h"

extern const struct source_type ftrace_source;
extern const struct source_type xray_yaml_source;
extern const struct source_type xray_log_source;
extern const struct source_type brstack_source;
extern const struct source_type dump_source;

/* Probes are tried in this order. The last takes anything, and looks for a buffer in it. */
static const struct source_type *const source_types[] = {
	&linux_source,	 &recording_source, &xray_yaml_source, &xray_log_source,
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

int source_open(struct source_request *request, struct source **source, struct tb_error *error)
{
	const char *path = request->meta->path;
	const struct source_type *scheme = find_scheme(path);
	const uint8_t *bytes;
	size_t size;
	int status;

	if (scheme) {
		request->address = path + strlen(scheme->scheme) + 1;
		return scheme->open(request, source, error);
	}

	status = input_open(request->meta, request->flags & TB_OPEN_WRITE, &request->input, error);
	if (status)
		return status;

	if (module_device_is(input_fd(request->input)))
		return module_source_open(request, input_fd(request->input), source, error);

	size = input_peek(request->input, &bytes);
	for (size_t i = 0; i < COUNT_OF(source_types); i++)
		if (source_types[i]->probe && source_types[i]->probe(bytes, size))
			return source_types[i]->open(request, source, error);
	return error_set(error, TB_E_INPUT, "%s: not a trace", path);
}
