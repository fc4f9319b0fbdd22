/* Shared libraries, by the dynamic loader. */
#include "reader/os/library.h"

#include <dlfcn.h>

int library_load(const char *file, const char *const *names, size_t count, void **functions,
		 struct tb_error *error)
{
	void *library = dlopen(file, RTLD_LAZY);
	size_t found = 0;

	while (library && found < count && (functions[found] = dlsym(library, names[found])))
		found++;
	return found == count ? TB_OK : error_set(error, TB_E_UNSUPPORTED, "%s", dlerror());
}
