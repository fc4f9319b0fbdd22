/* A buffer's geometry and mode: from the program's options, the environment and the defaults. */
#include "hosted.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_SLOTS 65536u
#define DEFAULT_TOTAL_SLOTS (1u << 20) /* 64 MiB: many CPUs get smaller rings */
#define DEFAULT_NAMES 8192u
#define STRING_BYTES (256u << 10)
#define KNOWN_FLAGS (TB_CONFIG_DISCARD | TB_CONFIG_LOW_IS_URGENT)
#define FIRST_OPTIONS_SIZE (offsetof(struct tb_hosted_options, names) + sizeof(uint32_t))

/* One more than the last number in a list such as "0-3,8-11". */
static TB_UNTRACED uint32_t possible_cpus(void)
{
	int fd = open("/sys/devices/system/cpu/possible", O_RDONLY | O_CLOEXEC);
	long count = sysconf(_SC_NPROCESSORS_CONF);
	char list[256] = "";
	ssize_t at = 0;

	if (fd >= 0) {
		at = read(fd, list, sizeof(list) - 1) - 1;
		close(fd);
	}
	if (at > 0) {
		while (at && isdigit((unsigned char)list[at - 1]))
			at--;
		count = strtol(list + at, NULL, 10) + 1;
	}
	return count < 1 ? 1 : count > (long)TB_MAX_CPUS ? TB_MAX_CPUS : (uint32_t)count;
}

static TB_UNTRACED int choose_slots(struct tb_config *config, uint32_t wanted)
{
	const char *text = secure_getenv("TBUF_ENTRIES");

	if (!wanted && text && *text) {
		char *end;
		unsigned long long number = strtoull(text, &end, 10);

		if (*end || strchr(text, '-') || number < TB_MIN_SLOTS || number > TB_MAX_SLOTS)
			return tb_hosted_fail(
				TB_ERR_ARGUMENT,
				"TBUF_ENTRIES is \"%s\"; give a whole number from %u to %u", text,
				TB_MIN_SLOTS, TB_MAX_SLOTS);
		wanted = (uint32_t)number;
	}
	if (!wanted) {
		wanted = DEFAULT_SLOTS;
		while (wanted * config->cpus > DEFAULT_TOTAL_SLOTS)
			wanted /= 2;
	}

	config->slots = TB_MIN_SLOTS;
	while (config->slots < wanted)
		config->slots *= 2;
	return 0;
}

/* For a variable that has two values, of which `usual` is the default. */
static TB_UNTRACED int choose(const char *variable, const char *usual, const char *other,
			      bool *is_other)
{
	const char *value = secure_getenv(variable);

	*is_other = value && strcmp(value, other) == 0;
	if (*is_other || !value || !*value || strcmp(value, usual) == 0)
		return 0;
	return tb_hosted_fail(TB_ERR_ARGUMENT, "%s is \"%s\"; give \"%s\" or \"%s\"", variable,
			      value, usual, other);
}

static TB_UNTRACED int choose_modes(struct tb_config *config)
{
	bool discards, unlocked;
	int error = choose("TBUF_MODE", "overwrite", "discard", &discards);

	if (!error)
		error = choose("TBUF_SWAP", "locked", "unlocked", &unlocked);
	if (error)
		return error;

	config->flags |= discards ? TB_CONFIG_DISCARD : 0;
	tb_hosted_want_sequences(unlocked);
	return 0;
}

static TB_UNTRACED int check_options(const struct tb_hosted_options *options)
{
	if (options->size < FIRST_OPTIONS_SIZE || options->size > sizeof(*options))
		return tb_hosted_fail(
			TB_ERR_ARGUMENT,
			"the options' size is %zu; set it to sizeof(struct tb_hosted_options)",
			options->size);
	if (options->flags & ~KNOWN_FLAGS)
		return tb_hosted_fail(TB_ERR_ARGUMENT, "the options have unknown flags: %#x",
				      options->flags & ~KNOWN_FLAGS);
	if (options->cpus > TB_MAX_CPUS || options->slots > TB_MAX_SLOTS ||
	    options->names > TB_MAX_NAMES)
		return tb_hosted_fail(TB_ERR_ARGUMENT,
				      "a buffer has at most %u CPUs, %u slots a CPU and %u names",
				      TB_MAX_CPUS, TB_MAX_SLOTS, TB_MAX_NAMES);
	return 0;
}

TB_UNTRACED int tb_hosted_configure(const struct tb_hosted_options *options,
				    struct tb_config *config)
{
	static const struct tb_hosted_options none = { .size = sizeof(none) };
	int error;

	if (!options)
		options = &none;
	error = check_options(options);
	if (error)
		return error;

	*config = (struct tb_config){
		.cpus = options->cpus ? options->cpus : possible_cpus(),
		.names = options->names ? options->names : DEFAULT_NAMES,
		.string_bytes = STRING_BYTES,
		.flags = options->flags | TB_CONFIG_ZEROED,
		.kclock_hz = TB_HOSTED_KCLOCK_HZ,
	};
	error = choose_slots(config, options->slots);
	if (!error && config->slots > PTRDIFF_MAX / 2 / sizeof(struct tb_entry) / config->cpus)
		error = tb_hosted_fail(
			TB_ERR_NO_ROOM,
			"%u rings of %u entries do not fit in memory; lower TBUF_ENTRIES",
			config->cpus, config->slots);
	return error ? error : choose_modes(config);
}

TB_UNTRACED int tb_hosted_counters_from_environment(void)
{
	const char *list = secure_getenv("TBUF_COUNTERS");
	int first_error = 0;

	if (list && strchr(list, ',') != strrchr(list, ','))
		return tb_hosted_fail(TB_ERR_ARGUMENT,
				      "TBUF_COUNTERS is \"%s\"; give one or two names", list);

	for (unsigned int index = 0; list && *list; index++) {
		char name[TB_NAME_BYTES + 1] = "";
		size_t length;
		int error;

		list += strspn(list, " ");
		length = strcspn(list, ",");
		memcpy(name, list, length < TB_NAME_BYTES ? length : TB_NAME_BYTES);
		list += length + (list[length] == ',');

		error = length ? tb_hosted_set_counter(index, name) : 0;
		first_error = first_error ? first_error : error;
	}
	return first_error;
}
