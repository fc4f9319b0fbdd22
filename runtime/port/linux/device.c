// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * /dev/tbuf: the buffer, to read or to map read-only, and ioctls that swap the few words that are a
 * reader's to change, and zero cleared slots. The writer takes no address or size from any of them.
 */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "shared/linux_ioctl.h"

#include "module.h"

#define ALL_BITS U32_MAX

/* The mode is the module's parameter, and so are the counters. */
#define CONTROL_BITS (~(TB_CONTROL_DISCARD | TB_CONTROL_COUNTING))

/* The entries hold kernel addresses, so a looser mode on the node is not enough. */
static int device_open(struct inode *inode, struct file *file)
{
	return capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

static loff_t device_seek(struct file *file, loff_t offset, int whence)
{
	return fixed_size_llseek(file, offset, whence, (loff_t)tbuf_region.bytes);
}

static ssize_t device_read(struct file *file, char __user *to, size_t bytes, loff_t *position)
{
	return simple_read_from_buffer(to, bytes, position, tbuf_region.start, tbuf_region.bytes);
}

static void forbid_mprotect(struct vm_area_struct *area)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0)
	vm_flags_clear(area, VM_MAYWRITE | VM_MAYEXEC);
#else
	area->vm_flags &= ~(VM_MAYWRITE | VM_MAYEXEC);
#endif
}

static int device_map(struct file *file, struct vm_area_struct *area)
{
	unsigned long pages = tbuf_region.bytes >> PAGE_SHIFT;
	int error = 0;

	if (area->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	if (area->vm_pgoff > pages || vma_pages(area) > pages - area->vm_pgoff)
		return -EINVAL;

	forbid_mprotect(area);
	for (unsigned long i = 0; i < vma_pages(area) && !error; i++)
		error = vm_insert_page(area, area->vm_start + i * PAGE_SIZE,
				       tbuf_region_page((area->vm_pgoff + i) * PAGE_SIZE));
	return error;
}

static u32 changeable_in_header(size_t offset)
{
	switch (offset) {
	case offsetof(struct tb_header, control):
		return CONTROL_BITS;
	case offsetof(struct tb_header, freeze_reason):
	case offsetof(struct tb_header, freeze_code):
	case offsetof(struct tb_header, unlogged_hz[0]):
	case offsetof(struct tb_header, unlogged_hz[1]):
		return ALL_BITS;
	default:
		return 0;
	}
}

static u32 changeable_in_ring(size_t offset)
{
	switch (offset) {
	case offsetof(struct tb_ring, tail):
	case offsetof(struct tb_ring, floor[0]):
	case offsetof(struct tb_ring, floor[1]):
		return ALL_BITS;
	default:
		break;
	}

	if (offset < sizeof(struct tb_ring))
		return 0;
	offset = (offset - sizeof(struct tb_ring)) % sizeof(struct tb_entry);
	return offset == offsetof(struct tb_entry, seal) ? TB_SEAL_HIDDEN : 0;
}

/* The bits that a reader may change in the word at `offset`; none if that is no such word. */
static u32 changeable_bits(u64 offset)
{
	const struct tb_config *config = &tbuf_region.config;
	size_t ring_bytes = TB_RING_BYTES((size_t)config->slots);
	size_t rings = TB_REGION_BYTES((size_t)0, 0, config->names, config->string_bytes);

	if (offset < rings)
		return changeable_in_header((size_t)offset);
	if (offset >= rings + config->cpus * ring_bytes)
		return 0;
	return changeable_in_ring(((size_t)offset - rings) % ring_bytes);
}

static long swap_word(struct tb_swap __user *request)
{
	struct tb_swap asked;
	u32 *word;
	u32 bits;

	if (copy_from_user(&asked, request, sizeof(asked)))
		return -EFAULT;
	if (asked.reserved)
		return -EINVAL;

	bits = changeable_bits(asked.offset);
	if (!bits || ((asked.expected ^ asked.value) & ~bits))
		return -EPERM;

	word = tbuf_region.start + asked.offset;
	asked.found = cmpxchg(word, asked.expected, asked.value);
	return copy_to_user(request, &asked, sizeof(asked)) ? -EFAULT : 0;
}

static long zero_slots(const struct tb_zero __user *request)
{
	const struct tb_config *config = &tbuf_region.config;
	size_t ring_bytes = TB_RING_BYTES((size_t)config->slots);
	size_t rings = TB_REGION_BYTES((size_t)0, 0, config->names, config->string_bytes);
	struct tb_zero asked;
	size_t in_ring;

	if (copy_from_user(&asked, request, sizeof(asked)))
		return -EFAULT;
	if (asked.offset < rings || asked.offset >= rings + config->cpus * ring_bytes)
		return -EPERM;

	in_ring = ((size_t)asked.offset - rings) % ring_bytes;
	if (in_ring < sizeof(struct tb_ring) || asked.bytes > ring_bytes - in_ring ||
	    asked.bytes > PAGE_SIZE)
		return -EPERM;

	memset(tbuf_region.start + asked.offset, 0, (size_t)asked.bytes);
	return 0;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *request = (void __user *)argument;

	if (command != TB_IOCTL_SWAP && command != TB_IOCTL_ZERO)
		return -ENOTTY;
	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;
	return command == TB_IOCTL_SWAP ? swap_word(request) : zero_slots(request);
}

/* A mapping holds its file, and the file holds the owner: the module stays while it is mapped. */
static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.llseek = device_seek,
	.read = device_read,
	.mmap = device_map,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "tbuf",
	.fops = &operations,
	.mode = 0600,
};

int tbuf_device_start(void)
{
	return misc_register(&device);
}

void tbuf_device_stop(void)
{
	misc_deregister(&device);
}
