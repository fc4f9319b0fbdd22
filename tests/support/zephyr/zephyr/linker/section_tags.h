/* The host needs no uncached memory. */
#define __nocache
