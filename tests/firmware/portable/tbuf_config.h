/* Clocks and a CPU that are variables, so that every machine writes the same trace. */
#include <stddef.h>
#include <stdint.h>

extern uint64_t present_ns;
extern unsigned int present_cpu;

void clean_cache(const void *start, size_t bytes);

#define TB_CLOCK() present_ns
#define TB_CLOCK_HZ 1000000000
#define TB_KERNEL_CLOCK() (present_ns / 1000000)
#define TB_KERNEL_CLOCK_HZ 1000
#define TB_CPUS 2
#define TB_CPU() present_cpu
#define TB_CLEAN_CACHE(start, bytes) clean_cache(start, bytes)
