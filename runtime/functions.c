/* The hooks that -finstrument-functions calls. */
#include "ring.h"

/* A port that can load code while it runs defines this, to tell the reader where it lies. */
#ifndef tb_port_note_code
#define tb_port_note_code(address) ((void)0)
#endif

/* The stack pointer as it was at the call of the present function. */
#ifndef tb_arch_call_frame
#define tb_arch_call_frame() __builtin_dwarf_cfa()
#endif

/* Kept by force, since link-time optimisation may drop them before it sees the calls. */
#define HOOK __attribute__((used)) TB_ENTRY_POINT

void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);

HOOK void __cyg_profile_func_enter(void *function, void *site)
{
	if (!tb_enabled(TB_CLASS_FUNCTION))
		return;

	tb_ring_put(TB_EV_FUNCTION_ENTER, (uintptr_t)function,
		    TB_CALL_MARK((uintptr_t)tb_arch_call_frame(), (uintptr_t)site), TB_CALLER());
	tb_port_note_code((uintptr_t)function);
}

/* The compiler may jump here with its frame gone, so the stack pointer would say nothing. */
HOOK void __cyg_profile_func_exit(void *function, void *site)
{
	if (tb_enabled(TB_CLASS_FUNCTION))
		tb_ring_put(TB_EV_FUNCTION_EXIT, (uintptr_t)function,
			    TB_CALL_MARK(0, (uintptr_t)site), TB_CALLER());
}
