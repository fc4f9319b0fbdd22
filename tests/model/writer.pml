/*
 * A writer: reserve() and commit() in runtime/ring.c. The fast path, tb_ring_try(), takes the same
 * steps, and gives up where they would count a drop or write a note.
 */

#ifdef NESTED
#define UNLESS_INTERRUPTED provided (busy < 2 * ME)
#else
#define UNLESS_INTERRUPTED UNLESS_STOPPED
#endif

#ifdef BUG_LOCK
bit locked;
#endif

#define won_swap() overtaken = busy & ~ME

/* A try may fail only because another writer's has succeeded. */
inline lost_swap()
{
	promise(NEVER_WAITS, overtaken & ME);
	overtaken = overtaken & ~ME
}

inline store_word(word)
{
	reached_if(word_of(first, NUMBER) > first, lapped_writer);
	store(word_of(first, word), entry[word]);
	entry[word] = 0
}

/* Fills slot `first`, and seals it (C). */
inline commit(type, payload)
{
	d_step {
		entry[NUMBER] = first;
		entry[KIND] = type | tsc << 3;
		entry[PAYLOAD] = payload;
		entry[SEAL] = HASH(entry);
		written[first] = entry[SEAL]
	};
	each_word(store_word);
	first++
}

/* G: tb_count(). */
inline count_drop()
{
#if defined(MASKED)
	do
	:: d_step { noted = dropped; first = head };
	   masked_cas(DROPPED_WORD, dropped, noted, noted + slots);
	   if
	   :: d_step { !swapped -> reached(drops_raced); lost_swap() }
	   :: d_step { swapped -> head_at_drop[noted + slots] = first; won_swap() }; break
	   fi
	od;
#elif !defined(BUG_NO_DROP_COUNT)
	do
	:: noted = dropped;
	   if
#ifdef BUG_PLAIN_DROP_COUNT
	   :: d_step { true ->
#else
	   :: d_step { dropped != noted -> reached(drops_raced); lost_swap() }
	   :: d_step { dropped == noted ->
#endif
		store(dropped, noted + slots);
		head_at_drop[dropped] = head;
		won_swap()
	      };
	      break
	   fi
	od;
#endif
	slots = 0
}

inline won_head()
{
	won = true;
	won_swap();
	offered = offered + resumes;
	drops_before[first + resumes] = drops_at_call;
	drops_at_call = 0;
	reached_if(busy & (ME - 1), won_inside_another_write)
}

#ifdef OWNED
#include "owner.pml"
#endif

inline locked_swap()
{
	d_step {
		if
		:: head != first -> reached(lost_race); lost_swap()
		:: else -> store(head, first + resumes + slots); won_head()
		fi
	}
}

/* B. */
inline swap_head()
{
#if defined(MASKED)
	masked_cas(HEAD_WORD, head, first, first + resumes + slots);
	d_step {
		if
		:: !swapped -> reached(lost_race); lost_swap()
		:: else -> won_head()
		fi
	}
#elif defined(BUG_PLAIN_HEAD)
	d_step { store(head, first + resumes + slots); won_head() }
#elif defined(OWNED)
	if
	:: swap_as_owner(first + resumes + slots)
	:: share(); locked_swap()
	fi
#else
	locked_swap()
#endif
}

/* One turn of the loop in reserve(). It ends with `won`, with no slots, or with a lost race. */
inline try_to_reserve()
{
#if defined(BUG_CLOCK_BEFORE_HEAD)
	tsc = clock;
	first = head;
#elif defined(BUG_CLOCK_AFTER_SWAP)
	first = head;
#elif defined(BUG_STALE_RETRY)
	tsc = clock;
#else
	first = head; /* A */
	tsc = clock;
#endif

#ifdef DISCARD
	noted = dropped; /* E */
#ifndef BUG_NO_NOTE
	resumes = noted != reported;
#endif
	if /* D */
#if defined(BUG_NO_TAIL)
	:: true ->
#elif defined(BUG_WAIT_FOR_ROOM)
	:: first + resumes + slots - tail <= SLOTS ->
#else
	:: d_step { first + resumes + slots - tail > SLOTS -> first = 0; tsc = 0; resumes = 0 };
	   count_drop()
	:: else ->
#endif
	   swap_head()
	fi
#else
	swap_head()
#endif
}

/* An entry's payload is the number of its first slot, so that no two are alike. */
inline fill()
{
#ifdef BUG_CLOCK_AFTER_SWAP
	tsc = clock;
#endif
	if
	:: resumes -> commit(RESUME, noted); d_step { store(reported, noted); noted = 0 } /* F */
	:: else
	fi;
	if
	:: slots == 1 -> commit(PLAIN, first)
	:: else -> commit(MORE, first); commit(CONTINUES, first - 1)
	fi
}

inline call(length)
{
	calls < WRITES;
	calls++;
	slots = length;
	offered = offered + length;
	busy = busy | ME;
	drops_at_call = dropped
}

active [WRITERS] proctype writer() UNLESS_INTERRUPTED
{
	short entry[WORDS];
	byte first, slots, noted, todo, drops_at_call;
	bit tsc, resumes, won;
#ifdef MASKED
	byte copied;
	bit swapped;
#endif

end:	do
	:: if
	   :: d_step { call(1) }
#ifdef LONG
	   :: d_step { call(2) }
#endif
	   fi;
#ifdef BUG_LOCK
	   d_step { !locked -> locked = true };
#endif
	   do
	   :: slots && !won -> try_to_reserve()
	   :: won -> fill(); break
	   :: !slots -> break
	   od;
#ifdef BUG_LOCK
	   locked = false;
#endif
	   skip;
	   d_step {
#ifdef MASKED
		swapped = 0;
#endif
		busy = busy & ~ME;
		overtaken = overtaken & ~ME;
		first = 0; slots = 0; noted = 0; drops_at_call = 0; tsc = 0; resumes = 0; won = 0
	   }
	od
}
