/* Giving each object its own id and name, where several have had one address. */
#include "reader/source/object_lives.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/event/types.h"

/* An id differs from its address in these bits, which are all alike in real addresses. */
#define SERIAL_SHIFT 48u
#define MOST_SERIALS 0xffffu

struct object_life {
	uint64_t address;
	uint64_t id;			   /* 0 until an entry uses the object */
	const char *text;		   /* pooled, or NULL for no name */
	uint64_t gaps;			   /* their count when it was first used */
	uint32_t serials;		   /* how many ids the address has given out */
	bool reused;			   /* this may not be the address's first object */
	bool timed;			   /* it has had a name that holds from an entry */
	const struct awaited_name *newest; /* while names are being reviewed */
};

struct named_object {
	uint64_t address;
	const char *text;
	uint64_t id;
};

/* If entries have gone by, they may have used the address. NULL if memory ran out. */
static struct object_life *life_at(struct object_lives *lives, struct meta *meta, uint64_t address)
{
	struct object_life *life = map_get(&lives->present, address);

	if (life)
		return life;

	life = map_make(&lives->present, address, sizeof(*life));
	if (life)
		*life = (struct object_life){ .address = address,
					      .id = lives->begun ? address : 0,
					      .serials = lives->begun };
	meta->out_of_memory |= !life;
	return life;
}

/* The record of the life's address and name, whose id is 0 if it is new. NULL as above. */
static struct named_object *named_object_of(struct object_lives *lives, struct meta *meta,
					    const struct object_life *life)
{
	uint64_t key = map_mix(life->address, (uintptr_t)life->text);
	struct named_object *object;

	for (; (object = map_get(&lives->ids, key)); key++)
		if (object->address == life->address && object->text == life->text)
			return object;

	object = map_make(&lives->ids, key, sizeof(*object));
	if (object)
		*object = (struct named_object){ life->address, life->text, 0 };
	meta->out_of_memory |= !object;
	return object;
}

/* An id that is not the address, and has no name, is called by the address. */
static void publish_name(struct meta *meta, uint64_t id, const struct object_life *life)
{
	char address[sizeof("0x") + 16];

	if (life->text) {
		meta_set_name(meta, TB_NAME_OBJECT, id, life->text, SIZE_MAX);
	} else if (id != life->address) {
		snprintf(address, sizeof(address), "0x%" PRIx64, life->address);
		meta_set_name(meta, TB_NAME_OBJECT, id, address, SIZE_MAX);
	} else if (meta_name(meta, TB_NAME_OBJECT, id)) {
		meta_set_name(meta, TB_NAME_OBJECT, id, "", 0);
	}
}

/* An address that runs out of ids gives its last one, with no name, to all further objects. */
static void give_id(struct object_lives *lives, struct meta *meta, struct object_life *life)
{
	const struct named_object *object;

	if (life->serials == MOST_SERIALS)
		life->text = NULL;
	object = life->reused ? named_object_of(lives, meta, life) : NULL;
	life->id = object ? object->id : 0;
	life->gaps = lives->gaps;
	if (life->id)
		return;

	life->id = life->address ^ (uint64_t)life->serials << SERIAL_SHIFT;
	life->serials += life->serials < MOST_SERIALS;
	publish_name(meta, life->id, life);
}

/* A later object with the same name will share the id. */
static void end_life(struct object_lives *lives, struct meta *meta, struct object_life *life)
{
	struct named_object *object = life->id ? named_object_of(lives, meta, life) : NULL;

	if (object && !object->id)
		object->id = life->id;
	life->reused |= life->id != 0;
	life->id = 0;
	life->text = NULL;
}

/* Its entries so far keep their id only if they are surely all of this object. */
static void rename_life(struct object_lives *lives, struct meta *meta, struct object_life *life,
			const char *text, bool surely_first)
{
	if (life->text == text)
		return;

	if (life->id && !life->reused && (surely_first || life->gaps == lives->gaps)) {
		life->text = text;
		publish_name(meta, life->id, life);
		return;
	}

	end_life(lives, meta, life);
	life->text = text;
	if (!life->serials)
		publish_name(meta, life->address, life);
}

/* Entries from before the first deletion kept their addresses, and were not seen here. */
static void activate(struct object_lives *lives)
{
	struct object_life *life;

	for (size_t cursor = 0;
	     !lives->active && lives->begun && (life = map_next(&lives->present, &cursor));) {
		life->id = life->address;
		life->serials = 1;
	}
	lives->active = true;
}

void object_lives_name(struct object_lives *lives, struct meta *meta, const struct tb_entry *record,
		       const char *text)
{
	struct object_life *life = life_at(lives, meta, record->ip);
	bool is_live = record->number == TB_CLAIM_LIVE;
	struct awaited_name *name;

	if (!life)
		return;
	text = *text ? text : NULL;

	/* It was stored before any deletion, and so is the first object's. */
	if (!(record->kind & TB_NAME_LOGGED)) {
		if (!life->reused && !life->timed && (is_live || !life->text))
			rename_life(lives, meta, life, text, true);
		return;
	}

	name = array_push(&lives->awaited);
	meta->out_of_memory |= !name;
	if (!name)
		return;
	*name = (struct awaited_name){ .life = life,
				       .text = text,
				       .order = is_live ? TB_CLAIM_RETIRED + ++lives->names_given
							: record->number & ~TB_CLAIM_RETIRED,
				       .cpu = record->kind >> 16,
				       .number = record->kclock };
	activate(lives);
	lives->review = true;

	/* For a command that reads no entries. */
	if (is_live && text && !life->serials)
		meta_set_name(meta, TB_NAME_OBJECT, life->address, text, SIZE_MAX);
}

void object_lives_start(struct object_lives *lives, uint32_t cpu, uint32_t number, uint64_t count)
{
	for (size_t i = 0; i < lives->awaited.count; i++) {
		struct awaited_name *name = &lives->awaited.items[i];

		if (name->cpu == cpu)
			name->due |= name->number == number || name->number - number > count;
	}
}

static bool is_due(const struct object_lives *lives, const struct awaited_name *name)
{
	uint64_t position =
		name->cpu < lives->positions.count ? lives->positions.items[name->cpu] : 0;

	return name->due || (position && (int32_t)((uint32_t)position - name->number) >= 0);
}

static bool is_newer(const struct awaited_name *name, const struct awaited_name *other)
{
	if (name->cpu == other->cpu && name->number != other->number && !name->due && !other->due)
		return (int32_t)(name->number - other->number) > 0;
	return name->order > other->order;
}

/* Of the names that are due for one address, only the newest still holds. */
static void review_names(struct object_lives *lives, struct meta *meta)
{
	struct awaited_name *names = lives->awaited.items;
	size_t kept = 0;

	for (size_t i = 0; i < lives->awaited.count; i++)
		if (is_due(lives, &names[i]) &&
		    (!names[i].life->newest || is_newer(&names[i], names[i].life->newest)))
			names[i].life->newest = &names[i];

	for (size_t i = 0; i < lives->awaited.count; i++) {
		struct object_life *life = names[i].life;

		if (life->newest == &names[i]) {
			life->newest = NULL;
			life->timed = true;
			rename_life(lives, meta, life, names[i].text, false);
		} else if (!is_due(lives, &names[i])) {
			names[kept++] = names[i];
		}
	}
	lives->awaited.count = kept;
	lives->review = false;
}

void object_lives_entry(struct object_lives *lives, struct meta *meta, struct tb_record *record)
{
	const struct event_field *field = event_type(record->kind)->fields;
	bool deletes = record_type(record) == TB_EV_OBJECT_DELETE;
	uint64_t *position = array_at(&lives->positions, record->cpu);
	struct object_life *life;

	meta->out_of_memory |= !position;
	if (!position)
		return;

	/* The high bit tells a position from none. */
	lives->review |= (uint32_t)*position != (uint32_t)record_number(record);
	*position = 1ull << 63 | (uint32_t)record_number(record);
	if (lives->review)
		review_names(lives, meta);
	++*position;
	activate(lives);
	lives->review = deletes;

	if (!field || !field->name || field->type != FIELD_OBJECT || !record_object(record))
		return;
	life = deletes ? life_at(lives, meta, record_object(record))
		       : map_get(&lives->present, record_object(record));
	if (!life)
		return;

	if (!life->id)
		give_id(lives, meta, life);
	record_set_object(record, life->id);
	if (deletes)
		end_life(lives, meta, life);
}

void object_lives_free(struct object_lives *lives)
{
	map_free(&lives->present, free);
	map_free(&lives->ids, free);
	free(lives->awaited.items);
	free(lives->positions.items);
}
