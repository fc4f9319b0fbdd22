/* A replay calls each function of the boot by this name. */
#define SYS_INIT(function, level, priority) int (*const mock_init_##function)(void) = function
