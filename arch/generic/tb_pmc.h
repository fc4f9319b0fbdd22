/* What the counter readers of all architectures share: the parts of TB_PMC_ARGUMENT_(). */
#ifndef TB_PMC_H
#define TB_PMC_H

#include <tbuf/baremetal.h>

#include "tb_port.h"

#define TB_PMC_INDEX(argument) ((uint32_t)(argument)&0xffu)
#define TB_PMC_CODE(argument) ((uint32_t)(argument) >> 8)

/* Indexes that no programmable counter has. */
#define TB_PMC_CYCLES 0xfeu
#define TB_PMC_INSTRUCTIONS 0xffu

#define TB_PMC_UNKNOWN (-1)

#endif
