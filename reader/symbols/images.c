/* The map of the traced system's code. Files that the trace names are opened when first needed. */
#include "reader/symbols/images.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/text.h"
#include "reader/os/file.h"
#include "reader/symbols/elf_setting.h"

#define BUILD_ID_TEXT_BYTES (2 * TB_BUILD_ID_MAX + 1)

/* Texts are pooled, so equal ones have equal pointers. */
struct image_file {
	const char *path;
	const char *build_id; /* in hex; empty if unknown */
	struct image *image;
	uint32_t index;
	bool tried;
	bool given;  /* by --elf */
	bool placed; /* the trace or the user has said where; else the header does */
	bool warned;
	uint64_t bias; /* of its first mapping */
};

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	struct image_file *file;
};

static const char *hex_of(struct meta *meta, const uint8_t *bytes, size_t count)
{
	char buffer[BUILD_ID_TEXT_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	for (size_t i = 0; i < count && i < TB_BUILD_ID_MAX; i++)
		text_printf(&text, "%02x", bytes[i]);
	return meta_text(meta, text_string(&text), sizeof(buffer));
}

static const char *build_id_of(struct meta *meta, const struct image *image)
{
	const uint8_t *bytes = NULL;
	size_t count = image_build_id(image, &bytes);

	return hex_of(meta, bytes, count);
}

static struct image_file *add_file(struct images *images, const char *path, const char *build_id)
{
	struct image_file *file = calloc(1, sizeof(*file));

	if (!file || !array_reserve(&images->files, images->files.count + 1)) {
		free(file);
		images->meta->out_of_memory = true;
		return NULL;
	}
	*file = (struct image_file){ .path = path,
				     .build_id = build_id,
				     .index = (uint32_t)images->files.count };
	images->files.items[images->files.count++] = file;
	return file;
}

static int open_given(struct images *images, const char *text, struct tb_error *error)
{
	struct elf_setting setting;
	struct image_file *file;
	int status = elf_setting_parse(images->meta, text, &setting, error);

	if (status)
		return status;
	file = add_file(images, setting.path, "");
	if (!file)
		return error_memory(error);
	file->given = file->tried = true;
	file->placed = setting.placed;
	file->bias = setting.bias;

	status = image_open(setting.path, &file->image, error);
	if (!status)
		file->build_id = build_id_of(images->meta, file->image);
	return status;
}

int images_open_given(struct images *images, struct tb_error *error)
{
	int status = TB_OK;

	for (const char *const *at = images->meta->settings; at && *at && !status; at += 2)
		if (!strcmp(at[0], "elf"))
			status = open_given(images, at[1], error);
	return status;
}

void images_free(struct images *images)
{
	for (size_t i = 0; i < images->files.count; i++) {
		image_close(images->files.items[i]->image);
		free(images->files.items[i]);
	}
	free(images->files.items);
	free(images->mappings.items);
}

/* The user asked for this file, so it is used whatever its build id. */
static void check_given(struct meta *meta, struct image_file *file, const char *traced)
{
	if (*traced && file->build_id != traced && !file->warned) {
		meta_warn(
			meta,
			"%s is not the build that was traced (build id %s, not %s); its names and lines may be wrong",
			file->path, *file->build_id ? file->build_id : "none", traced);
		file->warned = true;
	}
}

/*
 * The file to read for one that the trace names: one with its build id, or else a given file of the
 * same name.
 */
static struct image_file *file_for(struct images *images, const char *path, const char *build_id)
{
	struct image_file *namesake = NULL;

	for (size_t i = 0; i < images->files.count; i++) {
		struct image_file *file = images->files.items[i];

		if (file->build_id == build_id && (*build_id || file->path == path))
			return file;
		if (file->given && !namesake && !strcmp(base_name(file->path), base_name(path)))
			namesake = file;
	}

	if (!namesake)
		return add_file(images, path, build_id);
	check_given(images->meta, namesake, build_id);
	return namesake;
}

static void read_property(struct images *images, const char *property)
{
	char build_id[BUILD_ID_TEXT_BYTES];
	struct meta *meta = images->meta;
	struct mapping mapping;
	int path_at = 0;

	sscanf(property, "image=%" SCNx64 " %" SCNx64 " %" SCNx64 " %64s %n", &mapping.start,
	       &mapping.end, &mapping.bias, build_id, &path_at);
	if (!path_at)
		return;

	mapping.file = file_for(images, meta_text(meta, property + path_at, SIZE_MAX),
				meta_text(meta, build_id, strcspn(build_id, "-")));
	if (!mapping.file || !array_reserve(&images->mappings, images->mappings.count + 1)) {
		meta->out_of_memory = true;
		return;
	}
	images->mappings.items[images->mappings.count++] = mapping;
	if (!mapping.file->placed)
		mapping.file->bias = mapping.bias;
	mapping.file->placed = true;
}

/* A live trace goes on to name more. */
static void read_properties(struct images *images)
{
	while (images->properties_read < images->meta->properties.count)
		read_property(images, images->meta->properties.items[images->properties_read++]);
}

/* Another build would give wrong names, so it is left alone unless the user asks for it. */
static void open_named(struct meta *meta, struct image_file *file)
{
	struct tb_error error;
	const char *found;
	int status;

	file->tried = true;
	status = image_open(file->path, &file->image, &error);
	if (status == TB_E_MEMORY) {
		meta->out_of_memory = true;
		return;
	}
	if (status) {
		meta_warn(meta, "no symbols: %s%s", error.message,
			  status == TB_E_UNSUPPORTED ? "" : "; give a copy with --elf");
		return;
	}

	found = build_id_of(meta, file->image);
	if (*file->build_id && found != file->build_id) {
		meta_warn(
			meta,
			"no symbols: %s was rebuilt since the trace (build id %s, not %s); give the old one with --elf",
			file->path, *found ? found : "none", file->build_id);
		image_close(file->image);
		file->image = NULL;
	}
}

static struct placed_image place(struct images *images, struct image_file *file, uint64_t bias)
{
	if (!file->tried)
		open_named(images->meta, file);
	return (struct placed_image){ file->image, file->path, file->build_id, file->index, bias };
}

/* The first given file that nothing else places is the system's own, which the header describes. */
static uint64_t bias_of(struct images *images, struct image_file *file)
{
	const struct tb_header *header = &images->meta->header;

	if (file->placed)
		return file->bias;
	for (size_t i = 0; i < file->index; i++)
		if (!images->files.items[i]->placed)
			return 0;

	check_given(images->meta, file,
		    hex_of(images->meta, header->build_id, header->build_id_bytes));
	return header->load_address;
}

static bool find_given(struct images *images, uint64_t address, struct placed_image *found)
{
	for (size_t i = 0; i < images->files.count && images->files.items[i]->given; i++) {
		struct image_file *file = images->files.items[i];
		uint64_t bias = bias_of(images, file);

		if (image_holds(file->image, address - bias)) {
			*found = place(images, file, bias);
			return true;
		}
	}
	return false;
}

bool images_find(struct images *images, uint64_t address, struct placed_image *found)
{
	const struct mapping *match = NULL;

	read_properties(images);
	if (find_given(images, address, found))
		return true;

	for (size_t i = 0; i < images->mappings.count; i++) {
		const struct mapping *mapping = &images->mappings.items[i];

		if (address < mapping->start || address >= mapping->end)
			continue;
		if (match && (match->file != mapping->file || match->bias != mapping->bias)) {
			meta_warn(
				images->meta,
				"no symbols where both %s and %s were loaded; choose one with --elf",
				match->file->path, mapping->file->path);
			return false;
		}
		match = mapping;
	}

	if (match)
		*found = place(images, match->file, match->bias);
	return match != NULL;
}

bool images_given(struct images *images, size_t index, struct placed_image *found)
{
	return index < images->files.count && images->files.items[index]->given &&
	       images_next(images, &index, found);
}

bool images_next(struct images *images, size_t *cursor, struct placed_image *found)
{
	read_properties(images);
	while (*cursor < images->files.count) {
		struct image_file *file = images->files.items[(*cursor)++];

		*found = place(images, file, bias_of(images, file));
		if (found->image)
			return true;
	}
	return false;
}
