/* The mock kernel's scheduler. */
#ifndef MOCK_TX_THREAD_H
#define MOCK_TX_THREAD_H

extern TX_THREAD *_tx_thread_current_ptr, *_tx_thread_execute_ptr;
extern UINT _tx_thread_preempt_disable;
extern ULONG _tx_thread_system_state;

void _tx_thread_schedule(void);

#endif
