/* The bytes of the directory. */
#include "reader/source/recording/index/directory.h"

#include <stdlib.h>

#include "index_version.inc"

static void carry_place(struct carrier *carrier, struct piece_place *place)
{
	CARRIES(struct piece_place);
	CARRY(carrier, place->offset, place->sum);
	CARRY_BELOW(carrier, place->bytes, PIECE_MAX_BYTES + 1);
}

/* Few sorts reach back at all, so a mask says which. */
static void carry_reaches(struct carrier *carrier, struct index_segment *segment)
{
	uint32_t mask = 0;

	for (uint32_t i = 0; i < MOST_REACHES; i++)
		mask |= (uint32_t)(segment->reach_ns[i] < segment->from_ns) << i;
	CARRY(carrier, mask);

	for (uint32_t i = 0; i < MOST_REACHES; i++) {
		uint64_t back_ns = segment->from_ns - segment->reach_ns[i];

		segment->reach_ns[i] =
			segment->from_ns - (mask >> i & 1 ? carry_number(carrier, back_ns) : 0);
	}
}

void carry_segment(struct carrier *carrier, struct index_segment *segment)
{
	CARRIES(struct index_segment);
	NOT_CARRIED(segment->reach_ns, segment->first_piece, segment->piece_count,
		    segment->hides_none); /* elsewhere */
	CARRY(carrier, segment->end_offset, segment->last_block, segment->last_sum,
	      segment->marks_sum, segment->from_ns, segment->until_ns, segment->must_be_read,
	      segment->ended);
	carry_reaches(carrier, segment);
}

static void carry_pieces(struct carrier *carrier, struct index_directory *directory,
			 struct index_segment *segment)
{
	if (carrier->loading)
		segment->first_piece = (uint32_t)directory->pieces.count;
	segment->piece_count = (uint32_t)carry_count(carrier, segment->piece_count);

	for (size_t i = 0; i < segment->piece_count && !carry_failed(carrier); i++) {
		struct index_piece *piece = array_at(&directory->pieces, segment->first_piece + i);

		if (!carry_require(carrier, piece))
			return;
		CARRY_BELOW(carrier, piece->kind, PIECE_KINDS);
		carry_place(carrier, &piece->place);
	}
}

void carry_directory(struct carrier *carrier, struct index_directory *directory, size_t first,
		     struct piece_place *previous)
{
	size_t count;

	carry_require(carrier, carry_number(carrier, INDEX_VERSION) == INDEX_VERSION);
	carry_place(carrier, previous);
	count = carry_count(carrier, directory->segments.count - first);

	for (size_t i = first; i < first + count && !carry_failed(carrier); i++) {
		struct index_segment *segment = array_at(&directory->segments, i);

		if (!carry_require(carrier, segment))
			return;
		carry_segment(carrier, segment);
		carry_pieces(carrier, directory, segment);
	}
}

void directory_free(struct index_directory *directory)
{
	free(directory->segments.items);
	free(directory->pieces.items);
	*directory = (struct index_directory){ 0 };
}
