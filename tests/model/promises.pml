/* The five promises, and what discard mode, hiding and the history add. -DONLY=NAME checks just one. */
#define NEVER_WAITS 1
#define READ_ONLY 2
#define NEVER_TORN 3
#define ONCE_OR_LOST 4
#define TIME_FORWARD 5
#define KEEPS_OLDEST 6
#define HIDES_THAT_ONE 7
#define KEEPS_HISTORY 8

#ifdef ONLY
#define promise(name, condition) assert(name != ONLY || (condition))
#else
#define promise(name, condition) assert(condition)
#endif

/* Tells the test that the search came by here. The flag is no part of the model's state. */
#define reached(name) c_code { static int told; if (!told) { told = 1; puts("reached " #name); } }
#define reached_if(condition, name) if :: (condition) -> reached(name) :: else fi
