/* The default clock, with a model in place of the core's debug registers. */
#include "board.h"

volatile uint32_t *modelled_register(uint32_t address);

#define TB_ARCH_REGISTER(address) (*modelled_register(address))
#define TB_CLOCK_HZ BOARD_CLOCK_HZ
#define TB_LONGEST_SILENCE_MS 10
