/* ThreadX has no hook around a timer's callback, so each timer is given one that logs a span. */
#include "kernel.h"

typedef void (*timer_callback)(ULONG input);

/* The callback of a timer that was deleted after it expired, and whose memory may be gone. */
static timer_callback deleted_callback;
static TX_TIMER_INTERNAL *deleted_timer;

static TB_UNTRACED void run_callback(ULONG input)
{
	TX_INTERRUPT_SAVE_AREA
	TX_TIMER_INTERNAL *timer = _tx_timer_expired_timer_ptr;
	timer_callback callback;

	TX_DISABLE
	callback = timer == deleted_timer ? deleted_callback
					  : (timer_callback)timer->tb_.code.callback;
	TX_RESTORE

	tb_function_span_begin(callback);
	callback(input);
	tb_function_span_end(callback);
	deleted_timer = NULL;
}

TB_UNTRACED void tb_threadx_timer_create_(void *object)
{
	TX_TIMER_INTERNAL *timer = &((TX_TIMER *)object)->tx_timer_internal;

	if (!timer->tx_timer_internal_timeout_function)
		return;
	timer->tb_.code.callback = (void (*)(void))timer->tx_timer_internal_timeout_function;
	timer->tx_timer_internal_timeout_function = run_callback;
}

TB_UNTRACED void tb_threadx_timer_delete_(void *object)
{
	TX_TIMER_INTERNAL *timer = &((TX_TIMER *)object)->tx_timer_internal;

	if (timer != _tx_timer_expired_timer_ptr || timer == deleted_timer)
		return;
	deleted_timer = timer;
	deleted_callback = (timer_callback)timer->tb_.code.callback;
}
