/*
 * A reader that follows the ring until the writers are done: pull_ring() and pull_doubtful() in
 * reader/source/buffer/buffer.c, and assemble() in slots.c. It has no clock, so it may give up on an
 * unsealed slot at any look, or wait for any length of time.
 */

#define OLDEST(head) (head > SLOTS -> head - SLOTS : 0)
#define NEWEST(seen) (head > seen -> head : seen) /* a head that has gone back is not taken */
#define SEALED(slot) (slot[KIND] && HASH(slot) == (slot[SEAL] & ~HIDDEN))

#ifdef MASKED
#define HEAD_IS_STALE (announced == HEAD_WORD && swap_overtaken && head != latest)
#else
#define HEAD_IS_STALE false
#endif

#if defined(BUG_NO_SEAL)
#define WHOLE(slot, number) (slot[KIND] && slot[NUMBER] == number)
#elif defined(BUG_NO_NUMBER)
#define WHOLE(slot, number) SEALED(slot)
#else
#define WHOLE(slot, number) (slot[NUMBER] == number && SEALED(slot))
#endif

inline load_word(word)
{
	copy[word] = word_of(next, word)
}

inline count_lost(count)
{
	accounted = accounted + (count);
	has_gap = has_gap || (count)
}

/* An entry is delivered whole or not at all. */
inline abandon()
{
	reached_if(open, half_an_entry);
	count_lost(open != 0);
	open = 0
}

inline lose(count)
{
#ifndef BUG_NO_ABANDON
	abandon();
#endif
#ifndef BUG_NO_LOSS_COUNT
	count_lost(count);
#endif
	next = next + count
}

inline lose_overwritten(count)
{
	reached(overwritten);
	promise(KEEPS_OLDEST, !IS_DRAIN);
	lose(count)
}

/* A drop's place is behind every slot that was reserved before it, as far as the head told. */
inline note_drops(count)
{
	if
	:: count > told -> promise(ONCE_OR_LOST, head_at_drop[count] <= next || stale_head); told = count
	:: else
	fi
}

/* The checks on a slot that the reader has accepted. */
inline judge()
{
	promise(NEVER_TORN, HASH(copy) == written[copy[NUMBER]]);
	promise(ONCE_OR_LOST, copy[NUMBER] == next);

	/* A drop is told before any later entry, unless its note is itself in a gap. */
	promise(ONCE_OR_LOST, told >= drops_before[next] || has_gap);

	promise(TIME_FORWARD, TIME(copy[KIND]) >= last_time);
	reached_if(next && !has_gap && TIME(copy[KIND]) > last_time, time_passed);
	last_time = TIME(copy[KIND]);

	promise(HIDES_THAT_ONE, !(copy[SEAL] & HIDDEN) || next == hidden_number);
	promise(HIDES_THAT_ONE, copy[SEAL] & HIDDEN || !was_hidden);
	reached_if(copy[SEAL] & HIDDEN, hidden_entry);
	reached_if(next >= SLOTS, second_lap)
}

/* `open` is one more than the payload of an entry that awaits its second slot, or 0. */
inline assemble()
{
	if
	:: TYPE(copy[KIND]) == PLAIN -> abandon(); accounted++
	:: TYPE(copy[KIND]) == MORE -> abandon(); open = copy[PAYLOAD] + 1
	:: TYPE(copy[KIND]) == RESUME ->
		reached_if(copy[PAYLOAD] > told, drop_in_a_note);
		abandon();
		note_drops(copy[PAYLOAD]);
		accounted++
	:: TYPE(copy[KIND]) == CONTINUES && open ->
		reached(long_entry);
		promise(NEVER_TORN, copy[PAYLOAD] + 1 == open);
		accounted = accounted + 2;
		open = 0
	:: else -> count_lost(1)
	fi;
	next++
}

inline pull_doubtful()
{
	if /* R */
	:: d_step {
		OLDEST(head) > next ->
		now = (OLDEST(head) < end -> OLDEST(head) : end) - next;
		lose_overwritten(now);
		now = 0
	   }
	:: d_step { OLDEST(head) <= next -> reached(gave_up); lose(1) }
	:: OLDEST(head) <= next
	fi
}

inline pull_slot()
{
#ifdef BUG_EARLY_TAIL
	d_step { store(tail, next + 1) };
#endif
#ifdef HIDE
	was_hidden = next == hidden_number;
#endif
	each_word(load_word);
	if
	:: d_step { WHOLE(copy, next) -> judge(); assemble(); forget(copy); was_hidden = 0 }
	:: d_step {
		!WHOLE(copy, next) ->
		reached_if(copy[NUMBER] == next && copy[SEAL] && copy[KIND], torn_with_right_number);
		forget(copy);
		was_hidden = 0
	   };
	   pull_doubtful()
	fi
}

/* `last`: no writer will write again, so these counts are final. */
inline recount()
{
#if defined(BUG_DROPS_AFTER_HEAD)
	d_step { last = calls == WRITES && !busy; end = NEWEST(end) };
	drops = dropped
#elif defined(DISCARD)
	d_step { last = calls == WRITES && !busy; drops = dropped }; /* Q */
	d_step { stale_head = HEAD_IS_STALE; end = NEWEST(end) } /* R */
#else
	d_step { last = calls == WRITES && !busy; end = NEWEST(end) } /* R */
#endif
#ifdef BUG_DROPS_AT_ONCE
	; d_step { note_drops(drops) }
#endif
}

/* T. With no clear in the model nothing else moves the tail, so the swap cannot fail. */
inline free_slots()
{
#ifdef DISCARD
	if
#ifdef BUG_LOOKER_FREES
	:: true ->
#else
	:: !IS_DRAIN
	:: else ->
#endif
	   d_step { store(tail, next) }
	fi
#else
	skip
#endif
}

active [READERS] proctype reader() UNLESS_STOPPED
{
	short copy[WORDS];
	byte next, end, now, drops, open, todo;
	byte accounted; /* slots delivered or lost */
	byte told;	/* drops */
	bit has_gap, last, last_time, was_hidden, stale_head;

	do
	:: d_step { next < OLDEST(end) -> now = OLDEST(end) - next; lose_overwritten(now); now = 0 }
	:: next >= OLDEST(end) && next < end -> pull_slot(); free_slots()
	:: d_step { next >= end && !last -> note_drops(drops) }; recount()
	:: next >= end && last -> break
	od;

	skip;
	d_step {
		reached_if(drops > told, drop_at_the_end);
		note_drops(drops);
		abandon();
		promise(ONCE_OR_LOST, offered == accounted + told);
		reached_if(!has_gap && !told, all_delivered)
	}
}
