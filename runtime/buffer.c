/* Laying a buffer out, and taking it into use. */
#include "state.h"

static const uint32_t all_classes_off;

const uint32_t *tb_control = &all_classes_off;
struct tb_state tb_state;

/* Checks a geometry without overflow or division, and takes it as the writer's own. */
static TB_UNTRACED int adopt(void *region, size_t bytes, uint32_t cpus, uint32_t slots,
			     uint32_t names, uint32_t string_bytes)
{
	size_t tables = TB_REGION_BYTES((size_t)0, slots, names, string_bytes);

	if (!region || ((uintptr_t)region | string_bytes) % TB_REGION_ALIGN ||
	    cpus - 1 >= TB_MAX_CPUS || slots < TB_MIN_SLOTS || slots > TB_MAX_SLOTS ||
	    (slots & (slots - 1)) || names > TB_MAX_NAMES || string_bytes > TB_MAX_STRING_BYTES)
		return TB_ERR_ARGUMENT;
	if (tables > bytes || slots > bytes / sizeof(struct tb_entry))
		return TB_ERR_NO_ROOM;

	bytes -= tables;
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		if (bytes < TB_RING_BYTES(slots))
			return TB_ERR_NO_ROOM;
		bytes -= TB_RING_BYTES(slots);
	}

	tb_detach();
	tb_state.rings = (char *)region + tables;
	tb_state.mask = slots - 1;
	tb_state.cpus = cpus;
	tb_state.ring_bytes = TB_RING_BYTES(slots);
	tb_state.name_count = names;
	tb_state.string_bytes = string_bytes;
	tb_state.generation++;
	tb_state.read_counters = NULL;
	return 0;
}

static TB_UNTRACED void start(struct tb_header *header)
{
	tb_state.header = header;
	tb_arch_store_release(&tb_control, &header->control);
}

TB_UNTRACED int tb_init(void *region, size_t bytes, const struct tb_config *config)
{
	struct tb_header *header = region;
	uint32_t classes = TB_CLASS_ALL & ~config->disabled;
	uint32_t boot;
	size_t used;
	int error;

	error = adopt(region, bytes, config->cpus, config->slots, config->names,
		      config->string_bytes);
	if (error)
		return error;

	/* The magic goes first. Volatile, or the compiler would call memset. */
	boot = config->boot ? config->boot : header->boot + 1;
	used = (size_t)((char *)tb_ring_of(config->cpus) - (char *)region);
	if (!(config->flags & TB_CONFIG_ZEROED))
		for (size_t i = 0; i < used / sizeof(uint32_t); i++)
			((volatile uint32_t *)region)[i] = 0;

	header->version = TB_FORMAT_VERSION;
	header->word_size = sizeof(uintptr_t);
	header->boot = boot;
	header->flags = config->flags & TB_HEADER_LOW_IS_URGENT;
	header->cpus = config->cpus;
	header->slots = config->slots;
	header->name_offset = sizeof(*header);
	header->name_count = config->names;
	header->ring_offset = (uint32_t)(tb_state.rings - (char *)region);
	header->string_offset = header->ring_offset - config->string_bytes;
	header->string_bytes = config->string_bytes;
	header->tsc_bits = config->tsc_bits ? config->tsc_bits : 64;
	header->kclock_bits = config->kclock_bits ? config->kclock_bits : 32;
	header->kclock_hz = config->kclock_hz;
	header->tsc_hz = config->tsc_hz;
	header->control = classes | (config->flags & TB_CONTROL_DISCARD);

	for (uint32_t cpu = 0; cpu < config->cpus; cpu++) {
		tb_ring_of(cpu)->seen = classes;
		tb_ring_of(cpu)->salt = tb_salt(boot, cpu);
	}

	header->magic[1] = TB_MAGIC_1;
	tb_arch_store_release(&header->magic[0], TB_MAGIC_0);
	tb_port_publish(region, used);
	start(header);
	return 0;
}

TB_UNTRACED int tb_attach(void *region, size_t bytes)
{
	struct tb_header *header = region;

	if (!region || (uintptr_t)region % TB_REGION_ALIGN || bytes < sizeof(*header))
		return TB_ERR_NO_BUFFER;
	if (tb_arch_load_acquire(&header->magic[0]) != TB_MAGIC_0 ||
	    header->magic[1] != TB_MAGIC_1 || header->version != TB_FORMAT_VERSION ||
	    header->word_size != sizeof(uintptr_t))
		return TB_ERR_NO_BUFFER;
	if (adopt(region, bytes, header->cpus, header->slots, header->name_count,
		  header->string_bytes))
		return TB_ERR_NO_BUFFER;

	start(header);
	return 0;
}

/* The geometry stays, for the calls that passed their class test just before this. */
TB_UNTRACED void tb_detach(void)
{
	tb_arch_store_release(&tb_control, &all_classes_off);
}

TB_UNTRACED struct tb_header *tb_buffer(void)
{
	return tb_arch_load_acquire(&tb_control) == &all_classes_off ? NULL : tb_state.header;
}
