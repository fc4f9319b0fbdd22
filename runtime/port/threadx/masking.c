/* The application's critical sections: tx_interrupt_control(), and TX_DISABLE with TX_RESTORE. */
#include "kernel.h"

UINT tb_threadx_interrupt_control_(UINT posture);
UINT tb_threadx_interrupt_disable_(void);
void tb_threadx_interrupt_restore_(UINT posture);

/* On some ports a posture is a whole status register. */
TB_INLINE bool masks(UINT posture)
{
#ifdef TX_PORT_USE_BASEPRI
	return posture;
#else
	return (posture & (TX_INT_ENABLE | TX_INT_DISABLE)) != TX_INT_ENABLE;
#endif
}

TB_INLINE bool is_masked(void)
{
	TX_INTERRUPT_SAVE_AREA

	TX_DISABLE
	TX_RESTORE
	return masks(interrupt_save);
}

/*
 * The kernel's calls do not nest by count, so only a change of the mask begins or ends a section.
 */
TB_ENTRY_POINT UINT tb_threadx_interrupt_control_(UINT posture)
{
	UINT before;

	if (!masks(posture) && is_masked())
		tb_masked_end();
	before = _tx_thread_interrupt_control(posture);
	if (!masks(before) && is_masked())
		tb_masked_begin_at(TB_RETURN_ADDRESS());
	return before;
}

TB_ENTRY_POINT UINT tb_threadx_interrupt_disable_(void)
{
	TX_INTERRUPT_SAVE_AREA

	TX_DISABLE
	if (!masks(interrupt_save))
		tb_masked_begin_at(TB_RETURN_ADDRESS());
	return interrupt_save;
}

TB_UNTRACED void tb_threadx_interrupt_restore_(UINT posture)
{
	TX_INTERRUPT_SAVE_AREA

	if (!masks(posture) && is_masked())
		tb_masked_end();
	interrupt_save = posture;
	TX_RESTORE
}
