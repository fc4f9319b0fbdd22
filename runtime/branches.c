/*
 * Logging a branch stack from the kernel's own reader. A program that sets none links none of this.
 */
#include "ring.h"

static const struct tb_branch_reader *branch_reader;

/* A history's smallest ring has 16 slots. This many take 9, beside those that wait to be packed. */
#define SMALL_RING_BRANCHES 16u

TB_INLINE unsigned int most_branches(void)
{
	return TB_HISTORY_STRIDE && tb_state.mask < 2 * TB_PACK_MOST ? SMALL_RING_BRANCHES
								     : TB_MAX_BRANCHES;
}

TB_UNTRACED int tb_set_branch_reader(const struct tb_branch_reader *reader)
{
	if (reader && !reader->read)
		return TB_ERR_ARGUMENT;
	tb_arch_store_release(&branch_reader, reader);
	return 0;
}

TB_ENTRY_POINT void tb_put_branches_(uintptr_t ip)
{
	const struct tb_branch_reader *reader = tb_arch_load_acquire(&branch_reader);
	uint64_t words[1 + TB_MAX_BRANCHES * TB_BRANCH_WORDS];
	uint32_t count = 1;

	words[0] = ip;
	for (unsigned int index = 0; reader && index < most_branches(); index++) {
		struct tb_branch branch;

		branch.cycles = 0;
		branch.flags = 0;
		if (!reader->read(reader->argument, index, &branch))
			break;
		words[count++] = branch.from;
		words[count++] = branch.to;
		words[count++] = branch.cycles | (uint64_t)branch.flags << 32;
	}

	if (count > 1)
		tb_ring_write(TB_EV_BRANCHES, words, count, TB_CALLER(), NULL);
}
