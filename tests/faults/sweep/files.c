/* A packed folder is a row of files: a line "SIZE PATH", where -1 is a folder, and the content. */
#include "files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FOLDERS 8

static void insist(bool good, const char *path)
{
	if (!good) {
		perror(path);
		abort();
	}
}

struct bytes bytes_drain(int fd)
{
	struct bytes bytes;
	FILE *memory = open_memstream(&bytes.start, &bytes.size);
	char block[BUFSIZ];

	for (ssize_t got; (got = read(fd, block, sizeof(block))) > 0;)
		fwrite(block, 1, (size_t)got, memory);
	fclose(memory);
	close(fd);
	return bytes;
}

struct bytes bytes_load(const char *path)
{
	int fd = open(path, O_RDONLY);

	insist(fd >= 0, path);
	return bytes_drain(fd);
}

void bytes_store(const char *path, struct bytes bytes)
{
	int fd = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);

	insist(write(fd, bytes.start, bytes.size) == (ssize_t)bytes.size && !close(fd), path);
}

bool bytes_equal(struct bytes one, struct bytes other)
{
	return one.size == other.size && !memcmp(one.start, other.start, one.size);
}

static void pack(FILE *to, const char *path)
{
	struct dirent **names;
	int count = scandir(path, &names, NULL, alphasort);
	char inner[PATH_MAX];

	if (count < 0) {
		struct bytes content = bytes_load(path);

		fprintf(to, "%zu %s\n", content.size, path);
		fwrite(content.start, 1, content.size, to);
		free(content.start);
		return;
	}

	fprintf(to, "-1 %s\n", path);
	for (int i = 0; i < count; i++) {
		snprintf(inner, sizeof(inner), "%s/%s", path, names[i]->d_name);
		if (strcmp(names[i]->d_name, ".") && strcmp(names[i]->d_name, ".."))
			pack(to, inner);
		free(names[i]);
	}
	free(names);
}

struct bytes folder_pack(const char *path)
{
	struct bytes packed;
	FILE *memory = open_memstream(&packed.start, &packed.size);

	pack(memory, path);
	fclose(memory);
	return packed;
}

static int remove_one(const char *path, const struct stat *file, int type, struct FTW *place)
{
	(void)file, (void)type, (void)place;
	return remove(path);
}

void folder_unpack(const char *path, struct bytes packed)
{
	insist(!nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS), path);

	for (char *at = packed.start; at < packed.start + packed.size;) {
		long size = strtol(at, &at, 10);
		char *name = strndup(at + 1, strcspn(at + 1, "\n"));

		at += strlen(name) + 2;
		if (size < 0) {
			insist(!mkdir(name, S_IRWXU), name);
		} else {
			bytes_store(name, (struct bytes){ at, (size_t)size });
			at += size;
		}
		free(name);
	}
}
