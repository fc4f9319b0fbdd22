/* Mapping files and devices, and surviving a file that shrinks under its mapping. */
#ifndef READER_OS_MAPPING_H
#define READER_OS_MAPPING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t page_size(void);

/* A shared mapping, from an `offset` that is a multiple of the page size. NULL with errno set. */
void *map_file(int fd, uint64_t offset, size_t size, bool writable);
void unmap_file(void *mapping, size_t size);

/* The size of a UIO device's map `index`, by descriptor or by sysfs folder; 0 if it has none. */
uint64_t device_map_size(int fd, uint64_t index);
uint64_t uio_map_size(const char *folder, uint64_t index);

/* Call it for each guarded mapping, since the program may have set a SIGBUS handler in between. */
void guard_install(void);

/* Runs `access`, which takes no lock and allocates nothing. False if a bus error cut it short. */
bool guarded(void (*access)(void *argument), void *argument);

#endif
