// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * A small driver that traces: /dev/tbuf_example sums the bytes that are written to it.
 *
 *   echo hello >/dev/tbuf_example
 *   tbuf list /dev/tbuf
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>

#include <tbuf/tbuf.h>

#define EVENT_REQUEST 1
#define CHUNK_BYTES 64

static DEFINE_MUTEX(sum_lock);
static u32 sum;

static void add_to_sum(const u8 *chunk, size_t bytes)
{
	if (!mutex_trylock(&sum_lock)) {
		tb_block(&sum_lock, TB_WAIT_LOCK);
		mutex_lock(&sum_lock);
	}
	tb_lock_acquire(&sum_lock);

	for (size_t i = 0; i < bytes; i++)
		sum += chunk[i];
	tb_value("sum", sum);

	tb_lock_release(&sum_lock);
	mutex_unlock(&sum_lock);
}

static ssize_t example_write(struct file *file, const char __user *from, size_t asked,
			     loff_t *position)
{
	u8 chunk[CHUNK_BYTES];
	size_t bytes = min(asked, sizeof(chunk));

	tb_event(EVENT_REQUEST, asked, bytes);
	if (copy_from_user(chunk, from, bytes))
		return -EFAULT;

	tb_span_begin("add");
	add_to_sum(chunk, bytes);
	tb_span_end("add");

	TB_LOG("%s wrote %zu bytes", (const char *)current->comm, bytes);
	return (ssize_t)bytes;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.write = example_write,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "tbuf_example",
	.fops = &operations,
};

static int __init example_load(void)
{
	tb_name_event(EVENT_REQUEST, "request", "asked:u taken:u");
	tb_name_object(&sum_lock, "sum_lock");
	return misc_register(&device);
}

static void __exit example_unload(void)
{
	misc_deregister(&device);
}

module_init(example_load);
module_exit(example_unload);

MODULE_DESCRIPTION("An example of a driver that traces with tbuf");
MODULE_LICENSE("Dual MIT/GPL");
