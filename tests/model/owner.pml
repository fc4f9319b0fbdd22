/*
 * The swap that is atomic on one CPU alone: runtime/port/hosted/owner.c, and the simpler forms of
 * the module and of bare metal. Any writer may take the ring's CPU from another at any step, and
 * any try may come from a thread that is bound, stepped or without rseq.
 */
#define SHARED 0
#define NONE_YET 1
#define OWN_CPU 2
#define LEAVING 3

byte owner = NONE_YET;
byte sequence; /* the bit of the writer that is in a sequence on the ring's CPU, or 0 */

/* The kernel sends a writer that has lost the CPU out of its sequence. */
#ifdef BUG_NO_RESTART
#define UNDISTURBED true
#else
#define UNDISTURBED (sequence == ME)
#endif

#define leave_sequence() sequence = sequence & ~ME
#define restart_if_disturbed d_step { !UNDISTURBED -> reached(restarted) }

inline compare_and_store(value)
{
	if
	:: restart_if_disturbed
	:: d_step { UNDISTURBED && head != first -> leave_sequence(); reached(lost_race); lost_swap() }
	:: UNDISTURBED && head == first ->
	   if
	   :: restart_if_disturbed
	   :: d_step { UNDISTURBED -> store(head, value); leave_sequence(); reached(unlocked_swap); won_head() }
	   fi
	fi
}

/* tb_hosted_swap_as_owner(), after the claim. */
inline swap_as_owner(value)
{
	d_step { owner = (owner == NONE_YET -> OWN_CPU : owner) };
#ifdef BUG_OWNER_BEFORE_SEQUENCE
	if
	:: owner == OWN_CPU -> sequence = ME; compare_and_store(value)
	:: else
	fi
#else
	if
	:: d_step { owner == OWN_CPU -> sequence = ME }; compare_and_store(value)
	:: d_step { owner != OWN_CPU -> sequence = 0 }
	fi
#endif
}

inline share()
{
	if
	:: d_step { owner == SHARED || owner == NONE_YET -> owner = SHARED }
#ifdef BUG_NO_LEAVING
	:: d_step { owner == OWN_CPU -> owner = SHARED }; sequence = 0
#else
	:: d_step { owner == OWN_CPU || owner == LEAVING -> reached_if(sequence, left_in_mid_swap); owner = LEAVING };
#ifndef BUG_NO_VISIT
	   sequence = 0;
#endif
	   owner = SHARED
#endif
	fi
}
