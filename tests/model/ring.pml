/*
 * A model of one ring, for Spin: the memory, the properties and the sizes. docs/architecture.md says how
 * to run it. The letters are those of runtime/ring.h.
 *
 * A d_step holds at most one access to the region, so others can run between any two. A switch
 * whose name starts with BUG_ removes or misplaces one step, and must make a property fail.
 */

#ifndef SLOTS
#define SLOTS 2
#endif
#ifndef WRITERS
#define WRITERS 2
#endif
#ifndef WRITES
#define WRITES 3 /* shared among the writers in every possible way */
#endif
#ifndef READERS
#define READERS 1
#endif

/*
 * DISCARD   discard mode, in which the first reader is the drain
 * TIMED     the clock moves
 * LONG      any entry may take two slots
 * HIDE      any one entry may be hidden
 * NESTED    the writers are interrupt levels of one CPU; otherwise they interleave freely
 * MASKED    with NESTED: the core has no atomic instruction, and the second writer is its NMI
 * OWNED     a swap is a plain load and store in a restartable sequence, until the ring is shared
 * STOPS     at any moment all but one writer may stop, readers too
 * SHUFFLED  the words of a slot are stored, and loaded, in any order
 */

#include "promises.pml"

/* The words of a slot. KIND holds the clock too. */
#define NUMBER 0
#define KIND 1
#define PAYLOAD 2
#define SEAL 3
#define WORDS 4
#define ALL_WORDS 15

#define PLAIN 1
#define MORE 2 /* the first of two slots */
#define CONTINUES 3
#define RESUME 4
#define TYPE(kind) ((kind) & 7)
#define TIME(kind) ((kind) >> 3)

/* A hash without collisions. */
#define HASH(slot) (slot[NUMBER] | slot[KIND] << 4 | slot[PAYLOAD] << 8)
#define HIDDEN 4096
#define MAX_NUMBERS 10

/* The region. */
short memory[SLOTS * WORDS];
byte head, tail, dropped, reported;
#define word_of(number, word) memory[(number) % SLOTS * WORDS + (word)]

/* Any step back of a real clock crosses some value, so one bit that rises at any time will do. */
bit clock;

/* What really happened. Only the properties and the schedule look at these. */
short written[MAX_NUMBERS];	/* the hash of what each number was given */
byte drops_before[MAX_NUMBERS]; /* the count of drops when its write was called */
byte head_at_drop[MAX_NUMBERS]; /* the head when the count of drops reached each value */
byte offered;			/* slots that writers have asked for, notes included */
byte calls;
byte busy;	/* a bit for each writer that is inside a call */
byte overtaken; /* a bit for each writer since whose last try another has won a swap */
byte alone;	/* the bit of the only writer that may run, or 0 */
byte hidden_number = MAX_NUMBERS;

/* Processes are numbered in the order of their declaration: writers, readers, the rest. */
#define ME (1 << _pid)
#define IS_READER (_pid >= WRITERS && _pid < WRITERS + READERS)
#ifdef DISCARD
#define IS_DRAIN (_pid == WRITERS)
#else
#define IS_DRAIN false
#endif

#ifdef STOPS
#define UNLESS_STOPPED provided (!alone || alone == ME)
#else
#define UNLESS_STOPPED
#endif

/* Every store to the region. */
#define store(place, value) promise(READ_ONLY, !IS_READER || IS_DRAIN); place = value

/* Runs access(word) on each word of a slot, a step each. `todo` has a bit for those left. */
#ifdef SHUFFLED
#define any_word(access, word) \
	d_step { todo & 1 << word -> access(word); todo = todo & ~(1 << word) }
#define each_word(access) \
	todo = ALL_WORDS; \
	do \
	:: any_word(access, NUMBER) \
	:: any_word(access, KIND) \
	:: any_word(access, PAYLOAD) \
	:: any_word(access, SEAL) \
	:: !todo -> break \
	od; \
	skip
#else
#define each_word(access) \
	d_step { access(NUMBER) }; \
	d_step { access(KIND) }; \
	d_step { access(PAYLOAD) }; \
	d_step { access(SEAL) }
#endif

/* Dead values are zeroed, here and elsewhere, so that they do not tell equal states apart. */
#define forget(slot) slot[NUMBER] = 0; slot[KIND] = 0; slot[PAYLOAD] = 0; slot[SEAL] = 0

#ifdef MASKED
#include "masked.pml"
#endif
#include "writer.pml"
#include "reader.pml"
#ifdef HIDE
#include "hider.pml"
#endif

#ifdef TIMED
active proctype time()
{
	clock = 1
}
#endif

#ifdef STOPS
/* Stops all but one writer, wherever they are. That one must still finish its call. */
active proctype stopper()
{
	byte w;

end:	do
	:: atomic { busy -> select (w : 0 .. WRITERS - 1); alone = 1 << w; w = 0 };
	   if
	   :: d_step { !(busy & alone) -> reached_if(busy, others_stopped); alone = 0 }
	   :: timeout -> promise(NEVER_WAITS, false); alone = 0
	   fi
	od
}
#endif
