/* One hart in supervisor mode, with the default clock. */
#define TB_RISCV_SUPERVISOR
#define TB_CLOCK_HZ 10000000
