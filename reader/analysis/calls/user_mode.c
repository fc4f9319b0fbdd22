/* Keeps a thread's time in user mode out of the kernel's calls. See struct user_visit. */
#include "reader/analysis/calls/stack.h"

void stack_change_mode(struct stack_context *context, struct stack *stack,
		       const struct tb_record *record)
{
	struct user_visit *user = &stack->user;
	uint32_t type = record_type(record);

	if (type == TB_EV_SYSCALL_ENTER) {
		/* No call that began in one system call is still open in the next. */
		if (user->under_way && user->kernel_until == stack->depth &&
		    user->kernel_from < stack->depth)
			stack_unwind(context, stack, user->kernel_from);
		user->kernel_from = stack->depth;
		user->kernel_until = 0;
		user->in_syscall = user->has_trapped = true;
	} else if (type == TB_EV_FAULT_ENTER) {
		user->has_trapped = true;
	} else if (type == TB_EV_SYSCALL_EXIT || !user->in_syscall) {
		*user = (struct user_visit){ .under_way = true,
					     .last_call = stack_clocks(stack),
					     .kernel_from = user->kernel_from,
					     .kernel_until = user->in_syscall ? stack->depth : 0 };
		stack->plain_ctx = ~stack->id.ctx;
	}
}

void stack_note_call_in_user_mode(struct stack *stack)
{
	struct user_visit *user = &stack->user;

	user->last_call = stack_clocks(stack);
	if (stack->depth < user->kernel_until)
		user->kernel_until = stack->depth;
	if (user->has_trapped) {
		user->under_way = false;
		stack->plain_ctx = stack->id.ctx;
	}
}
