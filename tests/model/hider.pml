/* Hiding any one entry: mark() in runtime/inspect.c, and region_hide() in reader/source/buffer/region.c. */

inline hide()
{
	promise(HIDES_THAT_ONE, (word_of(next, SEAL) & ~HIDDEN) == written[next]);
	hidden_number = next
}

active proctype hider() UNLESS_STOPPED
{
	short copy[WORDS];
	byte next, todo;

	atomic { select (next : 0 .. WRITES - 1) };
	do
	:: each_word(load_word);
	   if
	   :: !WHOLE(copy, next) -> break
#if defined(BUG_HIDE_BY_STORE)
	   :: d_step { WHOLE(copy, next) -> hide(); store(word_of(next, SEAL), copy[SEAL] | HIDDEN) };
	      break
#elif defined(BUG_HIDE_BY_OR)
	   :: d_step {
		WHOLE(copy, next) ->
		hidden_number = next;
		store(word_of(next, SEAL), word_of(next, SEAL) | HIDDEN)
	      };
	      break
#else
	   :: d_step {
		WHOLE(copy, next) && word_of(next, SEAL) != copy[SEAL] ->
		reached(hide_too_late);
		forget(copy)
	      }
	   :: d_step {
		WHOLE(copy, next) && word_of(next, SEAL) == copy[SEAL] ->
		hide();
		store(word_of(next, SEAL), copy[SEAL] | HIDDEN)
	      };
	      break
#endif
	   fi
	od;
	skip;
	d_step { forget(copy); next = 0 }
}
