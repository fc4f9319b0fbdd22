// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The tracing calls that other modules may make. Left out: switches, interrupts and the lives of
 * threads, which this module records, and tb_set_counter(), whose reader would outlive its module.
 */
#include <linux/export.h>
#include <linux/module.h>

#include <tbuf/tbuf.h>

EXPORT_SYMBOL_GPL(tb_control_);
EXPORT_SYMBOL_GPL(tb_put_);
EXPORT_SYMBOL_GPL(tb_put_values_);
EXPORT_SYMBOL_GPL(tb_put_at_);
EXPORT_SYMBOL_GPL(tb_put_values_at_);
EXPORT_SYMBOL_GPL(tb_put_level_);
EXPORT_SYMBOL_GPL(tb_put_alloc_);
EXPORT_SYMBOL_GPL(tb_put_heap_usage_);
EXPORT_SYMBOL_GPL(tb_masked_begin_);
EXPORT_SYMBOL_GPL(tb_masked_end_);
EXPORT_SYMBOL_GPL(tb_masked_so_far_);
EXPORT_SYMBOL_GPL(tb_masked_threshold_);
EXPORT_SYMBOL_GPL(tb_put_words_);
EXPORT_SYMBOL_GPL(tb_put_named_);
EXPORT_SYMBOL_GPL(tb_put_log_);
EXPORT_SYMBOL_GPL(tb_put_text_log_);
EXPORT_SYMBOL_GPL(tb_put_space_);
EXPORT_SYMBOL_GPL(tb_put_name_);
EXPORT_SYMBOL_GPL(tb_object_delete_);
EXPORT_SYMBOL_GPL(tb_name_event);

EXPORT_SYMBOL_GPL(tb_enable);
EXPORT_SYMBOL_GPL(tb_disable);
EXPORT_SYMBOL_GPL(tb_mute_);
EXPORT_SYMBOL_GPL(tb_unmute_);
EXPORT_SYMBOL_GPL(tb_freeze_when_late_);
EXPORT_SYMBOL_GPL(tb_freeze);
EXPORT_SYMBOL_GPL(tb_freeze_after);
EXPORT_SYMBOL_GPL(tb_freeze_fault);
EXPORT_SYMBOL_GPL(tb_thaw);
EXPORT_SYMBOL_GPL(tb_clear);

EXPORT_SYMBOL_GPL(tb_range);
EXPORT_SYMBOL_GPL(tb_read);
EXPORT_SYMBOL_GPL(tb_hide);
EXPORT_SYMBOL_GPL(tb_unhide);
