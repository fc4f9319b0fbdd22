/* The mock kernel's tick and timers. */
#ifndef MOCK_TX_TIMER_H
#define MOCK_TX_TIMER_H

extern ULONG _tx_timer_system_clock;
extern TX_THREAD _tx_timer_thread;
extern TX_TIMER_INTERNAL *_tx_timer_expired_timer_ptr;

#endif
