/* The sentences of each kind of finding: its culprit and its evidence. */
#ifndef READER_VIEW_FINDING_TEXT_H
#define READER_VIEW_FINDING_TEXT_H

#include "reader/analysis/check/findings.h"

void tell_deadlock(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_inversion(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_starved(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_storm(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_idle(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_masked(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_slow_irq(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_hang(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_missed_period(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_slow_span(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_overflow(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_leak(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_full_stack(struct text *text, struct tb_trace *trace, const struct finding *finding);
void tell_fault(struct text *text, struct tb_trace *trace, const struct finding *finding);

#endif
