/* The state that outlives the blocks. The packer calls these in order, while it holds its lock. */
#ifndef TB_KEPT_H
#define TB_KEPT_H

#include "shared/history.h"

/* `slot` is whole, and has just been packed. `kept` is this CPU's room, zeroed at the start. */
TB_INLINE void tb_kept_slot(void *kept, const struct tb_entry *slot)
{
	(void)kept;
	(void)slot;
}

TB_INLINE void tb_kept_loss(void *kept, uint32_t first, uint32_t count, enum tb_loss_cause cause)
{
	(void)kept;
	(void)first;
	(void)count;
	(void)cause;
}

#endif
