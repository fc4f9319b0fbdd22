// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The buffer's size and memory. A dump of physical memory shows the buffer only if its pages lie in
 * a row, so it comes from the page allocator where it fits one block, and else from vmalloc.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include "module.h"
#include "tb_linux_clock.h"

#define BLOCK_BYTES ((u64)MAX_ORDER_NR_PAGES * PAGE_SIZE)
#define STRING_BYTES SZ_32K
#define FEWEST_DEFAULT_ENTRIES 2048u
#define MOST_DEFAULT_ENTRIES 65536u
#define FEWEST_NAMES 64u
#define RAM_SHARE 4 /* the buffer may take one part in this many */

static unsigned int entries;
module_param(entries, uint, 0444);
MODULE_PARM_DESC(entries, "Entries for each CPU, a power of two (default: what stays contiguous)");

static unsigned int names = 16384;
module_param(names, uint, 0444);
MODULE_PARM_DESC(names, "Room for the names of threads (two each) and all else (default: 16384)");

static bool discard;
module_param(discard, bool, 0444);
MODULE_PARM_DESC(discard, "Keep the oldest entries until they are drained, not the newest");

struct tbuf_region tbuf_region;

static u64 bytes_for(u64 slots)
{
	return round_up(TB_REGION_BYTES((u64)nr_cpu_ids, slots, (u64)names, STRING_BYTES),
			(u64)PAGE_SIZE);
}

static unsigned int default_entries(void)
{
	unsigned int slots = MOST_DEFAULT_ENTRIES;

	while (slots > FEWEST_DEFAULT_ENTRIES && bytes_for(slots) > BLOCK_BYTES)
		slots /= 2;
	return slots;
}

static int check_parameters(void)
{
	u64 limit = (u64)totalram_pages() * PAGE_SIZE / RAM_SHARE;

	if (names < FEWEST_NAMES || names > TB_MAX_NAMES) {
		pr_err("names=%u: it must be from %u to %u\n", names, FEWEST_NAMES, TB_MAX_NAMES);
		return -EINVAL;
	}
	if (entries < TB_MIN_SLOTS || entries > TB_MAX_SLOTS || !is_power_of_2(entries)) {
		pr_err("entries=%u: it must be a power of two from %u to %u\n", entries,
		       TB_MIN_SLOTS, TB_MAX_SLOTS);
		return -EINVAL;
	}
	if (bytes_for(entries) > limit) {
		pr_err("entries=%u: %llu MB for %u CPUs is over the limit of %llu MB, a quarter of RAM\n",
		       entries, bytes_for(entries) / SZ_1M, nr_cpu_ids, limit / SZ_1M);
		return -ENOMEM;
	}
	return 0;
}

static void *allocate(size_t bytes)
{
	gfp_t flags = GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;
	void *start = bytes <= BLOCK_BYTES ? alloc_pages_exact(bytes, flags) : NULL;

	if (start)
		return start;

	start = __vmalloc(bytes, flags);
	if (start)
		pr_notice(
			"the buffer's %zu kB are not contiguous: a dump must follow page tables\n",
			bytes / SZ_1K);
	else
		pr_err("no memory for a buffer of %zu kB\n", bytes / SZ_1K);
	return start;
}

static void describe(void)
{
	char kernel[sizeof("kernel=Linux ") + __NEW_UTS_LEN];

	snprintf(kernel, sizeof(kernel), "kernel=Linux %s", init_utsname()->release);
	tb_describe(kernel);
	tb_describe("writer=tbuf.ko");
	tb_describe(TB_LINUX_CLOCK_PROPERTY);
	tb_describe(is_vmalloc_addr(tbuf_region.start) ? "memory=scattered" : "memory=contiguous");
}

int tbuf_region_start(void)
{
	int error;

	if (!entries)
		entries = default_entries();
	error = check_parameters();
	if (error)
		return error;

	tbuf_region.config = (struct tb_config){
		.cpus = nr_cpu_ids,
		.slots = entries,
		.names = names,
		.string_bytes = STRING_BYTES,
		.flags = TB_CONFIG_ZEROED | TB_CONFIG_LOW_IS_URGENT |
			 (tb_linux_clock_is_steady() ? TB_CONFIG_STEADY_TSC : 0) |
			 (discard ? TB_CONFIG_DISCARD : 0),
		.boot = get_random_u32(),
		.kclock_hz = HZ,
		.tsc_hz = tb_linux_clock_hz(),
	};
	tbuf_region.bytes = bytes_for(entries);
	tbuf_region.start = allocate(tbuf_region.bytes);
	if (!tbuf_region.start)
		return -ENOMEM;

	if (tb_init(tbuf_region.start, tbuf_region.bytes, &tbuf_region.config)) {
		pr_err("%u possible CPUs are more than the limit of %u\n", nr_cpu_ids, TB_MAX_CPUS);
		tbuf_region_stop();
		return -EINVAL;
	}
	describe();
	return 0;
}

void tbuf_region_stop(void)
{
	tb_detach();
	/* Else a later dump would find this buffer in free memory, beside the real one. */
	memzero_explicit(tbuf_region.start, sizeof(struct tb_header));

	if (is_vmalloc_addr(tbuf_region.start))
		vfree(tbuf_region.start);
	else
		free_pages_exact(tbuf_region.start, tbuf_region.bytes);
}

struct page *tbuf_region_page(size_t offset)
{
	void *address = tbuf_region.start + offset;

	return is_vmalloc_addr(address) ? vmalloc_to_page(address) : virt_to_page(address);
}
