/* How a reader changes the buffer of the Linux module. */
#ifndef TB_SHARED_LINUX_IOCTL_H
#define TB_SHARED_LINUX_IOCTL_H

#include <linux/ioctl.h>
#include <stdint.h>

/*
 * /dev/tbuf maps read-only, and only these calls change it. This is a compare-and-swap of the word
 * at `offset`. It needs a descriptor open for writing. EPERM: that word is not a reader's to
 * change, or not in that way. A swap that finds another value succeeds, with `found` unlike
 * `expected`.
 */
struct tb_swap {
	uint64_t offset;
	uint32_t expected;
	uint32_t value;
	uint32_t found;
	uint32_t reserved; /* 0 */
};

#define TB_IOCTL_SWAP _IOWR(0xb9, 0x74, struct tb_swap)

/*
 * Zeroes slots that were cleared. EPERM: the range is over a page, or not within one ring's slots.
 */
struct tb_zero {
	uint64_t offset;
	uint64_t bytes;
};

#define TB_IOCTL_ZERO _IOW(0xb9, 0x75, struct tb_zero)

#endif
