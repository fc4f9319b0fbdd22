/* Two counters of one load each, as a tbuf_config.h chooses them: the FPGA's 100 Hz and 1 Hz. */
#define TB_COUNTER_0() (*(volatile unsigned int *)0x40028014)
#define TB_COUNTER_0_NAME "hundredths"
#define TB_COUNTER_1() (*(volatile unsigned int *)0x40028010)
#define TB_COUNTER_1_NAME "seconds"
