/*
 * Logs made-up branch stacks between two real functions. In stack `n` of 10 the newest branch goes
 * from caller to callee in n + 1 cycles, and is mispredicted if n < 3; the return came before it.
 * With an argument, the reader never runs out of branches.
 */
#include <tbuf/tbuf.h>

#define STACKS 10
#define MISPREDICTED_STACKS 3

static volatile unsigned int stack;

static __attribute__((noinline)) void callee(void)
{
	stack++;
}

static __attribute__((noinline)) void caller(void)
{
	tb_branches(callee);
	callee();
}

static bool read_branch(uintptr_t depth, unsigned int index, struct tb_branch *branch)
{
	branch->from = (uintptr_t)(index ? callee : caller) + 1;
	branch->to = (uintptr_t)(index ? caller : callee);
	if (!index) {
		branch->cycles = stack + 1;
		branch->flags =
			stack < MISPREDICTED_STACKS ? TB_BRANCH_MISPREDICTED : TB_BRANCH_PREDICTED;
	}
	return index < depth;
}

int main(int argc, char **argv)
{
	const struct tb_branch_reader reader = { read_branch, argc > 1 ? UINTPTR_MAX : 2 };
	const struct tb_branch_reader hollow = { 0 };

	(void)argv;
	tb_branches(1);
	if (tb_set_branch_reader(&hollow) != TB_ERR_ARGUMENT || tb_set_branch_reader(&reader))
		return 1;
	while (stack < STACKS)
		caller();

	tb_disable(TB_CLASS_BRANCH);
	caller();
	return tb_set_branch_reader(NULL);
}
