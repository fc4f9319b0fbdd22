/*
 * Whether this program can make a child that shares its memory. The kernel restarts no sequence of
 * such a child, which yet sees its parent's struct rseq and cannot tell that it is not its own.
 */
#include "hosted.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#ifdef TB_ARCH_HAS_RSEQ

/* An object's dynamic section, by tag. */
struct dynamic_section {
	uintptr_t base;
	uintptr_t values[DT_JMPREL + 1];
};

/* The loader adds the base to the addresses of all objects but the vDSO. */
static TB_UNTRACED const void *table_of(const struct dynamic_section *section, int tag)
{
	uintptr_t address = section->values[tag];

	return (const void *)(address < section->base ? section->base + address : address);
}

/* Whether the program lets a library call the runtime. */
static TB_UNTRACED bool exports_tracing(const struct dynamic_section *section)
{
	static const char control[] = "tb_control_", hook[] = "__cyg_profile_func_enter";
	const char *names = table_of(section, DT_STRTAB);
	size_t bytes = section->values[DT_STRSZ];

	return memmem(names, bytes, control, sizeof(control)) ||
	       memmem(names, bytes, hook, sizeof(hook));
}

/* With `plugins_trace`, dlopen() counts too, since what it will load cannot be seen yet. */
static TB_UNTRACED bool binds_to_clone(const struct dynamic_section *section, int tag, int size_tag,
				       bool plugins_trace)
{
	const Elf64_Rela *relocations = table_of(section, tag);
	const Elf64_Sym *symbols = table_of(section, DT_SYMTAB);
	const char *names = table_of(section, DT_STRTAB);

	for (size_t i = 0; i < section->values[size_tag] / sizeof(*relocations); i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		const char *name = names + symbol->st_name;

		if (symbol->st_shndx == SHN_UNDEF &&
		    (!strcmp(name, "vfork") || !strcmp(name, "clone") ||
		     (plugins_trace && !strcmp(name, "dlopen"))))
			return true;
	}
	return false;
}

/* The program comes first, and has no name. */
static TB_UNTRACED int imports_clone(struct dl_phdr_info *object, size_t size, void *state)
{
	bool *plugins_trace = state;
	struct dynamic_section section = { .base = object->dlpi_addr };

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Dyn *entry = (void *)(section.base + object->dlpi_phdr[i].p_vaddr);

		for (; object->dlpi_phdr[i].p_type == PT_DYNAMIC && entry->d_tag != DT_NULL;
		     entry++)
			if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL)
				section.values[entry->d_tag] = entry->d_un.d_val;
	}

	if (!*object->dlpi_name && exports_tracing(&section))
		*plugins_trace = true;
	return binds_to_clone(&section, DT_JMPREL, DT_PLTRELSZ, *plugins_trace) ||
	       binds_to_clone(&section, DT_RELA, DT_RELASZ, *plugins_trace);
}

/* A static program has no loader, and no imports to tell by. */
TB_UNTRACED bool tb_hosted_may_share_memory(void)
{
	return !getauxval(AT_BASE) || dl_iterate_phdr(imports_clone, &(bool){ false });
}

#endif
