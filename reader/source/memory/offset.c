/* A buffer at a given offset in a file, which is then not searched. */
#include <inttypes.h>

#include "reader/source/source.h"

int offset_open(const struct source_request *request, struct source **source,
		struct tb_error *error)
{
	bool writable = request->flags & (TB_OPEN_WRITE | TB_OPEN_DRAIN);
	const char *path = request->meta->path;
	struct input *input = request->input;
	struct memory *memory;
	uint64_t offset = 0;
	int status = meta_setting_size(request->meta, "offset", &offset, error);

	if (!status)
		status = input_rewind(input, error);
	if (status)
		return status;
	if (offset >= input_size(input))
		return error_set(
			error, TB_E_USAGE,
			"%s: ends at 0x%" PRIx64 ", before --offset 0x%" PRIx64
			", which is a place in the file and not an address; a dump needs none",
			path, input_size(input), offset);
	if ((request->flags & TB_OPEN_WRITE) && input_is_copy(input))
		return error_set(error, TB_E_UNSUPPORTED, "%s: only a plain file can be written",
				 path);

	request->meta->form = "memory image";
	status = mapped_open(path, input_fd(input), offset, input_size(input) - offset, writable,
			     &memory, error);
	return status ? status : buffer_source_open(request, memory, offset, source, error);
}
