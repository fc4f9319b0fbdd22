/* Files and folders held in memory, to be compared and put back. Any failure aborts. */
#ifndef FILES_H
#define FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Ends in a zero that its size leaves out. */
struct bytes {
	char *start;
	size_t size;
};

/* Reads to the end, and closes. */
struct bytes bytes_drain(int fd);
struct bytes bytes_load(const char *path);
void bytes_store(const char *path, struct bytes bytes);
bool bytes_equal(struct bytes one, struct bytes other);

/* The names and contents of all under `path`. Equal folders give equal bytes. */
struct bytes folder_pack(const char *path);
void folder_unpack(const char *path, struct bytes packed);

#endif
