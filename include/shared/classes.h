/* Which classes of events a buffer's writer has. */
#ifndef TB_SHARED_CLASSES_H
#define TB_SHARED_CLASSES_H

#include <tbuf/format.h>

/*
 * In tb_header.flags: the writer has TB_CLASS_SYSCALL and TB_CLASS_MEMORY. One that lacks them
 * still keeps their bits in the control word, where they mean nothing.
 */
#define TB_HEADER_SYSCALL_AND_MEMORY 0x10u

#endif
