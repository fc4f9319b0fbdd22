/* Interrupts masked for long. The history knows the stretches, and this names who had the CPU. */
#include "reader/analysis/check/findings.h"
#include "reader/analysis/why/critical_path.h"

struct main_holder {
	struct occupant occupant;
	uint64_t ns;
};

static bool keep_longest(void *user, const struct occupant *occupant, uint64_t ns)
{
	struct main_holder *holder = user;

	if (ns > holder->ns)
		*holder = (struct main_holder){ *occupant, ns };
	return true;
}

static void on_stretch(void *user, const struct masked_stretch *stretch)
{
	const struct window window = { .from_ns = stretch->from_ns,
				       .until_ns = stretch->until_ns,
				       .occupant = stretch->occupant };
	struct finding finding = { .kind = FINDING_MASKED,
				   .time_ns = stretch->from_ns,
				   .until_ns = stretch->until_ns,
				   .duration_ns = stretch->until_ns - stretch->from_ns,
				   .unfinished = stretch->at_least,
				   .continues = stretch->continues,
				   .cpu = stretch->cpu,
				   .variant = stretch->ip,
				   .masked = { .tick = stretch->tick,
					       .period_ns = stretch->period_ns } };
	struct findings *findings = user;
	struct main_holder holder = { 0 };

	/* A kernel boots with interrupts masked. */
	if (finding.duration_ns < LONG_MASK_NS || stretch->from_ns < findings->history->start_ns)
		return;
	critical_path_occupants(findings->history, &window, keep_longest, &holder);

	if (holder.occupant.holder == HOLDER_IDLE)
		return;
	if (holder.occupant.holder == HOLDER_IRQ) {
		finding.subject_kind = TB_NAME_IRQ;
		finding.subject = holder.occupant.irq;
	}
	finding.dispatch.thread = holder.occupant.thread;
	finding.dispatch.name = holder.occupant.name;
	finding.dispatch.priority = holder.occupant.priority;

	/* A section may last through a switch, and a trace may have no switches. */
	if (holder.occupant.holder != HOLDER_IRQ && stretch->thread &&
	    stretch->thread != TB_UNKNOWN &&
	    (!holder.occupant.thread || stretch->thread != holder.occupant.thread->id))
		finding.dispatch = dispatch_of(
			tb_trace_thread(findings->history->trace, stretch->cpu, stretch->thread));
	if (stretch->tick != TB_UNKNOWN)
		finding.time_ns = holder.occupant.time_ns;
	findings_add(findings, finding, NULL);
}

static int attach(struct findings *findings, void *state, struct tb_error *error)
{
	(void)state;
	(void)error;
	findings->history->masking.found = on_stretch;
	findings->history->masking.user = findings;
	return TB_OK;
}

/* In a logged section interrupts were masked, whatever made it long. */
static bool confirm(const struct findings *findings, void *state, struct finding *finding)
{
	(void)state;
	finding->masked.cpu_stalls = findings->cpu_stalls;
	finding->may_be_stall &= finding->masked.tick != TB_UNKNOWN;
	return true;
}

const struct detector masking_detector = { .attach = attach,
					   .confirm = confirm,
					   .by_time_alone = true };
