/* Taking a region of any geometry into use, and giving it up. */
#include "layout.h"

const uint32_t tb_all_classes_off;

const uint32_t *tb_control_ TB_ARCH_STARTS_A_LINE = &tb_all_classes_off;
struct tb_state tb_state TB_ARCH_STARTS_A_LINE;

/* Checks a geometry without overflow or division. */
static TB_UNTRACED int check(void *region, size_t bytes, uint32_t cpus, uint32_t slots,
			     uint32_t names, uint32_t string_bytes)
{
	size_t tables = TB_REGION_BYTES((size_t)0, slots, names, string_bytes);

	if (!region || ((uintptr_t)region | string_bytes) % TB_REGION_ALIGN ||
	    cpus - 1 >= TB_MOST_CPUS || slots < TB_MIN_SLOTS || slots > TB_MAX_SLOTS ||
	    (slots & (slots - 1)) || names > TB_MAX_NAMES || string_bytes > TB_MAX_STRING_BYTES)
		return TB_ERR_ARGUMENT;
	if (tables > bytes || slots > bytes / sizeof(struct tb_entry))
		return TB_ERR_NO_ROOM;

	bytes -= tables;
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		if (bytes < TB_RING_BYTES(slots) + TB_HISTORY_STRIDE)
			return TB_ERR_NO_ROOM;
		bytes -= TB_RING_BYTES(slots) + TB_HISTORY_STRIDE;
	}
	return 0;
}

TB_UNTRACED int tb_init(void *region, size_t bytes, const struct tb_config *config)
{
	int error = check(region, bytes, config->cpus, config->slots, config->names,
			  config->string_bytes);

	if (error)
		return error;
	if (config->tsc_bits > 64 || config->kclock_bits > 32)
		return TB_ERR_ARGUMENT;

	return tb_lay_out(region, config);
}

TB_UNTRACED int tb_attach(void *region, size_t bytes)
{
	uint32_t cpus, slots, names, string_bytes;
	struct tb_header *header = region;

	if (!region || (uintptr_t)region % TB_REGION_ALIGN || bytes < sizeof(*header))
		return TB_ERR_NO_BUFFER;

	/* Acquires the layout from tb_lay_out(), so the loads below need no order. */
	if (tb_arch_load_acquire(&header->magic[0]) != TB_MAGIC_0 ||
	    header->magic[1] != TB_MAGIC_1 || header->version != TB_FORMAT_VERSION ||
	    header->word_size != sizeof(uintptr_t))
		return TB_ERR_NO_BUFFER;

	/* Read once: what was checked is what is used, whatever others write there. */
	cpus = tb_arch_load(&header->cpus);
	slots = tb_arch_load(&header->slots);
	names = tb_arch_load(&header->name_count);
	string_bytes = tb_arch_load(&header->string_bytes);
	if (check(region, bytes, cpus, slots, names, string_bytes))
		return TB_ERR_NO_BUFFER;
	if (!tb_history_fits(header, cpus, names, string_bytes) || !tb_can_swap_in(header))
		return TB_ERR_NO_BUFFER;

	tb_adopt(header, cpus, slots, names, string_bytes);
	tb_history_start(false);
	tb_open(header);
	return 0;
}

/* The geometry stays, for the calls that passed their class test just before this. */
TB_UNTRACED void tb_detach(void)
{
	tb_arch_store_release(&tb_control_, &tb_all_classes_off);
}

TB_UNTRACED struct tb_header *tb_buffer(void)
{
	return tb_buffer_in_use();
}
