/*
 * Carrying state across a checkpoint of a recording's index. One function for each struct both
 * saves and loads it, so the two cannot drift apart:
 *
 *   CARRIES(struct lasting);
 *   CARRY(carrier, lasting->open, lasting->from_ns);
 *
 * Loading works in place, so a member that is not carried keeps its value. What is loaded is
 * untrusted: check with carry_require() whatever the code relies on. After a failure all numbers
 * read 0, and the state need only be fit to be loaded again or freed.
 *
 * scripts/check-carried demands that a function names every member of each struct that it CARRIES.
 */
#ifndef READER_EVENT_CARRY_H
#define READER_EVENT_CARRY_H

#include "reader/base/bytes.h"
#include "reader/event/meta.h"

struct scheduler;

struct carrier {
	bool loading;
	bool own; /* the bytes are for this very process, to put its state back as it was */
	struct byte_sink out;
	struct byte_source in;
	struct meta *meta;
	struct scheduler *scheduler;
};

#define CARRIES(type) (void)sizeof(type)

/* For members that are set up, are worked out afresh, or hold only what lies in the window. */
#define NOT_CARRIED(...) (EACH_OF_(MENTION_, 0, __VA_ARGS__))

/* Up to eight integers, enums or bools. */
#define CARRY(carrier, ...) (EACH_OF_(CARRY_ONE_, carrier, __VA_ARGS__))

/* One that must be less than `limit`, which is not 0. */
#define CARRY_BELOW(carrier, member, limit) \
	((member) = (__typeof__(member))carry_below(carrier, member, limit))

/* A CPU that the trace has, or also TB_ALL_CPUS. */
#define CARRY_CPU(carrier, member) CARRY_BELOW(carrier, member, carried_cpus(carrier))
#define CARRY_ANY_CPU(carrier, member) \
	((member) = (uint32_t)carry_below(carrier, (member) + 1u, carried_cpus(carrier) + 1) - 1)

/* The length of an ARRAY. Items that it gains are zeroed, and those that it loses are not freed. */
#define CARRY_LENGTH(carrier, array)                                                \
	carry_length(carrier, &(array)->items, &(array)->count, &(array)->capacity, \
		     ITEM_SIZE(array))

/* Each of these takes the value to save, and returns that or the one that was loaded. */
uint64_t carry_number(struct carrier *carrier, uint64_t number);
uint64_t carry_below(struct carrier *carrier, uint64_t number, uint64_t limit);
double carry_double(struct carrier *carrier, double number);
const char *carry_text(struct carrier *carrier, const char *text); /* it may be NULL */

/* A count of things that each take a byte or more. */
size_t carry_count(struct carrier *carrier, size_t count);

/* `object`, or in place of NULL `size` zeroed bytes from calloc. NULL if memory ran out. */
void *carry_object(struct carrier *carrier, void *object, size_t size);

/*
 * A map, in the very order of its cells. `carry` gets the value that the key has now, which in
 * loading may be NULL, and returns the one that it is to have; NULL only on a failure. `release`,
 * if given, gets the values of the keys that are gone.
 */
void carry_map(struct carrier *carrier, struct map *map,
	       void *(*carry)(struct carrier *carrier, void *user, uint64_t key, void *value),
	       void *user, void (*release)(void *value));

void carry_gap(struct carrier *carrier, struct tb_gap *gap);

/* Fails a load unless that holds. Returns it. */
static inline bool carry_require(struct carrier *carrier, bool holds)
{
	if (!holds && carrier->loading)
		carrier->in = (struct byte_source){ .failed = true };
	return holds;
}

/* A place in this process's own memory or files. From another process it comes as 0. */
static inline uint64_t carry_link(struct carrier *carrier, uint64_t link)
{
	if (carrier->own)
		return carry_number(carrier, link);
	return carrier->loading ? 0 : link;
}

static inline bool carry_failed(const struct carrier *carrier)
{
	return carrier->loading ? carrier->in.failed : carrier->out.failed;
}

static inline uint64_t carried_cpus(const struct carrier *carrier)
{
	return carrier->meta->header.cpus ? carrier->meta->header.cpus : 1;
}

void carry_length(struct carrier *carrier, void *items, size_t *count, size_t *capacity,
		  size_t item_size);

#define CARRY_ONE_(carrier, member) \
	(void)((member) = (__typeof__(member))carry_number(carrier, (uint64_t)(member)))
#define MENTION_(unused, member) (void)sizeof(__typeof__(member))

#define EACH_OF_(step, first, ...)                                                             \
	NINTH_(__VA_ARGS__, EACH8_, EACH7_, EACH6_, EACH5_, EACH4_, EACH3_, EACH2_, EACH1_, 0) \
	(step, first, __VA_ARGS__)
#define NINTH_(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define EACH1_(step, first, a) step(first, a)
#define EACH2_(step, first, a, ...) step(first, a), EACH1_(step, first, __VA_ARGS__)
#define EACH3_(step, first, a, ...) step(first, a), EACH2_(step, first, __VA_ARGS__)
#define EACH4_(step, first, a, ...) step(first, a), EACH3_(step, first, __VA_ARGS__)
#define EACH5_(step, first, a, ...) step(first, a), EACH4_(step, first, __VA_ARGS__)
#define EACH6_(step, first, a, ...) step(first, a), EACH5_(step, first, __VA_ARGS__)
#define EACH7_(step, first, a, ...) step(first, a), EACH6_(step, first, __VA_ARGS__)
#define EACH8_(step, first, a, ...) step(first, a), EACH7_(step, first, __VA_ARGS__)

#endif
