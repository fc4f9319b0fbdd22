/* The two hooks that are functions. The port defines those that are macros. */
void sys_trace_isr_enter(void);
void sys_trace_isr_exit(void);
