/* Touching a mapping that may have lost its pages, as one of a file that has shrunk has. */
#ifndef READER_OS_GUARD_H
#define READER_OS_GUARD_H

#include <stdbool.h>

/* Call it for each mapping, since the program may have set a SIGBUS handler in between. */
void guard_install(void);

/* Runs `access`, which takes no lock and allocates nothing. False if a bus error cut it short. */
bool guarded(void (*access)(void *argument), void *argument);

#endif
