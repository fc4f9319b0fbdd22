/*
 * A periodic interrupt that is masked stays pending, comes as soon as it is unmasked, and then goes
 * on in its old phase, since its timer never stopped. A tickless kernel's timer, a device that
 * pauses and a muted tick also leave a hole, but are not both late and back in phase.
 */
#include <stdlib.h>

#include "reader/analysis/why/critical_path.h"
#include "reader/base/must.h"
#include "reader/event/masked.h"
#include "reader/event/muted.h"
#include "reader/event/payload.h"

#define JITTER_SHARE 32u /* a beat may be off by one part in this many of the period */
#define STEADY_BEATS 8u	 /* so many in a row make an interrupt a tick */
#define SURE_BEATS 16u	 /* after so many, a hole counts even if it happens to end in phase */
#define MOST_MISSTEPS 4u /* more irregular spacings in a row, and it is no tick any longer */
#define MOST_TICKS 4096u
#define MOST_OCCUPANTS 16u /* between a stretch's end and the late tick */
#define MOST_STRETCHES 4096u
#define STALLS_TO_BELIEVE 3u

struct tick {
	uint64_t irq;
	uint32_t cpu;
	uint32_t missteps;
	uint64_t last_ns;  /* 0: not seen since the last gap */
	uint64_t phase_ns; /* a time at which it was punctual */
	uint64_t period_ns;
	uint64_t beats;	 /* spacings of about that period */
	bool runs_empty; /* one of those did nothing, as no timer of a tickless kernel would */
	uint64_t sum_ns; /* of those */

	/* What held it up, while that awaits a tick in phase. */
	struct masked_stretch held;
	uint64_t late_ns; /* when the late one came, or 0 */
	bool off_phase;
	bool idle;
};

struct longest_hold {
	uint64_t cursor_ns;
	uint32_t seen;
	struct time_range range;
	enum holder holder;
};

static void add_stretch(struct history *history, const struct masked_stretch *stretch)
{
	struct masking *masking = &history->masking;
	struct cpu_masks *cpu = must(array_at(&masking->cpus, stretch->cpu));
	struct masked_stretch *items = cpu->stretches.items;

	if (items && cpu->stretches.count &&
	    items[cpu->stretches.count - 1].until_ns > stretch->from_ns)
		return;

	if (items && cpu->stretches.count == MOST_STRETCHES) {
		if (history->ageing)
			history->ageing(history->user);
		cpu->stretches.count /= 2;
		memcpy(items, items + MOST_STRETCHES / 2, MOST_STRETCHES / 2 * sizeof(*items));
	}
	*must(array_push(&cpu->stretches)) = *stretch;
	if (masking->found && !stretch->handler)
		masking->found(masking->user, stretch);
}

void masking_logged(struct history *history, const struct tb_record *record)
{
	const struct masked_section section = masked_section(trace_meta(history->trace), record);
	struct cpu_masks *cpu = must(array_at(&history->masking.cpus, record->cpu));
	const struct masked_stretch *last =
		cpu->stretches.count ? &cpu->stretches.items[cpu->stretches.count - 1] : NULL;
	bool continues = false;

	/* An idle loop masks interrupts around its sleep, and any of them still wakes it. */
	if (section.length_ns == TB_UNKNOWN ||
	    (!section.thread && !(record->kind & TB_ENTRY_IN_IRQ)))
		return;

	if (last && last->open && last->until_ns > section.begin_ns) {
		continues = true;
		cpu->stretches.count--;
	}
	add_stretch(history,
		    &(struct masked_stretch){ .from_ns = section.begin_ns,
					      .until_ns = record->time_ns,
					      .occupant = history->cpus.items[record->cpu].occupant,
					      .cpu = record->cpu,
					      .at_least = section.at_least,
					      .open = section.open,
					      .continues = continues,
					      .thread = section.thread,
					      .ip = section.ip,
					      .tick = TB_UNKNOWN });
}

void masking_irq_exit(struct history *history, const struct tb_record *record)
{
	const struct cpu_past *cpu = &history->cpus.items[record->cpu];
	struct masking *masking = &history->masking;

	if (masking->entered && masking->entered_at + 1 == history->entries &&
	    masking->entered->cpu == record->cpu)
		masking->entered->runs_empty = true;
	if (record->time_ns < cpu->latest.time_ns + LONG_MASK_NS ||
	    cpu->latest.holder != HOLDER_IRQ)
		return;
	add_stretch(history, &(struct masked_stretch){ .from_ns = cpu->latest.time_ns,
						       .until_ns = record->time_ns,
						       .occupant = cpu->occupant,
						       .cpu = record->cpu,
						       .handler = true,
						       .tick = TB_UNKNOWN });
}

/* NULL if it has not been seen, and `make` is false or there is no room. */
static struct tick *tick_of(struct masking *masking, uint32_t cpu, uint64_t irq, bool make)
{
	uint64_t key = map_mix(irq, cpu);
	struct tick *tick;

	for (; (tick = map_get(&masking->ticks, key)); key++)
		if (tick->irq == irq && tick->cpu == cpu)
			return tick;
	if (!make || masking->ticks.count == MOST_TICKS)
		return NULL;

	tick = must(map_make(&masking->ticks, key, sizeof(*tick)));
	tick->irq = irq;
	tick->cpu = cpu;
	return tick;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static uint64_t offset_ns(const struct tick *tick, uint64_t time_ns)
{
	return (time_ns - tick->phase_ns) % tick->period_ns;
}

static bool is_in_phase(const struct tick *tick, uint64_t time_ns)
{
	uint64_t offset = offset_ns(tick, time_ns);

	return earlier(offset, tick->period_ns - offset) <= tick->period_ns / JITTER_SHARE;
}

static bool keep_longest(void *user, const struct occupant *occupant, uint64_t ns)
{
	struct longest_hold *longest = user;

	if (ns > longest->range.until_ns - longest->range.from_ns) {
		longest->range = (struct time_range){ longest->cursor_ns - ns, longest->cursor_ns };
		longest->holder = occupant->holder;
	}
	longest->cursor_ns -= ns;
	return ++longest->seen < MOST_OCCUPANTS;
}

/*
 * Notes what held the tick up, if one occupant had the CPU for most of the time since it was due.
 */
static void suspect(struct history *history, struct tick *tick, uint64_t now_ns)
{
	uint64_t due_ns = tick->last_ns + tick->period_ns;
	uint64_t least_ns = later(LONG_MASK_NS, tick->period_ns / 4);
	struct window window = history_cpu_window(history, tick->cpu, due_ns);
	struct longest_hold longest = { .cursor_ns = now_ns };
	uint64_t held_ns;

	if (now_ns < due_ns + least_ns ||
	    elapsed_ns(trace_meta(history->trace), due_ns, now_ns) == TB_UNKNOWN)
		return;

	window.until_ns = now_ns;
	critical_path_occupants(history, &window, keep_longest, &longest);
	held_ns = longest.range.until_ns - longest.range.from_ns;
	if (longest.holder == HOLDER_UNKNOWN || held_ns < least_ns ||
	    held_ns < (now_ns - due_ns) / 4 * 3)
		return;

	tick->held = (struct masked_stretch){ .from_ns = longest.range.from_ns,
					      .until_ns = longest.range.until_ns,
					      .occupant = window.occupant,
					      .cpu = tick->cpu,
					      .at_least = true,
					      .thread = TB_UNKNOWN,
					      .ip = TB_UNKNOWN,
					      .tick = tick->irq,
					      .period_ns = tick->period_ns };
	tick->held.handler = longest.holder == HOLDER_IRQ;
	tick->late_ns = now_ns;
	tick->off_phase = !is_in_phase(tick, now_ns);
	tick->idle = longest.holder == HOLDER_IDLE;
}

/* Waking from a deep sleep takes the same time whenever it happens, but a host's stalls do not. */
static void count_stall(struct masking *masking, const struct tick *tick)
{
	uint64_t offset = offset_ns(tick, tick->late_ns);

	masking->stalls += distance(offset, masking->stall_offset_ns) > tick->period_ns / 8;
	masking->stall_offset_ns = offset;
}

static bool is_sure(const struct history *history, const struct tick *tick)
{
	return tick->beats >= SURE_BEATS && tick->runs_empty &&
	       !meta_has_muted(trace_meta(history->trace), TB_NAME_IRQ);
}

static void believe(struct history *history, struct tick *tick)
{
	if (tick->idle && tick->off_phase)
		count_stall(&history->masking, tick);
	else if (!tick->idle && !masking_cpu_stalls(history) &&
		 (tick->off_phase || is_sure(history, tick)))
		add_stretch(history, &tick->held);
	tick->late_ns = 0;
}

static void keep_time(struct tick *tick, uint64_t now_ns)
{
	uint64_t spacing_ns = now_ns - tick->last_ns;

	if (spacing_ns && distance(spacing_ns, tick->period_ns) <= tick->period_ns / JITTER_SHARE) {
		tick->sum_ns += spacing_ns;
		tick->period_ns = tick->sum_ns / ++tick->beats;
		tick->phase_ns = now_ns;
		tick->missteps = 0;
	} else if (tick->beats < STEADY_BEATS ||
		   (!tick->late_ns && ++tick->missteps > MOST_MISSTEPS)) {
		tick->period_ns = spacing_ns;
		tick->beats = 0;
		tick->sum_ns = 0;
		tick->runs_empty = false;
	}
}

void masking_irq(struct history *history, const struct tb_record *record)
{
	struct tick *tick = tick_of(&history->masking, record->cpu, record_irq(record), true);
	uint64_t now_ns = record->time_ns;

	if (!tick || now_ns < tick->last_ns)
		return;

	/* A timer that catches up fires once for each tick that was lost, and is then in phase. */
	if (tick->late_ns && now_ns - tick->late_ns > tick->period_ns / 2 * 3)
		tick->late_ns = 0;
	else if (tick->late_ns && is_in_phase(tick, now_ns))
		believe(history, tick);
	if (tick->beats >= STEADY_BEATS && !tick->late_ns &&
	    now_ns - tick->last_ns >= tick->period_ns + LONG_MASK_NS)
		suspect(history, tick, now_ns);

	if (tick->last_ns)
		keep_time(tick, now_ns);
	tick->last_ns = now_ns;
	history->masking.entered = tick;
	history->masking.entered_at = history->entries;
}

void masking_gap(struct masking *masking, const struct tb_gap *gap)
{
	struct tick *tick;

	for (size_t cursor = 0; (tick = map_next(&masking->ticks, &cursor));)
		if (gap->cpu == TB_ALL_CPUS || gap->cpu == tick->cpu)
			*tick = (struct tick){ .irq = tick->irq, .cpu = tick->cpu };
}

/* A tick that never came again counts only if a watchdog or a crash then froze the trace. */
static void judge_last_silence(struct history *history, struct tick *tick)
{
	const struct tb_header *header = &trace_meta(history->trace)->header;
	const struct tb_cpu_info *cpu = tb_trace_cpu(history->trace, tick->cpu);

	if (!(header->control & TB_CONTROL_FROZEN) || header->freeze_reason != TB_FREEZE_FAULT ||
	    !is_sure(history, tick) ||
	    cpu->last_ns < tick->last_ns + STEADY_BEATS * tick->period_ns)
		return;
	suspect(history, tick, cpu->last_ns);
	if (tick->late_ns && !tick->idle)
		believe(history, tick);
}

void masking_finish(struct history *history)
{
	struct tick *tick;

	for (size_t cursor = 0; (tick = map_next(&history->masking.ticks, &cursor));) {
		if (!tick->late_ns)
			judge_last_silence(history, tick);
		else if (tick->off_phase && tb_trace_cpu(history->trace, tick->cpu)->last_ns <
						    tick->late_ns + tick->period_ns)
			believe(history, tick);
	}
}

bool masking_cpu_stalls(const struct history *history)
{
	return trace_meta(history->trace)->header.pid ||
	       history->masking.stalls >= STALLS_TO_BELIEVE;
}

/* How many of the CPU's stretches begin before that time. */
static size_t count_before(const struct cpu_masks *cpu, uint64_t time_ns)
{
	size_t low = 0;

	for (size_t high = cpu->stretches.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (cpu->stretches.items[middle].from_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * A tick that is lost makes every timeout late. Any other interrupt is late only if it was pending.
 */
static bool held_up(const struct masked_stretch *stretch, const struct tick *tick, uint64_t irq,
		    uint64_t woken_ns)
{
	uint64_t length_ns = stretch->until_ns - stretch->from_ns;

	return stretch->tick == irq || woken_ns <= stretch->until_ns + length_ns / 8 ||
	       (tick && tick->beats >= STEADY_BEATS && length_ns >= 2 * tick->period_ns);
}

void masking_visit(struct history *history, const struct window *wait, uint32_t cpu, uint64_t irq,
		   void (*visit)(void *user, const struct window *masked), void *user)
{
	struct masking *masking = &history->masking;
	const struct tick *tick;

	if (cpu >= masking->cpus.count)
		return;
	tick = tick_of(masking, cpu, irq, false);

	for (size_t i = count_before(&masking->cpus.items[cpu], wait->until_ns); i--;) {
		const struct masked_stretch *stretch = &masking->cpus.items[cpu].stretches.items[i];

		if (stretch->until_ns <= wait->from_ns)
			return;
		if (held_up(stretch, tick, irq, wait->until_ns))
			visit(user, &(struct window){
					    .from_ns = later(stretch->from_ns, wait->from_ns),
					    .until_ns = earlier(stretch->until_ns, wait->until_ns),
					    .occupant = stretch->occupant });
	}
}

uint64_t masking_due_ns(const struct masking *masking, uint32_t cpu)
{
	uint64_t due_ns = TB_UNKNOWN;
	const struct tick *tick;

	for (size_t cursor = 0; (tick = map_next(&masking->ticks, &cursor));)
		if (tick->cpu == cpu && tick->beats >= STEADY_BEATS)
			due_ns = earlier(due_ns, tick->last_ns + tick->period_ns);
	return due_ns;
}

bool masking_is_undecided(const struct masking *masking)
{
	const struct tick *tick;

	for (size_t cursor = 0; (tick = map_next(&masking->ticks, &cursor));)
		if (tick->late_ns)
			return true;
	return false;
}

static void carry_masked_stretch(struct carrier *carrier, struct masked_stretch *stretch)
{
	CARRIES(struct masked_stretch);
	CARRY(carrier, stretch->from_ns, stretch->until_ns, stretch->handler, stretch->at_least,
	      stretch->open, stretch->continues);
	CARRY(carrier, stretch->thread, stretch->ip, stretch->tick, stretch->period_ns);
	CARRY_CPU(carrier, stretch->cpu);
	stretch->occupant = carry_link(carrier, stretch->occupant);
}

static void *carry_tick(struct carrier *carrier, void *user, uint64_t key, void *value)
{
	struct tick *tick = must(carry_object(carrier, value, sizeof(*tick)));
	struct masking *masking = user;

	CARRIES(struct tick);
	(void)key;
	CARRY(carrier, tick->irq, tick->missteps, tick->last_ns, tick->phase_ns, tick->period_ns,
	      tick->beats, tick->runs_empty, tick->sum_ns);
	CARRY(carrier, tick->late_ns, tick->off_phase, tick->idle);
	CARRY_CPU(carrier, tick->cpu);
	if (tick->late_ns)
		carry_masked_stretch(carrier, &tick->held);
	carry_require(carrier, (!tick->beats && !tick->late_ns) ||
				       (tick->period_ns && tick->beats <= tick->sum_ns &&
					tick->sum_ns < INT64_MAX));
	if (carry_number(carrier, tick == masking->entered))
		masking->entered = tick;
	return tick;
}

/* Of the stretches that have ended, only a CPU's last bears on what is to come. */
void masking_carry(struct carrier *carrier, struct masking *masking)
{
	size_t cpus = (size_t)carry_below(carrier, masking->cpus.count, carried_cpus(carrier) + 1);

	CARRIES(struct masking);
	CARRIES(struct cpu_masks);
	NOT_CARRIED(masking->found, masking->user);
	CARRY(carrier, masking->entered_at, masking->stalls, masking->stall_offset_ns);
	if (carrier->loading)
		masking->entered = NULL;
	carry_map(carrier, &masking->ticks, carry_tick, masking, free);

	for (size_t index = 0; index < cpus || index < masking->cpus.count; index++) {
		struct cpu_masks *cpu = must(array_at(&masking->cpus, index));
		size_t count = carrier->own ? cpu->stretches.count : cpu->stretches.count > 0;

		count = index < cpus ? (size_t)carry_below(carrier, count, MOST_STRETCHES + 1) : 0;
		if (carrier->loading) {
			must(array_reserve(&cpu->stretches, count));
			cpu->stretches.count = count;
		}
		for (size_t i = cpu->stretches.count - count; i < cpu->stretches.count; i++)
			carry_masked_stretch(carrier, &cpu->stretches.items[i]);
	}
}

void masking_free(struct masking *masking)
{
	for (size_t i = 0; i < masking->cpus.count; i++)
		free(masking->cpus.items[i].stretches.items);
	free(masking->cpus.items);
	map_free(&masking->ticks, free);
}
