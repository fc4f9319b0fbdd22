/*
 * The swap of a core with no atomic instruction: tb_masked_cas() in arch/generic/tb_masked_cas.h.
 * Of the two nested writers the second is the NMI, which the mask does not hold off.
 */

#define HEAD_WORD 1
#define DROPPED_WORD 2

/* struct tb_masked_swap */
byte announced, found, latest;
bit swap_overtaken;

/* The handler loses a try to a stale word, but only the one in which it also repairs the word. */
inline repair(word)
{
	if
	:: word != latest -> reached(stale_word); store(word, latest); overtaken = overtaken | ME
	:: else
	fi
}

/* Only a reader can run between these steps, and it loads one word at a time. */
inline swap_nested(name, word, old, value)
{
#ifndef BUG_NO_REPAIR
	d_step {
		if
		:: swap_overtaken && announced == HEAD_WORD -> repair(head)
		:: swap_overtaken && announced == DROPPED_WORD -> repair(dropped)
		:: else
		fi
	};
#endif
	d_step {
		swapped = word == old;
		if
		:: swapped -> store(word, value)
		:: else
		fi;
		if
		:: swapped && announced == name ->
			found = (swap_overtaken -> found : old);
			latest = value;
			swap_overtaken = true
		:: else
		fi
	}
}

inline put_back(word)
{
#ifndef BUG_NO_PUT_BACK
	do
	:: copied = latest;
	   d_step { store(word, copied) };
	   if
#ifdef BUG_PUT_BACK_ONCE
	   :: d_step { true -> copied = 0 }; break
#else
	   :: d_step { copied == latest -> copied = 0 }; break
	   :: d_step { copied != latest -> reached(put_back_twice); copied = 0 }
#endif
	   fi
	od
#else
	skip
#endif
}

inline swap_announced(word, old, value)
{
	swapped = word == old;
	swapped = swapped && !swap_overtaken;
	if
	:: swapped ->
		d_step { store(word, value) };
		if
		:: swap_overtaken ->
			put_back(word);
			skip;
			d_step {
				swapped = found == value;
				reached_if(swapped, nmi_after_the_store);
				reached_if(!swapped, nmi_before_the_store)
			}
		:: else
		fi
	:: else
	fi
}

/* Sets `swapped`. */
inline masked_cas(name, word, old, value)
{
	if
#ifdef BUG_MASK_ALONE
	:: swapped = word == old;
	   if
	   :: d_step { swapped -> store(word, value) }
	   :: else
	   fi
#else
	:: announced -> swap_nested(name, word, old, value)
	:: else ->
		d_step { swap_overtaken = false; found = 0; latest = 0 };
		announced = name;
		swap_announced(word, old, value);
		announced = 0
#endif
	fi
}
