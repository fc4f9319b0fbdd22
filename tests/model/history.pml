/*
 * A model of the packer, for Spin: runtime/history.c, runtime/block_encode.c and tb_block_verify().
 *
 * It rests on what ring.pml shows, that a copy of a slot is either whole or refused, so here a slot
 * is copied in one step. Each store to the history is a step of its own, and between any two steps a
 * debugger may halt the target and decode a dump. A switch whose name starts with BUG_ removes or
 * misplaces one step. With DISCARD, a drain frees the blocks.
 */
#include "promises.pml"

#ifndef WRITES
#define WRITES 5
#endif
#define WRITERS 2
#define SLOTS 2
#define BLOCKS 2
#define ROOM 2	/* records in a block */
#define LEAST 1 /* slots that wait before a writer packs, */
#define MOST 2	/* and the most that it packs */

/* An entry is of kind 1 or 2, and there is one site, so sites are both reused and lacking. */
#define BY_SITE 3	  /* a record is this, a kind, */
#define LOSS(count) (3 + (count)) /* or this */
#define IS_LOSS(record) ((record) > BY_SITE)

/* A hash without collisions. */
#define CHECK_START(number) (1 + (number))
#define CHECK_NEXT(check, word) ((check) * 16 + (word))

/* The ring. A slot's number is one more than its entry's, and 0 while it is being written. */
byte head, tail;
byte slot_number[SLOTS], slot_kind[SLOTS];

/* The history. */
byte first[BLOCKS], fill[BLOCKS], records[BLOCKS * ROOM];
short check[BLOCKS];
byte site_kind, site_epoch, drained;

/* struct tb_packer, and the variables of the lock's holder. */
bit busy;
byte next, newest = BLOCKS - 1, opened;

/* The truth, which the target does not have. */
byte written[WRITES];
byte kept_from; /* where the oldest block begins that has not been given up */

#define AFTER(block) (((block) + 1) % BLOCKS)
#define HAS_ROOM (opened && fill[newest] < ROOM)
#ifdef BUG_REUSE_SITE
#define SITE_IS_FREE (!site_kind || opened - site_epoch >= BLOCKS - 1)
#else
#define SITE_IS_FREE (!site_kind || opened - site_epoch >= BLOCKS)
#endif

#if defined(DISCARD) && !defined(BUG_NO_TAIL)
#define MAY_OPEN (!fill[AFTER(newest)] || first[AFTER(AFTER(newest))] <= drained)
#else
#define MAY_OPEN true
#endif

inline open_block()
{
	d_step {
		newest = AFTER(newest);
		if
		:: fill[newest] -> reached(recycled); kept_from = first[AFTER(newest)]
		:: else
		fi;
#ifdef DISCARD
		promise(KEEPS_OLDEST, kept_from <= drained);
#endif
		fill[newest] = 0
	};
	first[newest] = next;
	d_step { check[newest] = CHECK_START(next); opened++ }
}

/* Sets `record`. */
inline choose_site()
{
	d_step {
		if
		:: site_kind != kind && SITE_IS_FREE ->
			reached_if(site_kind, site_reused);
			site_kind = kind
		:: else
		fi;
		if
		:: site_kind == kind -> site_epoch = opened; record = BY_SITE
		:: else -> reached(no_site); record = kind
		fi
	}
}

/* `word` is what the check takes in, and `count` how many numbers the record accounts for. */
inline commit_record(word, count)
{
	d_step { records[newest * ROOM + fill[newest] % ROOM] = record };
#ifdef BUG_CHECK_BEFORE_FILL
	check[newest] = CHECK_NEXT(check[newest], word);
	fill[newest]++;
#else
	fill[newest]++;
	check[newest] = CHECK_NEXT(check[newest], word);
#endif
	d_step { next = next + count; record = 0; kind = 0; lost = 0 }
}

/* Sets `kind` for a whole slot, `lost` for what is to be given up, or neither. */
inline look_at_next()
{
	d_step {
#ifdef BUG_NO_SEAL
		kind = slot_kind[next % SLOTS]
#else
		kind = (slot_number[next % SLOTS] == next + 1 -> slot_kind[next % SLOTS] : 0)
#endif
	};
	d_step {
		if
		:: !kind && head - next > SLOTS -> reached(overwritten); lost = head - next - SLOTS
		:: !kind && head - next == SLOTS -> reached(stalled_writer); lost = 1
		:: else
		fi
	}
}

inline pack_slots()
{
	do
	:: next >= head || packed == MOST -> break
	:: else ->
		look_at_next();
		if
		:: !kind && !lost -> break
		:: (kind || lost) && !HAS_ROOM && !MAY_OPEN -> reached(history_full); break
		:: (kind || lost) && !HAS_ROOM && MAY_OPEN -> open_block()
		:: else
		fi;
		if
		:: kind -> choose_site(); commit_record(kind, 1)
#ifdef BUG_NO_LOSS_COUNT
		:: else -> d_step { next = next + lost; lost = 0 }
#else
		:: else -> record = LOSS(lost); commit_record(LOSS(lost), lost)
#endif
		fi;
		packed++
	od;
	skip;
	d_step { packed = 0; kind = 0; lost = 0; tail = next }
}

#ifdef DISCARD
#define HAS_SLOT (head - tail < SLOTS)
#else
#define HAS_SLOT true
#endif

active [WRITERS] proctype writer()
{
	byte number, kind, lost, record, packed;

end:	do
	:: head < WRITES ->
		if
		:: atomic {
			head < WRITES && HAS_SLOT ->
			number = head;
			head++;
			slot_number[number % SLOTS] = 0;
			if
			:: written[number] = 1
			:: written[number] = 2
			fi
		   };
		   d_step {
			slot_kind[number % SLOTS] = written[number];
			slot_number[number % SLOTS] = number + 1;
			number = 0
		   }
		:: else
		fi;

		if
#ifdef BUG_NO_LOCK
		:: head - next >= LEAST -> pack_slots()
#else
		:: d_step { head - next >= LEAST && !busy -> busy = 1 }; pack_slots(); busy = 0
#endif
		:: else -> reached_if(busy, lock_was_taken)
		fi
	od
}

/* The reader's variables, which mean nothing between two dumps. */
hidden byte block, at, vouched, place, matched, what, i;
hidden short sum;
hidden byte accounts[WRITES + 16];

#define WORD_OF(record) ((record) == BY_SITE -> site_kind : (record))
#define COUNT_OF(record) (IS_LOSS(record) -> (record) - LOSS(0) : 1)

/* Sets `vouched` to the records that the check vouches for: all, all but the last, or none. */
inline verify_block()
{
	sum = CHECK_START(first[block]);
	vouched = 0;
	for (at : 1 .. fill[block]) {
		sum = CHECK_NEXT(sum, WORD_OF(records[block * ROOM + (at - 1) % ROOM]));
#ifdef BUG_NO_FALLBACK
		matched = sum == check[block] && at == fill[block];
#else
		matched = sum == check[block] && at + 1 >= fill[block];
#endif
		vouched = (matched -> at : vouched)
	};
	reached_if(vouched && vouched < fill[block], halt_before_the_check)
}

inline decode_block()
{
	place = first[block];
	for (at : 0 .. vouched - 1) {
		what = records[block * ROOM + at % ROOM];
		promise(NEVER_TORN, IS_LOSS(what) || (place < WRITES && WORD_OF(what) == written[place]));
		for (i : 1 .. COUNT_OF(what)) {
			accounts[place]++;
			place++
		}
	}
}

/* Of all that was packed or counted as lost, a dump lacks only the blocks that were given up. */
active proctype debugger()
{
end_of_dumps:
	do
	:: d_step {
		for (i : 0 .. WRITES - 1) { accounts[i] = 0 };
		for (block : 0 .. BLOCKS - 1) { verify_block(); decode_block() };
		for (i : 0 .. WRITES - 1) {
			promise(ONCE_OR_LOST, accounts[i] <= (i < head));
			promise(KEEPS_HISTORY, i < kept_from || i >= next || accounts[i])
		};
		skip
	   }
#ifdef DISCARD
	:: d_step { drained < next -> drained = next }
#endif
	od
}
