/*
 * Linux has changed its task states. Until 4.14, bit 0x40 was a dead task, and the mark of a
 * preempted one climbed from 0x200 to 0x1000 as states were added below it. Since then 0x40 is a
 * parked thread, 0x80 an idle one, and the mark is 0x100. trace-cmd long went on printing those two
 * by their old letters, x and W.
 */
#include "reader/source/import/ftrace/state.h"

#include <stdlib.h>
#include <tbuf/reader.h>

#define STATE_LETTERS "SDTtZXxI" /* of the low bits, from the lowest */
#define STATE_BITS 0xffu
#define RECENT_IDLE 0x80u
#define RECENT_PREEMPTED 0x100u
#define OLD_IDLE 0x402u

/* NuttX 10 prints no priorities. A number out of range makes them unknown. */
static bool parse_switch_without_priorities(const char *body, struct field *fields)
{
	if (!pattern_match(body,
			   "prev_comm=%n prev_pid=%d prev_state=%w ==> next_comm=%n next_pid=%d",
			   fields))
		return false;

	memmove(&fields[PREV_STATE], &fields[PREV_PRIO],
		(NEXT_PRIO - PREV_STATE) * sizeof(*fields));
	fields[PREV_PRIO] = fields[NEXT_PRIO] = (struct field){ .number = INT64_MAX };
	return true;
}

bool ftrace_parse_switch(const char *body, struct field *fields)
{
	return pattern_match(body,
			     "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%w ==> "
			     "next_comm=%n next_pid=%d next_prio=%d%*",
			     fields) ||
	       pattern_match(body,
			     "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%w "
			     "next_comm=%n next_pid=%d next_prio=%d%*",
			     fields) ||
	       pattern_match(body, "%n:%d [%d] %w ==> %n:%d [%d]%*", fields) ||
	       parse_switch_without_priorities(body, fields);
}

void state_learn(struct state_dialect *dialect, const struct field *state)
{
	uint64_t bits = is_digit(*state->text) ? strtoull(state->text, NULL, 0) : 0;

	if (field_is(state, "I") || field_is(state, "W") || bits == RECENT_IDLE ||
	    bits == RECENT_PREEMPTED)
		dialect->recent = true;
	if (!(bits & STATE_BITS) && bits > dialect->preempted_bit)
		dialect->preempted_bit = bits;
}

static uint32_t decode_letter(const struct state_dialect *dialect, char letter)
{
	switch (letter) {
	case 'R':
		return TB_PREEMPTED;
	case 'S':
		return TB_WAIT_SLEEP;
	case 'D':
		return TB_WAIT_UNINTERRUPTIBLE;
	case 'T':
	case 't':
	case 'P':
		return TB_WAIT_SUSPENDED;
	case 'X':
	case 'Z':
		return TB_EXITED;
	case 'x':
		return dialect->recent ? TB_WAIT_SUSPENDED : TB_EXITED;
	case 'I':
	case 'K':
	case 'N':
	case 'W':
		return TB_WAIT;
	default:
		return TB_UNKNOWN_STATE;
	}
}

static uint32_t decode_bits(const struct state_dialect *dialect, uint64_t bits)
{
	if (!bits || bits == dialect->preempted_bit)
		return TB_PREEMPTED;
	if (!(bits & STATE_BITS) || bits == OLD_IDLE)
		return TB_WAIT;
	return decode_letter(dialect, STATE_LETTERS[__builtin_ctzll(bits)]);
}

uint32_t state_decode(const struct state_dialect *dialect, const struct field *state)
{
	if (is_digit(*state->text))
		return decode_bits(dialect, strtoull(state->text, NULL, 0));

	/* Old kernels print a preempted thread's pending state, followed by a plus. */
	if (state->text[state->length - 1] == '+')
		return TB_PREEMPTED;
	return field_is(state, "D|N") ? TB_WAIT : decode_letter(dialect, *state->text);
}
